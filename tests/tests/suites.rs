//! Test suites that others wrote, on the CPU. `./x suites` installs and runs them.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use cruller_tests::Setup;

/// The tests of piglit that do not pass. `docs/conformance.md` gives the reason for each.
const PIGLIT_EXCEPTIONS: [(&str, &str); 10] = [
    ("api@clgetcommandqueueinfo", "fail"),
    ("api@clgetdeviceinfo", "fail"),
    ("api@clgetextensionfunctionaddressforplatform", "fail"),
    ("api@clsetkernelarg", "fail"),
    ("interop@egl_khr_cl_event2", "skip"),
    ("program@build@include-directories", "fail"),
    ("program@execute@amdgcn-callee-saved-registers", "skip"),
    ("program@execute@amdgcn-f32-inline-immediates", "fail"),
    ("program@execute@call-clobbers-amdgcn", "skip"),
    ("program@execute@program-tester-check-local-size-test-should-skip", "skip"),
];

/// Gives what the program printed.
fn run(home: &Path, program: &str, arguments: &[&str]) -> String {
    let setup = Setup::cpu().with("PIGLIT_COMPRESSION", "none").with("PYOPENCL_TEST", "0");
    let ended = setup.command(home, program.as_ref()).args(arguments).output().unwrap();
    String::from_utf8_lossy_owned([ended.stdout, ended.stderr].concat())
}

#[test]
#[ignore = "takes minutes, and needs piglit"]
fn piglit_passes_but_for_its_exceptions() {
    let home = tempfile::tempdir().unwrap();
    let printed = run(home.path(), "piglit", &["run", "--all-concurrent", "--timeout=300", "-l", "dummy", "cl", "out"]);
    let results = fs::read(home.path().join("out/results.json")).expect(&printed);
    let results: serde_json::Value = serde_json::from_slice(&results).unwrap();
    let tests = results["tests"].as_object().unwrap();
    assert_eq!(tests.len(), 710);

    let verdicts = tests.iter().map(|(name, test)| (name.as_str(), test["result"].as_str().unwrap()));
    let others: BTreeMap<_, _> = verdicts.filter(|(_, verdict)| *verdict != "pass").collect();
    for name in others.keys().filter(|name| PIGLIT_EXCEPTIONS.iter().all(|(known, _)| known != *name)) {
        eprintln!("{name}:\n{}{}", tests[*name]["out"].as_str().unwrap(), tests[*name]["err"].as_str().unwrap());
    }
    assert_eq!(others, PIGLIT_EXCEPTIONS.into());
}

#[test]
#[ignore = "takes minutes, and needs pyopencl's source package"]
fn pyopencl_passes_but_for_a_fault_of_its_own() {
    let tests = env::var("PYOPENCL_TESTS").expect("PYOPENCL_TESTS names the folder of pyopencl's tests");
    let home = tempfile::tempdir().unwrap();
    let options = ["-q", "--tb=line", "--show-capture=no", "--disable-warnings", "-p", "no:cacheprovider"];
    let printed = run(home.path(), "pytest", &[&options[..], &[&tests]].concat());
    assert!(printed.contains("1 failed, 310 passed, 4 skipped"), "{printed}");
    assert!(printed.contains("AttributeError: 'Image' object has no attribute 'image'"), "{printed}");
}
