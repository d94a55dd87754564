//! What `cruller compile` prints and writes for Gen.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cruller_intel_isa::{Listing, iga};
use cruller_program::{Chip, Generation};
use cruller_tests::PRODUCTS;

use crate::KINDS;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn compile(file: &Path, chip: &str, emit: &str, options: &str) -> Vec<u8> {
    let output = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(PRODUCTS.join("cruller"));
    command.arg("compile").arg(file).args(["--target", chip, "--emit", emit, "--options", options, "-o"]);
    let ended = command.arg(output.path()).output().unwrap();
    assert!(ended.status.success() && ended.stdout.is_empty(), "{}", String::from_utf8_lossy(&ended.stderr));
    fs::read(output.path()).unwrap()
}

fn listing(file: &Path, chip: &str, options: &str) -> String {
    String::from_utf8(compile(file, chip, "asm", options)).unwrap()
}

/// The code of each kernel of a listing.
fn assemble(chip: Chip, text: &str) -> Vec<Vec<u8>> {
    Listing::parse(chip.generation(), text).unwrap().iter().map(|kernel| kernel.assemble().unwrap()).collect()
}

#[test]
fn intels_disassembler_reads_our_code_as_we_print_it() {
    let benchmarks = fs::read_dir(in_repository("benches/kernels")).unwrap().map(|entry| entry.unwrap().path());
    // `builtin.cl` is a template.
    let whole = benchmarks.filter(|path| !path.ends_with("builtin.cl"));
    for file in whole.chain([in_repository("tests/tests/gen_compiler/language.cl")]) {
        for (name, chip) in KINDS.map(|name| (name, name.parse::<Chip>().unwrap())) {
            if chip.generation() > Generation::Gen7 {
                let code = assemble(chip, &listing(&file, name, "-cl-std=CL3.0 -w")).concat();
                iga::check(chip, &code).unwrap_or_else(|error| panic!("{} on {chip}: {error}", file.display()));
            }
        }
    }
}

#[test]
fn a_listing_assembles_to_the_bytes_of_the_binary() {
    let file = in_repository("benches/kernels/saxpy.cl");
    for chip in KINDS {
        let [code] = &assemble(chip.parse().unwrap(), &listing(&file, chip, ""))[..] else { panic!("one kernel") };
        assert!(compile(&file, chip, "binary", "").windows(code.len()).any(|bytes| bytes == code), "on {chip}");
    }
}

#[test]
fn each_branch_is_listed_under_its_line_and_debugging_changes_no_code() {
    let source = "kernel void k(global int *p, int n) {
        int i = get_global_id(0);
        if (p[i] > 0) {
            do p[i] = p[p[i]];
            while (p[i] > n);
        } else {
            atomic_add(p + 1, p[2] * i);
        }
        if (n == 7)
            barrier(CLK_GLOBAL_MEM_FENCE);
    }";
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("k.cl");
    fs::write(&file, source).unwrap();
    let text = listing(&file, "skl", "-g");
    assert_eq!(assemble(Chip::Skl, &text), assemble(Chip::Skl, &listing(&file, "skl", "")));
    let (mut quoted, mut branches) = (None, Vec::new());
    for line in text.lines() {
        if let Some((_, place)) = line.split_once("k.cl:") {
            quoted = place.split_once(": ").map(|(number, text)| (number.parse::<usize>().unwrap(), text));
        } else if line.starts_with("/*") {
            let (number, text) = quoted.unwrap_or_else(|| panic!("no source line for {line}"));
            assert_eq!(source.lines().nth(number - 1).unwrap().trim(), text);
            let is_branch = |word: &&str| ["if", "else", "endif", "while", "jmpi"].contains(word);
            branches.extend(line.split_whitespace().find(is_branch).map(|word| (word, number)));
        }
    }
    // Clang gives the branch of a `do` loop the place of the end of its body.
    branches.sort_unstable();
    assert_eq!(branches, [("else", 3), ("endif", 3), ("if", 3), ("jmpi", 9), ("while", 4)], "{text}");
}
