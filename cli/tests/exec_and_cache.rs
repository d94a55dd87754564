//! `cruller exec` and `cruller cache`.

use std::fs;
use std::process::Command;

const CRULLER: &str = env!("CARGO_BIN_EXE_cruller");

#[test]
fn exec_points_the_loader_at_the_library_and_passes_the_status_on() {
    let prefix = tempfile::Builder::new().prefix("a prefix").tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let command = prefix.path().join("cruller");
    fs::hard_link(CRULLER, &command).unwrap();
    let exec = |arguments: &[&str]| Command::new(&command).arg("exec").args(arguments).output().unwrap();
    let errors = |arguments| String::from_utf8(exec(arguments).stderr).unwrap();
    assert!(errors(&["--", "true"]).contains("libcruller.so is neither in"));

    let library = prefix.path().join("libcruller.so");
    fs::write(&library, "").unwrap();
    let script = r#"echo "$OCL_ICD_VENDORS $CRULLER_DEVICES $CRULLER_CPU_AS_GPU $0"; exit 7"#;
    let output = exec(&["--devices", "gen,cpu", "--cpu-as-gpu", "--", "sh", "-c", script, "$x y"]);
    assert_eq!(String::from_utf8(output.stdout).unwrap(), format!("{} gen,cpu 1 $x y\n", library.display()));
    assert_eq!(output.status.code(), Some(7));
    assert!(errors(&["--", "no such program"]).contains("cannot run no such program"));
    assert!(errors(&["--devices", "tpu", "--", "true"]).contains("invalid value 'tpu'"));
}

#[test]
fn cache_counts_and_clears_entries() {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("cruller");
    let cache = |more: &[&str]| {
        Command::new(CRULLER).args(["cache", "--json"]).args(more).env("XDG_CACHE_HOME", home.path()).output().unwrap()
    };
    let figures = |more| {
        let report: serde_json::Value = serde_json::from_slice(&cache(more).stdout).unwrap();
        ["entries", "bytes"].map(|name| report[name].as_u64().unwrap())
    };
    assert_eq!(figures(&[]), [0, 0]);
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("a"), [0; 30]).unwrap();
    fs::write(folder.join("b"), [0; 12]).unwrap();
    assert_eq!(figures(&[]), [2, 42]);
    assert_eq!(figures(&["--clear"]), [0, 0]);

    fs::remove_dir(&folder).unwrap();
    fs::write(&folder, "").unwrap();
    assert!(String::from_utf8(cache(&[]).stderr).unwrap().contains("cannot read"));
}

#[test]
fn a_reader_that_has_left_is_no_error() {
    let home = tempfile::tempdir().unwrap();
    for arguments in [&["cache"][..], &["completions", "zsh"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(CRULLER);
        assert!(command.args(arguments).env("XDG_CACHE_HOME", home.path()).stdout(writer).status().unwrap().success());
    }
}
