//! `cruller run`, in what needs no library.

use std::fs;
use std::process::Command;

#[test]
fn an_image_has_the_limits_of_its_kind() {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("k.cl"), "kernel void k(read_only image3d_t image) {}").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_cruller"));
    command.args(["run", "k.cl", "--device", "cpu", "image=float:zeros:2049,1,1"]);
    let errors = command.current_dir(&home).env("XDG_CACHE_HOME", home.path()).output().unwrap().stderr;
    assert!(String::from_utf8(errors).unwrap().contains("too large for the device"));
}
