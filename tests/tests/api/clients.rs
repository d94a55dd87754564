//! Programs that others wrote.

use cruller_tests::Setup;

fn output(program: &str, arguments: &[&str]) -> String {
    let home = tempfile::tempdir().unwrap();
    let ended = Setup::cpu().command(home.path(), program.as_ref()).args(arguments).output().unwrap();
    assert!(ended.status.success(), "{program}: {}", String::from_utf8_lossy(&ended.stderr));
    String::from_utf8(ended.stdout).unwrap()
}

#[test]
fn clinfo_finds_no_error() {
    let report = output("clinfo", &[]);
    assert!(
        report.contains("Cruller") && report.contains("multiple (kernel)") && !report.contains(": error"),
        "{report}"
    );
}

#[test]
fn pyopencl_gets_right_answers_from_arrays_a_reduction_and_a_scan() {
    assert_eq!(output("python3", &["-c", include_str!("arrays.py")]), "Cruller\n");
}
