//! An OpenCL driver, and how a process gets it and no other.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

use crate::measure::{JOB_VARIABLE, Job, Measurement, REPORT_VARIABLE};

/// Where the ICD loader finds the system's drivers.
const VENDORS: &str = "/etc/OpenCL/vendors";

#[derive(Clone)]
pub struct Driver {
    pub label: String,
    library: PathBuf,
    /// An environment variable and its value.
    setting: Option<(&'static str, &'static str)>,
}

impl FromStr for Driver {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (label, library) = text.split_once('=').ok_or("expected LABEL=LIBRARY")?;
        Ok(Self { label: label.into(), library: library.into(), setting: None })
    }
}

impl Driver {
    /// The same library under another label, with a setting.
    pub fn with(&self, label: &str, name: &'static str, value: &'static str) -> Self {
        Self { label: label.into(), library: self.library.clone(), setting: Some((name, value)) }
    }

    /// The system's drivers that offer a device, other than Cruller.
    pub fn installed() -> Result<Vec<Self>> {
        let mut drivers = Vec::new();
        for entry in fs::read_dir(VENDORS).into_iter().flatten() {
            let path = entry?.path();
            if path.extension().is_none_or(|extension| extension != "icd") {
                continue;
            }
            let label = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let driver = Self { label, library: fs::read_to_string(&path)?.trim().into(), setting: None };
            if driver.label != "cruller" && driver.measure(&Job::trial(), tempfile::tempdir()?.path()).is_ok() {
                drivers.push(driver);
            }
        }
        drivers.sort_by(|a, b| a.label.cmp(&b.label));
        Ok(drivers)
    }

    /// Runs a job in a new process that keeps its caches in `home`.
    pub fn measure(&self, job: &Job, home: &Path) -> Result<Measurement> {
        let (vendors, report) = (home.join("vendors/"), home.join("report"));
        fs::create_dir_all(&vendors)?;
        fs::write(vendors.join("only.icd"), format!("{}\n", self.library.display()))?;
        let mut command = Command::new(std::env::current_exe()?);
        command.env(JOB_VARIABLE, serde_json::to_string(job)?).env(REPORT_VARIABLE, &report);
        command.env("OCL_ICD_VENDORS", vendors).env_remove("OCL_ICD_FILENAMES").envs(self.setting);
        command.envs(["XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"].map(|name| (name, home.join(name))));
        // A driver in a conda environment needs that environment's C++ library and linker.
        if let Some(prefix) = self.library.ancestors().find(|prefix| prefix.join("conda-meta").is_dir()) {
            let path = std::env::var_os("PATH").unwrap_or_default();
            command.env(
                "PATH",
                std::env::join_paths([prefix.join("bin")].into_iter().chain(std::env::split_paths(&path)))?,
            );
            command.env("LD_LIBRARY_PATH", prefix.join("lib"));
        }
        let output = command.output()?;
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success() && !errors.contains("cruller: fault"), "{}: {}", output.status, errors.trim());
        postcard::from_bytes(&fs::read(report)?).context("reading the report")
    }
}
