//! The runner, on a script that stands in for the binaries.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use cruller_tests::PRODUCTS;
use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    fn with(binaries: &[&str]) -> Self {
        let folder = TempDir::with_prefix("a suite's folder").unwrap();
        fs::create_dir(folder.path().join("deep")).unwrap();
        for binary in binaries {
            symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite.sh"), folder.path().join("deep").join(binary))
                .unwrap();
        }
        Self(folder)
    }

    /// Gives the exit status, and all that was printed with single spaces.
    fn run(&self, arguments: &str) -> (i32, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cruller-conformance"));
        command.current_dir(&self.0).arg("--cruller").arg(PRODUCTS.join("cruller")).args(["--logs", "logs"]);
        let ended = command.args(arguments.split(' ')).output().unwrap();
        let text = String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap();
        (ended.status.code().unwrap(), text.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    fn log(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join("logs").join(name).with_extension("log")
    }
}

#[test]
fn each_way_to_end_is_counted_and_loses_no_other_test() {
    let folder = Folder::with(&["test_thread_dimensions"]);
    let (status, text) = folder.run(". --except */hangs");
    assert_eq!(status, 1);
    let wanted = ["| thread_dimensions | 1 | 4 | 1 |", "for lack of a binary: allocations,"];
    let failures = [("crash", "crashes"), ("crash", "dies_late"), ("fail", "fails"), ("fail", "says_nothing")];
    let failures = failures.map(|(verdict, test)| format!("{verdict}: thread_dimensions/{test},"));
    for part in failures.iter().map(String::as_str).chain(wanted) {
        assert!(text.contains(part), "no '{part}' in {text}");
    }
    assert_eq!(fs::read_to_string(folder.log("thread_dimensions/fails")).unwrap(), "--wimpy fails on cpu\n");

    let (status, text) = folder.run(". */hangs --timeout 1");
    assert!(status == 1 && text.contains("timeout: thread_dimensions/hangs,"), "{text}");
}

#[test]
fn options_reach_the_binary() {
    let folder = Folder::with(&["test_half", "test_conversions"]);
    let (status, text) = folder.run(". half/pass* conversions/float_int --chip skl --reduction 4 -- -d");
    assert!(status == 0 && text.contains("| All | 2 | 0 | 0 |"), "{text}");
    assert_eq!(fs::read_to_string(folder.log("half/passes")).unwrap(), "--wimpy -[4] passes -d on gen\n");
    assert_eq!(
        fs::read_to_string(folder.log("conversions/float_int")).unwrap(),
        "--wimpy -[4] float_int float_rte_int float_rtp_int float_rtn_int float_rtz_int -d on gen\n"
    );
}

#[test]
fn a_resumed_run_repeats_only_failures_and_what_has_other_options() {
    let folder = Folder::with(&["test_half"]);
    let logs = ["half/passes", "half/fails"].map(|name| folder.log(name));
    for (options, expected) in [
        ("", [true, true]),
        (" --resume", [false, true]),
        (" --resume --reduction 2", [true, true]),
        (" --resume --reduction 2 --memory 512", [true, true]),
    ] {
        let (_, text) = folder.run(&format!(". half/passes half/fails{options}"));
        assert!(text.contains("| half | 1 | 1 | 0 |"), "{text}");
        assert_eq!(logs.each_ref().map(|log| fs::remove_file(log).is_ok()), expected, "{options}");
    }
}

#[test]
fn bad_input_is_named() {
    let folder = Folder::with(&["test_api"]);
    for (arguments, message) in [
        ("nowhere", "cannot read nowhere"),
        (". basic", "matches basic/*"),
        (". api/typo", "matches api/typo"),
        (". --reduction 3", "power of two"),
    ] {
        let (status, text) = folder.run(arguments);
        assert!(status == 2 && text.contains(message), "{arguments}: {text}");
    }
}
