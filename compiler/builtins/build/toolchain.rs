//! The runs of LLVM's tools.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::module::Module;

/// The options of every compilation, one a line. Editors read the same file.
const FLAGS: &str = "compile_flags.txt";

/// Inlines the static helpers, unrolls polynomials and tidies.
/// Calls between builtins stay, which keeps the vector forms small.
const PASSES: &str = "function(lower-expect),always-inline,globaldce,\
    function(sroa,instsimplify,simplifycfg,loop(loop-rotate,loop-unroll-full),early-cse,simplifycfg,adce),globaldce";

/// Whether the module's bitcode is newer than all that it was made from.
pub fn is_fresh(module: &Module, out: &Path) -> bool {
    let modified = |path: &Path| fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
    let bitcode = out.join(module.file_name());
    let (Some(built), Ok(rule)) = (modified(&bitcode), fs::read_to_string(bitcode.with_extension("d"))) else {
        return false;
    };
    // The rule is "module: SOURCE HEADER…", and its paths are relative, so they hold no spaces.
    let sources = rule.split_whitespace().skip(1).filter(|word| *word != "\\");
    sources.chain([FLAGS, "build/toolchain.rs"]).all(|path| modified(Path::new(path)).is_some_and(|time| time < built))
}

/// Compiles the module into `out`.
pub fn build(module: &Module, out: &Path) -> Result<()> {
    let bitcode = out.join(module.file_name());
    let unoptimised = bitcode.with_extension("clang");
    let mut clang = Command::new("clang-22");
    clang.arg(format!("@{FLAGS}")).args(["-c", "-emit-llvm", "-O1", "-Xclang", "-disable-llvm-passes"]);
    match module.pointer_bits {
        Some(32) => clang.args(["--target=spir", "-DKNOWN_POINTER_WIDTH"]),
        Some(_) => clang.arg("-DKNOWN_POINTER_WIDTH"),
        None => &mut clang,
    };
    clang.args(module.element.iter().map(|element| format!("-DT={element}")));
    clang.args(["-MMD", "-MT", "module", "-MF"]).arg(bitcode.with_extension("d"));
    run(clang.arg(&module.source).arg("-o").arg(&unoptimised)).with_context(|| module.name.clone())?;
    run(Command::new("opt-22").args(["-passes", PASSES]).arg(&unoptimised).arg("-o").arg(&bitcode))?;
    Ok(fs::remove_file(unoptimised)?)
}

/// The functions that each of the built modules offers.
pub fn defined_symbols(modules: &[Module], out: &Path) -> Result<Vec<Vec<String>>> {
    let mut nm = Command::new("llvm-nm-22");
    nm.args(["--defined-only", "--extern-only", "--format=bsd"]).args(modules.iter().map(Module::file_name));
    // For each file there is an empty line, "FILE:", and lines that end with a name.
    let listing = run(nm.current_dir(out))?;
    let names = |file: &str| file.lines().skip(1).filter_map(|line| line.rsplit(' ').next()).map(Into::into).collect();
    let symbols: Vec<_> = listing.trim().split("\n\n").map(names).collect();
    ensure!(symbols.len() == modules.len(), "llvm-nm-22 did not list every module");
    Ok(symbols)
}

fn run(command: &mut Command) -> Result<String> {
    let tool = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {tool}; `./x build` installs it"))?;
    ensure!(output.status.success(), "{tool} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
