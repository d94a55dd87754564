//! The subcommands of `cruller` that run kernels, as their users run them.

mod check;
mod debuggers;
mod devices;
mod profile;
mod run;
mod switches;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use cruller_tests::{PRODUCTS, Setup};
use tempfile::TempDir;

const SCALE: &str = "kernel void scale(global float *out, global const float *in, float factor) {
    size_t i = get_global_id(0);
    out[i] = factor * in[i];
}";

/// A working directory with a cache of its own.
struct Folder(TempDir);

struct Ended {
    status: i32,
    output: String,
    errors: String,
}

impl Folder {
    /// With one file, `k.cl`.
    fn with(source: &str) -> Self {
        let folder = Self(tempfile::Builder::new().prefix("a folder").tempdir().unwrap());
        fs::write(folder.path("k.cl"), source).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Lines of shell, with the command on their path and the CPU as their device.
    fn shell(&self, script: &str) -> Command {
        let path = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths([PRODUCTS.clone()].into_iter().chain(std::env::split_paths(&path))).unwrap();
        let mut command = Setup::cpu().with("PATH", path).command(self.0.path(), "sh".as_ref());
        command.args(["-c", script]);
        command
    }

    fn run(&self, script: &str) -> Ended {
        let ended = self.shell(script).output().unwrap();
        let [output, errors] = [ended.stdout, ended.stderr].map(String::from_utf8_lossy_owned);
        Ended { status: ended.status.code().unwrap(), output, errors }
    }

    /// The standard output of lines that succeed.
    fn output(&self, script: &str) -> String {
        let Ended { status, output, errors } = self.run(script);
        assert_eq!(status, 0, "{script}\n{output}{errors}");
        output
    }

    fn json(&self, script: &str) -> serde_json::Value {
        serde_json::from_str(&self.output(script)).unwrap()
    }

    #[track_caller]
    fn refuses(&self, script: &str, status: i32, message: &str) {
        let ended = self.run(script);
        assert_eq!(ended.status, status, "{script}\n{}", ended.errors);
        assert_has(&ended.errors, message);
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
