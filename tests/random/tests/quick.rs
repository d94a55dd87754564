//! A fixed set of random kernels and of damaged inputs, and each kernel that once found a fault.

use std::process::Command;

fn run(command: &mut Command) {
    let output = command.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success() && !out.starts_with("0 "), "{out}{errors}");
}

fn tool() -> Command {
    Command::new(env!("CARGO_BIN_EXE_cruller-random"))
}

#[test]
fn random_kernels_agree_with_the_interpreter() {
    run(tool().args(["search", "--count", "50"]));
}

#[test]
fn old_faults_stay_fixed() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/regressions")).unwrap();
    let mut files: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    run(tool().args(["check", "--variants", "4"]).args(files));
}

#[test]
fn parsers_survive_damaged_input() {
    for (parser, count) in
        [("spirv", "200"), ("binary", "5000"), ("options", "5000"), ("gen-text", "5000"), ("gen-code", "5000")]
    {
        run(tool().args(["parse", parser, "--count", count]));
    }
}
