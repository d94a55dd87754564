//! Programs that others wrote.

use std::path::Path;

use cruller_tests::Setup;

/// What a program writes to standard output and to standard error.
fn streams(setup: &Setup, home: &Path, program: &str, arguments: &[&str]) -> [String; 2] {
    let ended = setup.command(home, program.as_ref()).args(arguments).output().unwrap();
    assert!(ended.status.success(), "{program}: {}", String::from_utf8_lossy(&ended.stderr));
    [ended.stdout, ended.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

fn output(program: &str, arguments: &[&str]) -> String {
    let [output, _] = streams(&Setup::cpu(), tempfile::tempdir().unwrap().path(), program, arguments);
    output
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

#[test]
fn the_workers_of_a_dask_cluster_share_one_cache() {
    // Without pyopencl's own cache of binaries, each task asks the driver's.
    let setup = crate::unspecialised().with("CRULLER_LOG", "1").with("PYOPENCL_NO_CACHE", "1");
    let (home, script) = (tempfile::tempdir().unwrap(), concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/primes.py"));
    let [first, second] = [(); 2].map(|()| streams(&setup, home.path(), "python3", &[script]));
    assert_eq!([&first[0], &second[0]], ["Cruller found 78498 primes below 1000000\n"; 2]);
    assert!(first[1].contains("from the compiler"), "{}", first[1]);
    assert!(second[1].contains("from the cache") && !second[1].contains("from the compiler"), "{}", second[1]);
}
