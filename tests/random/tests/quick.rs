//! A fixed set of random kernels, and each kernel that once found a fault.

use std::process::Command;

fn run(command: &mut Command) {
    let output = command.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success() && !out.starts_with("0 kernels"), "{out}{errors}");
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
