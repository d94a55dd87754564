//! Running a test's body in a process that has Cruller as its only OpenCL driver.

use std::cell::Cell;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fs, thread};

use tempfile::TempDir;

use crate::Session;

/// Every chip that [`Setup::simulated`] takes.
pub const CHIPS: [&str; 10] = ["ivb", "byt", "hsw", "bdw", "chv", "skl", "bxt", "kbl", "glk", "cfl"];

/// In the child, the number of the call of [`Setup::run`] that it was started for.
const CHILD: &str = "CRULLER_TEST_CHILD";

/// Names [`PRODUCTS`], for those who have just built them.
const PREBUILT: &str = "CRULLER_TEST_PREBUILT";

/// Whether `LONG_TESTS` is set, which asks for the long forms of the stress tests.
pub fn is_long() -> bool {
    env::var_os("LONG_TESTS").is_some()
}

/// The folder with `cruller` and the two libraries. Cargo builds none of them for a test, so this does.
pub static PRODUCTS: LazyLock<PathBuf> = LazyLock::new(|| env::var_os(PREBUILT).map_or_else(build, PathBuf::from));

fn build() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "-q", "-p", "cruller", "-p", "cruller-icd", "-p", "cruller-simulator"]);
    cargo.arg("--message-format=json-render-diagnostics").args((!cfg!(debug_assertions)).then_some("--release"));
    // What Cargo told this test about its package would make build scripts run again.
    let own = ["CARGO_PKG_", "CARGO_MANIFEST_"];
    env::vars_os()
        .filter(|(name, _)| own.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)))
        .for_each(|(name, _)| _ = cargo.env_remove(name));
    let built = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).stderr(Stdio::inherit()).output().unwrap();
    assert!(built.status.success(), "the driver does not build");
    let mut messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<serde_json::Value>();
    let command = messages.find_map(|message| Some(PathBuf::from(message.unwrap()["executable"].as_str()?)));
    command.expect("Cargo names the command").parent().unwrap().into()
}

thread_local! {
    static CALLS: Cell<u32> = const { Cell::new(0) };
}

/// The device and the settings that a body runs with.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    chip: Option<String>,
    variables: Vec<(OsString, OsString)>,
    compiler_script: Option<String>,
}

/// A body's process.
pub struct Running {
    child: Child,
    home: TempDir,
    description: String,
}

/// What a body's process printed.
#[derive(Debug, Default)]
pub struct Printed {
    /// Its standard output, between the lines of the test runner.
    pub output: String,
    /// Its standard error.
    pub errors: String,
}

impl Setup {
    /// The CPU.
    pub fn cpu() -> Self {
        Self::default().with("CRULLER_DEVICES", "cpu")
    }

    /// A simulated Intel GPU, offered without its self-test.
    pub fn simulated(chip: &str) -> Self {
        Self { chip: Some(chip.into()), ..Self::default() }
            .with("CRULLER_DEVICES", "gen")
            .with("CRULLER_SELF_TEST", "0")
    }

    /// Sets an environment variable.
    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Has some lines of shell run each time that the driver starts a compiler, in the body's working directory.
    pub fn before_compiler(self, lines: &str) -> Self {
        Self { compiler_script: Some(lines.into()), ..self }.with("CRULLER_COMPILER", "compiler")
    }

    /// Runs `body` on the first device, in a new process with an empty cache and an empty working directory.
    ///
    /// That process runs the same test from its start, and ends after the body. A test may call this several times, in
    /// an order that never changes; each call does nothing in the processes of the others, and gives `None` there.
    pub fn run(&self, body: impl FnOnce(&Session)) -> Option<Printed> {
        self.start(body).map(Running::finish)
    }

    /// As [`Self::run`], without waiting for the end.
    pub fn start(&self, body: impl FnOnce(&Session)) -> Option<Running> {
        let call = CALLS.replace(CALLS.get() + 1).to_string();
        if let Some(wanted) = env::var_os(CHILD) {
            if wanted == *call {
                body(&Session::open());
                std::process::exit(0);
            }
            return None;
        }
        let test = thread::current().name().expect("the test runner names its threads").to_owned();
        let home = tempfile::tempdir().unwrap();
        let mut command = self.command(home.path(), &env::current_exe().unwrap());
        command.args(["--exact", &test, "--nocapture", "--quiet", "--test-threads=1"]).env(CHILD, call);
        let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Some(Running { child, home, description: format!("{self:?}") })
    }

    /// A command that runs any program with this setup, and with `home` for its cache and its working directory.
    pub fn command(&self, home: &Path, program: &Path) -> Command {
        let vendors = home.join("vendors/");
        fs::create_dir_all(&vendors).unwrap();
        fs::write(vendors.join("cruller.icd"), format!("{}\n", PRODUCTS.join("libcruller.so").display())).unwrap();
        if let Some(lines) = &self.compiler_script {
            let real = PRODUCTS.join("cruller").to_string_lossy().replace('\'', r"'\''");
            let script = format!("#!/bin/sh\ncd \"$(dirname \"$0\")\"\n{lines}\ncd /\nexec '{real}' \"$@\"\n");
            fs::write(home.join("compiler"), script).unwrap();
            fs::set_permissions(home.join("compiler"), fs::Permissions::from_mode(0o700)).unwrap();
        }
        let mut command = Command::new("timeout");
        // A test that hangs is ended after this long.
        command.arg(if is_long() { "2h" } else { "5m" });
        if let Some(chip) = &self.chip {
            command.arg(PRODUCTS.join("cruller")).args(["simulate", "--chip", chip, "--"]);
        }
        for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("CRULLER_")) {
            command.env_remove(name);
        }
        command.arg(program).current_dir(home).env_remove("OCL_ICD_FILENAMES").env("OCL_ICD_VENDORS", vendors);
        command.env(PREBUILT, &*PRODUCTS);
        command.env("XDG_CACHE_HOME", home.join("cache")).envs(self.variables.iter().cloned());
        command
    }
}

impl Running {
    /// Its `XDG_CACHE_HOME`, which lasts until it is finished.
    pub fn cache_home(&self) -> PathBuf {
        self.home.path().join("cache")
    }

    /// Waits for its end, and fails the test if the body failed.
    pub fn finish(self) -> Printed {
        let ended = self.child.wait_with_output().unwrap();
        let [output, errors] = [ended.stdout, ended.stderr].map(String::from_utf8_lossy_owned);
        assert!(ended.status.success(), "{} under {}\n{output}{errors}", ended.status, self.description);
        let (_, output) = output.split_once("running 1 test\n").expect("the child runs this test");
        Printed { output: output.into(), errors }
    }
}

/// Waits for something that another thread or process is bound to do. If it never does, the time limit ends the test.
pub fn eventually(holds: impl Fn() -> bool) {
    while !holds() {
        thread::sleep(Duration::from_millis(1));
    }
}
