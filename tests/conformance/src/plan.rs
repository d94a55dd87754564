//! Which tests to run, and the command line of each.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;
use wildmatch::WildMatch;

use crate::suites::{self, SUITES, Suite, Tests};

/// What one process runs.
pub struct Test {
    pub suite: &'static str,
    pub name: String,
    pub binary: PathBuf,
    pub arguments: Vec<String>,
    /// The MiB of memory that the device reports.
    pub memory: u64,
}

/// `SUITE` or `SUITE/TEST`, with wildcards.
#[derive(Clone)]
pub struct Pattern {
    suite: WildMatch,
    test: WildMatch,
}

impl From<&str> for Pattern {
    fn from(text: &str) -> Self {
        let (suite, test) = text.split_once('/').unwrap_or((text, "*"));
        Self { suite: WildMatch::new(suite), test: WildMatch::new(test) }
    }
}

impl Pattern {
    fn matches(&self, test: &Test) -> bool {
        self.suite.matches(test.suite) && self.test.matches(&test.name)
    }
}

/// The tests that the user asked for.
#[derive(clap::Args)]
pub struct Selection {
    /// The folder that holds the binaries, at any depth
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// What to run, with the wildcards * and ?
    #[arg(value_name = "SUITE[/TEST]", default_value = "*")]
    patterns: Vec<Pattern>,
    /// Leave these out
    #[arg(long, value_name = "SUITE[/TEST]")]
    except: Vec<Pattern>,
    /// The power of two by which conversions, half and math_brute_force thin out their inputs [default: 128, 512, 512]
    #[arg(long, value_name = "FACTOR")]
    reduction: Option<u32>,
    /// The memory that the device reports. Some tests fill all of it [default: 64 for images, otherwise 1024]
    #[arg(long, value_name = "MIB")]
    memory: Option<u64>,
    /// More arguments for each binary, such as a channel order
    #[arg(last = true)]
    arguments: Vec<String>,
}

impl Selection {
    /// The tests in the order of their suites, and the suites that were asked for but have no binary.
    pub fn tests(&self) -> Result<(Vec<Test>, Vec<&'static str>)> {
        ensure!(self.reduction.is_none_or(u32::is_power_of_two), "the reduction factor must be a power of two");
        let binaries = files(&self.folder)?;
        let (mut tests, mut missing) = (Vec::new(), Vec::new());
        for suite in SUITES.iter().filter(|suite| self.patterns.iter().any(|pattern| pattern.suite.matches(suite.name)))
        {
            match binaries.get(&OsString::from(suite.binary)) {
                Some(binary) => tests.extend(self.tests_of(suite, binary)?),
                None => missing.push(suite.name),
            }
        }
        for pattern in &self.patterns {
            ensure!(
                tests.iter().any(|test| pattern.matches(test)),
                "no test in {} matches {}/{}; --list shows them",
                self.folder.display(),
                pattern.suite,
                pattern.test
            );
        }
        let any = |patterns: &[Pattern], test: &Test| patterns.iter().any(|pattern| pattern.matches(test));
        tests.retain(|test| any(&self.patterns, test) && !any(&self.except, test));
        Ok((tests, missing))
    }

    fn tests_of(&self, suite: &Suite, binary: &Path) -> Result<Vec<Test>> {
        let parts: Vec<_> = match suite.tests {
            Tests::Conversions => suites::conversions().collect(),
            Tests::Listed { except } => listed(binary)?
                .into_iter()
                .filter(|name| !except.iter().any(|pattern| WildMatch::new(pattern).matches(name)))
                .map(|name| (name.clone(), vec![name]))
                .collect(),
        };
        let mut options = vec!["--wimpy".to_owned()];
        options.extend(suite.reduction.map(|factor| format!("-[{}]", self.reduction.unwrap_or(factor))));
        // c11_atomics reads its options from the end, and the first of two wins.
        let mut last = self.arguments.clone();
        last.extend(suite.arguments.iter().map(|&argument| argument.into()));
        let test = |(name, names): (String, Vec<String>)| {
            let arguments = [&options[..], &names, &last].concat();
            Test {
                suite: suite.name,
                memory: self.memory.unwrap_or(suite.memory),
                name,
                binary: binary.into(),
                arguments,
            }
        };
        Ok(parts.into_iter().map(test).collect())
    }
}

/// The files under a folder, by their names.
fn files(folder: &Path) -> Result<HashMap<OsString, PathBuf>> {
    let folder = folder.canonicalize().with_context(|| format!("cannot read {}", folder.display()))?;
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    Ok(entries
        .filter(|entry| entry.path().is_file())
        .map(|entry| (entry.file_name().into(), entry.into_path()))
        .collect())
}

/// The binary prints the name of each test after a tab.
fn listed(binary: &Path) -> Result<Vec<String>> {
    let output = Command::new(binary).arg("--list").stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {}", binary.display()))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let names: Vec<_> = text.lines().filter_map(|line| line.strip_prefix('\t')).map(String::from).collect();
    ensure!(!names.is_empty(), "{} --list names no test ({})", binary.display(), output.status);
    Ok(names)
}
