//! The library defines every builtin that a program can call, and all that it calls itself.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use cruller_builtins::{DECLARATIONS, MODULES, find};
use cruller_program::{Simd, Target};

const NEED_GENERIC_SPACE: [&str; 3] =
    ["__opencl_c_generic_address_space", "__opencl_c_pipes", "__opencl_c_device_enqueue"];

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn undefined_symbols(files: &[PathBuf]) -> Vec<String> {
    let listing = output_of(Command::new("llvm-nm-22").args(["--undefined-only", "--just-symbol-name"]).args(files));
    listing.lines().filter(|line| !line.is_empty() && !line.ends_with(':')).map(Into::into).collect()
}

/// One way in which a program may be compiled.
struct Dialect {
    version: &'static str,
    pointer_bits: u32,
    /// Without it, clang declares the overloads for each named address space.
    generic_space: bool,
}

impl Dialect {
    /// Clang with all that the CPU offers, which is more than any other target does.
    fn clang(&self) -> Command {
        let cpu = Target::Cpu(Simd::Avx512);
        let offered = cpu.language_extensions().chain(cpu.language_features());
        let wanted = offered.filter(|name| self.generic_space || !NEED_GENERIC_SPACE.contains(name));
        let mut clang = Command::new("clang-22");
        clang.args(["-xcl", "-w", if self.pointer_bits == 32 { "--target=spir" } else { "--target=spir64" }]);
        clang.arg(format!("-cl-std={}", self.version));
        clang.arg("-Xclang").arg(wanted.fold("-cl-ext=-all".to_owned(), |list, name| list + ",+" + name));
        clang
    }

    /// Whether a declaration of clang's header is in the specifications too.
    fn is_real(&self, name: &str, types: &[String]) -> bool {
        let first = types.first().map_or("", String::as_str);
        let writes_read_only = name.contains("block_write") && first.contains("read_only");
        let private_atomic = !self.generic_space && first.starts_with("volatile atomic_");
        !(writes_read_only || private_atomic || name.ends_with("_ul16"))
    }

    /// The builtins that the dialect has and the library lacks.
    ///
    /// Clang's full header lists them. A call of each is then compiled as programs are, without that header.
    fn missing(&self) -> BTreeSet<String> {
        let folder = tempfile::tempdir().unwrap();
        let (source, bitcode) = (folder.path().join("calls.cl"), folder.path().join("calls.bc"));
        fs::write(&source, "#include <opencl-c.h>").unwrap();
        let header = output_of(self.clang().args(["-cl-no-stdinc", "-E", "-P"]).arg(&source));

        let mut calls = format!("{DECLARATIONS}\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
        let prototypes = header.split(';').filter_map(prototype).filter(|(name, types)| self.is_real(name, types));
        for (index, (name, types)) in prototypes.enumerate() {
            let parameters: Vec<_> = types.iter().enumerate().map(|(n, ty)| format!("{ty} p{n}")).collect();
            let arguments: Vec<_> = (0..types.len()).map(|n| format!("p{n}")).collect();
            writeln!(calls, "void f{index}({}) {{ {name}({}); }}", parameters.join(", "), arguments.join(", "))
                .unwrap();
        }
        fs::write(&source, calls).unwrap();
        output_of(self.clang().args(["-c", "-emit-llvm", "-O0"]).arg(&source).arg("-o").arg(&bitcode));

        let called = undefined_symbols(&[bitcode]);
        assert!(called.len() > 10_000, "only {} builtins were called", called.len());
        called.into_iter().filter(|symbol| find(symbol, self.pointer_bits).is_none()).collect()
    }
}

/// The name and the parameter types in a declaration of a builtin.
fn prototype(declaration: &str) -> Option<(&str, Vec<String>)> {
    if !declaration.contains("overloadable") {
        return None;
    }
    let (head, parameters) = declaration.trim_end().strip_suffix(')')?.rsplit_once('(')?;
    let name = head.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    Some((name, parameters.split(',').filter_map(parameter_type).collect()))
}

/// A parameter less its name: the qualifiers, one word more, and any stars.
fn parameter_type(parameter: &str) -> Option<String> {
    if let Some((element, _)) = parameter.split_once('[') {
        return Some(format!("private {}*", parameter_type(element)?));
    }
    const QUALIFIERS: &str = "const volatile global local constant private read_only write_only read_write";
    let is_qualifier = |word: &str| QUALIFIERS.split(' ').any(|known| known == word.trim_start_matches('_'));
    let words: Vec<_> = parameter.split(|c: char| c.is_whitespace() || c == '*').filter(|w| !w.is_empty()).collect();
    let last = words.iter().position(|word| !is_qualifier(word))?;
    let ty = words[..=last].join(" ") + &"*".repeat(parameter.matches('*').count());
    (ty != "void").then_some(ty)
}

fn assert_complete(version: &'static str, pointer_bits: u32, generic_space: bool) {
    assert_eq!(Dialect { version, pointer_bits, generic_space }.missing(), BTreeSet::new());
}

#[test]
fn opencl_c_1_2_is_complete() {
    assert_complete("CL1.2", 64, false);
}

#[test]
fn opencl_c_3_0_is_complete_with_generic_pointers() {
    assert_complete("CL3.0", 64, true);
}

#[test]
fn opencl_c_3_0_is_complete_with_named_spaces_and_narrow_pointers() {
    assert_complete("CL3.0", 32, false);
}

#[test]
fn modules_call_only_each_other_and_primitives() {
    let folder = tempfile::tempdir().unwrap();
    let files: Vec<_> = MODULES.iter().map(|module| folder.path().join(module.name)).collect();
    for (file, module) in files.iter().zip(MODULES) {
        fs::write(file, module.bitcode).unwrap();
    }
    for symbol in &undefined_symbols(&files) {
        assert!(symbol.contains("__cruller_") || find(symbol, 64).or(find(symbol, 32)).is_some(), "{symbol}");
    }
}
