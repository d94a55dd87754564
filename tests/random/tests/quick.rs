//! A fixed set of random kernels and of damaged inputs, and each kernel that once found a fault.

use std::path::{Path, PathBuf};
use std::process::Command;

use cruller_tests::Setup;

const TOOL: &str = env!("CARGO_BIN_EXE_cruller-random");

fn run(command: &mut Command) {
    let output = command.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(String::from_utf8_lossy_owned);
    assert!(output.status.success() && !out.starts_with("0 "), "{out}{errors}");
}

fn regressions() -> Vec<PathBuf> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/regressions")).unwrap();
    let mut files: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

/// Runs the tool with a simulated chip as the only device.
fn run_on(chip: &str, specialise: &str, arguments: impl FnOnce(&mut Command) -> &mut Command) {
    let (home, setup) = (tempfile::tempdir().unwrap(), Setup::simulated(chip).with("CRULLER_SPECIALISE", specialise));
    run(arguments(&mut setup.command(home.path(), Path::new(TOOL))).args(["--chip", chip]));
}

#[test]
fn random_kernels_are_right_on_the_cpu() {
    run(Command::new(TOOL).args(["search", "--count", "50"]));
}

#[test]
fn random_kernels_are_right_on_each_generation() {
    for (chip, specialise, first) in
        [("ivb", "off", "0"), ("hsw", "always", "15"), ("chv", "off", "30"), ("skl", "always", "45")]
    {
        run_on(chip, specialise, |tool| tool.args(["search", "--first", first, "--count", "15"]));
    }
}

#[test]
fn old_faults_stay_fixed() {
    run(Command::new(TOOL).args(["check", "--variants", "4"]).args(regressions()));
    for specialise in ["off", "always"] {
        run_on("skl", specialise, |tool| tool.arg("check").args(regressions()));
    }
}

#[test]
fn parsers_survive_damaged_input() {
    for (parser, count) in ["binary", "cache", "options", "printf", "gen-text", "gen-code"]
        .map(|parser| (parser, "5000"))
        .into_iter()
        .chain([("spirv", "200")])
    {
        run(Command::new(TOOL).args(["parse", parser, "--count", count]));
    }
}
