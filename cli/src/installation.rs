//! Where the command's libraries are, and whether the ICD loader knows of the driver.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

pub const DRIVER: &str = "libcruller.so";

const VENDORS: &str = "/etc/OpenCL/vendors";

/// The library of this name, beside the command or in `../lib`.
pub fn library(name: &str) -> Result<PathBuf> {
    let executable = env::current_exe()?;
    let folder = executable.parent().context("the executable is in no folder")?;
    [folder.join(name), folder.with_file_name("lib").join(name)].into_iter().find(|path| path.is_file()).with_context(
        || format!("{name} is neither in {} nor in ../lib; `./x install` and the packages bring it", folder.display()),
    )
}

/// The file or variable through which the ICD loader finds the driver, and the library that it names.
pub fn registration() -> Result<(String, PathBuf)> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let listed = variable("OCL_ICD_FILENAMES").unwrap_or_default();
    let mut named: Vec<_> = env::split_paths(&listed).map(|library| ("OCL_ICD_FILENAMES".into(), library)).collect();
    let place = PathBuf::from(variable("OCL_ICD_VENDORS").or(variable("OPENCL_VENDOR_PATH")).unwrap_or(VENDORS.into()));
    let files = fs::read_dir(&place).map(|folder| folder.flatten().map(|entry| entry.path()).collect());
    for file in files.unwrap_or(vec![Path::new(VENDORS).join(&place)]) {
        if file.extension().is_some_and(|extension| extension == "icd") {
            named.extend(fs::read_to_string(&file).map(|text| (file.display().to_string(), text.trim_end().into())));
        }
    }
    named.push(("OCL_ICD_VENDORS".into(), place.clone()));
    let Some((source, library)) = named.into_iter().find(|(_, library)| library.ends_with(DRIVER)) else {
        bail!("no ICD file in {} names {DRIVER}", place.display())
    };
    ensure!(library.is_relative() || library.is_file(), "{source} names {}, which is missing", library.display());
    Ok((source, library))
}

/// Makes this executable the compiler of its own runtime, and gives other settings a default.
///
/// # Safety
///
/// No other thread may have started.
pub unsafe fn configure_runtime(defaults: &[(&str, &str)]) -> Result<()> {
    let executable = env::current_exe()?;
    let defaults = defaults.iter().map(|&(name, value)| (name, value.as_ref()));
    for (name, value) in defaults.chain([("CRULLER_COMPILER", executable.as_os_str())]) {
        if env::var_os(name).is_none_or(|value| value.is_empty()) {
            // SAFETY: nothing else reads the environment yet.
            unsafe { env::set_var(name, value) };
        }
    }
    Ok(())
}
