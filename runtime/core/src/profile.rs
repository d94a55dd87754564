//! The times of commands and builds, for `cruller profile`.

use std::ops::Range;

use cruller_program::{Effort, Job};
use serde::{Deserialize, Serialize};

use crate::journal::Journal;
use crate::memory::Location;
use crate::{Action, Area, Queue};

/// Where spans go.
pub static SPANS: Journal<Span> = Journal::new("CRULLER_PROFILE_JOURNAL");

/// Something that took time.
#[derive(Debug, Serialize, Deserialize)]
pub struct Span {
    /// The id of the process.
    pub process: u32,
    /// The file name of its program.
    pub program: String,
    /// The device's name, for a command.
    pub device: Option<String>,
    /// Tells apart the queues and the building threads of a process. Spans of one track follow one another.
    pub track: u64,
    /// The kernel, the kind of transfer, or what was built.
    pub name: String,
    /// What it was.
    pub work: Work,
    /// Its start and end, on the clock of [`crate::device::now`].
    pub time: Range<u64>,
}

/// The kinds of span.
#[derive(Debug, Serialize, Deserialize)]
pub enum Work {
    /// A launch.
    Kernel {
        /// The size of its range, in the dimensions that it uses.
        global_size: Vec<u64>,
        /// That of its groups.
        local_size: Vec<u32>,
        /// It started on code that was compiled for the facts of its launches.
        specialised: bool,
    },
    /// A copy, a fill, a mapping or a migration.
    Transfer {
        /// The bytes that it covers.
        bytes: u64,
    },
    /// A request to the compiler.
    Build {
        /// The answer was in the cache.
        cached: bool,
    },
}

fn span(device: Option<String>, track: u64, (name, work): (String, Work), time: Range<u64>) -> Span {
    static PROGRAM: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
        std::env::current_exe().unwrap_or_default().file_name().unwrap_or_default().to_string_lossy().into()
    });
    Span { process: std::process::id(), program: PROGRAM.clone(), device, track, name, work, time }
}

pub(crate) fn note_command(queue: &Queue, action: &Action, time: &Range<u64>) {
    if let Some(what) = SPANS.is_kept().then(|| describe(action)).flatten() {
        let track = std::ptr::from_ref(queue).addr() as u64;
        SPANS.note(|| span(Some(queue.processor.info().name.clone()), track, what, time.clone()));
    }
}

fn describe(action: &Action) -> Option<(String, Work)> {
    let size = |area: &Area| area.extent().iter().product();
    let (name, bytes): (_, usize) = match action {
        Action::Launch(launch) => return Some(launch.describe()),
        Action::Copy { from, to } => match (&from.location, &to.location) {
            (Location::Host(_), Location::Device(..)) => ("write", size(to)),
            (Location::Device(..), Location::Host(_)) => ("read", size(to)),
            _ => ("copy", size(to)),
        },
        Action::Fill { to, .. } => ("fill", size(to)),
        Action::Map(_, mapping) => ("map", mapping.size()),
        Action::Unmap(_, mapping) => ("unmap", mapping.size()),
        Action::Migrate(resources) => ("migrate", resources.iter().map(|resource| resource.bytes().len()).sum()),
        _ => return None,
    };
    Some((name.into(), Work::Transfer { bytes: bytes as u64 }))
}

pub(crate) fn note_build(job: &Job, cached: bool, time: Range<u64>) {
    SPANS.note(|| {
        let name = match job {
            Job::Compile(_) => "compile".into(),
            Job::Build(_) => "build".into(),
            Job::Link { .. } => "link".into(),
            Job::Generate { kernel, effort: Effort::Quick, .. } => format!("generate {kernel}"),
            Job::Generate { kernel, .. } => format!("specialise {kernel}"),
        };
        // SAFETY: the call has no preconditions.
        let thread = unsafe { libc::gettid() };
        span(None, thread as u64, (name, Work::Build { cached }), time)
    });
}
