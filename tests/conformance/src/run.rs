//! Runs one test in a process of its own, and judges it.

use std::collections::HashMap;
use std::env;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use wait_timeout::ChildExt;

use crate::plan::Test;

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Skip,
    Pass,
    Fail,
    Crash,
    Timeout,
}

impl Verdict {
    pub fn is_failure(self) -> bool {
        self >= Self::Fail
    }
}

/// What is kept beside a test's log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub verdict: Verdict,
    pub seconds: f64,
    /// What was given to `cruller`.
    command: Vec<String>,
    /// The MiB that the device reported.
    memory: u64,
}

/// The file that a binary writes as it ends.
#[derive(Deserialize)]
struct Results {
    results: HashMap<String, Verdict>,
}

/// Where and how tests run.
#[derive(clap::Args)]
pub struct Runner {
    /// The kind of device to test
    #[arg(long, default_value = "cpu", value_parser = ["cpu", "gen", "nvidia"])]
    device: String,
    /// Test this simulated Intel GPU instead
    #[arg(long, conflicts_with = "device")]
    chip: Option<String>,
    /// End a test after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 1200)]
    timeout: u64,
    /// Where each test's output and outcome are kept
    #[arg(long, value_name = "DIR", default_value = "target/conformance")]
    logs: PathBuf,
    /// Do not repeat a test that the logs show as passed or skipped under the same options
    #[arg(long)]
    resume: bool,
    /// The command whose driver is tested [default: the one beside this program]
    #[arg(long, value_name = "FILE")]
    cruller: Option<PathBuf>,
}

impl Runner {
    /// The file with a test's output.
    pub fn log(&self, test: &Test) -> PathBuf {
        self.logs.join(test.suite).join(format!("{}.log", test.name))
    }

    /// An error is the runner's own: whatever the test does is an outcome.
    pub fn run(&self, test: &Test) -> Result<Outcome> {
        let log = path::absolute(self.log(test))?;
        let [record, results] = ["json", "results"].map(|extension| log.with_extension(extension));
        let cruller = match &self.cruller {
            Some(path) => path::absolute(path)?,
            None => env::current_exe()?.with_file_name("cruller"),
        };
        let mut command = self.command(&cruller, test);
        let words: Vec<_> = command.get_args().map(|word| word.to_string_lossy().into_owned()).collect();
        let stands = |old: &Outcome| {
            self.resume && old.command == words && old.memory == test.memory && !old.verdict.is_failure()
        };
        if let Some(outcome) = read(&record).filter(stands) {
            return Ok(outcome);
        }

        let output = fs::create_dir_all(self.logs.join(test.suite)).and_then(|()| File::create(&log));
        let output = output.with_context(|| format!("cannot write {}", log.display()))?;
        fs::write(&results, "")?;
        command.env("CL_CONFORMANCE_RESULTS_FILENAME", &results).env("CRULLER_MEMORY_MIB", test.memory.to_string());
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        let start = Instant::now();
        let mut child = command.spawn().with_context(|| format!("cannot run {}", cruller.display()))?;
        let verdict = match child.wait_timeout(Duration::from_secs(self.timeout))? {
            Some(status) => judge(status, read(&results)),
            None => child.kill().and_then(|()| child.wait()).map(|_| Verdict::Timeout)?,
        };
        let outcome = Outcome { verdict, seconds: start.elapsed().as_secs_f64(), command: words, memory: test.memory };
        fs::remove_file(results)?;
        fs::write(record, serde_json::to_string(&outcome)?)?;
        Ok(outcome)
    }

    /// Both subcommands become their program, so that the child is the test itself.
    fn command(&self, cruller: &Path, test: &Test) -> Command {
        let mut command = Command::new(cruller);
        if let Some(chip) = &self.chip {
            command.args(["simulate", "--chip", chip, "--"]).arg(cruller);
        }
        let device = if self.chip.is_some() { "gen" } else { &self.device };
        command.args(["exec", "--devices", device, "--"]).arg(&test.binary).args(&test.arguments);
        // Some suites read headers and SPIR-V from there.
        command.current_dir(test.binary.parent().expect("a file lies in a folder"));
        command
    }
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// A test passes only if it says so and then ends well.
fn judge(status: ExitStatus, results: Option<Results>) -> Verdict {
    match status.code() {
        Some(0) => results.and_then(|results| results.results.into_values().max()).unwrap_or(Verdict::Fail),
        Some(_) => Verdict::Fail,
        None => Verdict::Crash,
    }
}
