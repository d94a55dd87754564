//! The environment variables that steer the runtime. `docs/settings.md` describes them.

use std::env;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;

/// The settings, which are read once.
pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let (check, log) = (flag("CRULLER_CHECK"), flag("CRULLER_LOG"));
    Settings {
        specialise: if check { Specialise::Off } else { read("CRULLER_SPECIALISE").unwrap_or(Specialise::Background) },
        check,
        options: read("CRULLER_OPTIONS").into_iter().chain(check.then(|| "-g".into())).collect(),
        cache_size: read::<u64>("CRULLER_CACHE_MIB").unwrap_or(1024).saturating_mul(1 << 20),
        cache_directory: cache_directory().filter(|_| !wants_dumps()),
        compiler: read("CRULLER_COMPILER"),
        log,
        shows_compiler_output: log || wants_dumps(),
        compiler_settings: compiler_settings(),
        self_test: read::<u8>("CRULLER_SELF_TEST") != Some(0),
    }
});

/// What the user chose.
#[derive(Debug)]
pub struct Settings {
    /// When kernels are specialised.
    pub specialise: Specialise,
    /// Whether kernels on the CPU check their accesses and barriers.
    pub check: bool,
    /// Build options that follow the application's.
    pub options: Vec<String>,
    /// The bound on the cache in bytes. Zero turns it off.
    pub cache_size: u64,
    /// Where the cache is, if it can be used.
    pub cache_directory: Option<PathBuf>,
    /// The `cruller` command, in place of the one that is installed with the library.
    pub compiler: Option<PathBuf>,
    /// Whether to tell standard error about builds, variants and failed calls.
    pub log: bool,
    /// Whether what the compiler prints goes to standard error.
    pub shows_compiler_output: bool,
    /// The variables that change the compiler's code, and their values.
    pub compiler_settings: Vec<(OsString, OsString)>,
    /// Whether a GPU must pass its self-test before it is offered.
    pub self_test: bool,
}

/// When a kernel is compiled again with the facts of its launches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Specialise {
    /// Once it is hot, while the generic code runs.
    Background,
    /// Before each launch that has new facts, which waits for it.
    Always,
    /// Never.
    Off,
}

/// The bytes of memory that a device reports, given what it could use.
pub fn limit_memory(size: u64) -> u64 {
    /// Half of it is the 32 MiB that any device must be able to allocate.
    const LEAST: u64 = 64 << 20;
    read::<u64>("CRULLER_MEMORY_MIB").map_or(size, |mib| size.min(mib.saturating_mul(1 << 20).max(LEAST)))
}

/// The variables that limit a job of the compiler: its seconds, and its memory.
pub const COMPILER_LIMITS: [&str; 2] = ["CRULLER_COMPILE_SECONDS", "CRULLER_COMPILE_MIB"];

/// Reports the compiler's limits that do not parse, unless the user will see the compiler do so.
pub(crate) fn check_compiler_limits() {
    if !SETTINGS.shows_compiler_output {
        for name in COMPILER_LIMITS {
            read::<u64>(name);
        }
    }
}

/// The value of a variable. One that does not parse is reported, and counts as unset.
pub fn read<T: FromStr<Err: Display>>(name: &str) -> Option<T> {
    let text = env::var(name).ok().filter(|text| !text.is_empty())?;
    text.parse().inspect_err(|error| report(format_args!("ignoring {name}={text:?}: {error}"))).ok()
}

/// Whether a variable is set to a number other than 0.
pub fn flag(name: &str) -> bool {
    read::<u8>(name).is_some_and(|value| value != 0)
}

/// Writes a line to standard error if the user asked for the log.
pub fn log(message: std::fmt::Arguments) {
    if SETTINGS.log {
        report(message);
    }
}

/// Writes a line to standard error, about something that the user asked for.
pub fn report(message: std::fmt::Arguments) {
    // The application may have closed the stream, and that is no reason to fail.
    let _ = std::io::stderr().write_all(format!("cruller: {message}\n").as_bytes());
}

/// Only a compiler that runs can print its stages.
fn wants_dumps() -> bool {
    read::<String>("CRULLER_DUMP").is_some()
}

fn compiler_settings() -> Vec<(OsString, OsString)> {
    let mut variables: Vec<_> =
        env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"CRULLER_GEN_")).collect();
    variables.sort();
    variables
}

fn cache_directory() -> Option<PathBuf> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?.join("cruller"))
}
