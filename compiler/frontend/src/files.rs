//! The files that a compilation sees, and the record of those that came from the disk.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use cruller_program::{FileState, Source};

use crate::limits::MAX_SOURCE_SIZE;

/// Where the built-in headers seem to be.
pub const BUILT_IN_DIRECTORY: &str = "/<built-in>";

/// The built-in headers that declare builtins which clang does not, and how the names in each start.
pub const MORE_BUILTINS: &[(&str, &[&str])] = &[
    ("cruller.h", &["intel_sub_group_"]),
    (
        "later.h",
        &[
            "ctz'",
            "get_global_linear_id'",
            "get_local_linear_id'",
            "get_enqueued_local_size'",
            "get_simd_size'",
            "work_group_",
        ],
    ),
];

const BUILT_IN_HEADERS: &[(&str, &[u8])] = &[
    (
        "opencl-c-base.h",
        concat!(include_str!(concat!(env!("CLANG_HEADERS"), "/opencl-c-base.h")), include_str!("handles.h")).as_bytes(),
    ),
    ("cruller.h", cruller_builtins::DECLARATIONS.as_bytes()),
    ("later.h", cruller_builtins::LATER_DECLARATIONS.as_bytes()),
];

/// The program's own text and headers, in front of the disk.
pub struct Files<'a> {
    source: &'a Source,
    seen: BTreeMap<PathBuf, Option<[u8; 32]>>,
    /// A file that was too large to read.
    pub oversized: Option<PathBuf>,
}

impl<'a> Files<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, seen: BTreeMap::new(), oversized: None }
    }

    /// The directory that relative paths start from.
    pub fn directory(&self) -> PathBuf {
        Path::new("/").join(&self.source.directory)
    }

    /// The name that clang opens the program's text by.
    pub fn main_file(&self) -> &'a str {
        if self.source.name.is_empty() { "source.cl" } else { &self.source.name }
    }

    /// The contents of a file, if there is one at this path.
    pub fn read(&mut self, path: &Path) -> Option<Vec<u8>> {
        if let Ok(name) = path.strip_prefix(BUILT_IN_DIRECTORY) {
            return BUILT_IN_HEADERS.iter().find(|(header, _)| name == *header).map(|(_, text)| text.to_vec());
        }
        let directory = self.directory();
        let path = directory.join(path);
        let headers = self.source.headers.iter().map(|(name, text)| (name.as_str(), text));
        let mut given = [(self.main_file(), &self.source.text)].into_iter().chain(headers);
        if let Some((_, text)) = given.find(|(name, _)| directory.join(name) == path) {
            return Some(text.clone());
        }
        if path.is_dir() {
            return None;
        }
        let text = self.read_from_disk(&path);
        self.seen.insert(path, text.as_ref().map(|text| blake3::hash(text).into()));
        text
    }

    /// Devices and pipes count as missing, since they may never end.
    fn read_from_disk(&mut self, path: &Path) -> Option<Vec<u8>> {
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
        if metadata.len() > MAX_SOURCE_SIZE {
            self.oversized = Some(path.into());
            return None;
        }
        let mut text = Vec::new();
        File::open(path).ok()?.take(MAX_SOURCE_SIZE).read_to_end(&mut text).ok()?;
        Some(text)
    }

    /// What was found at each path on the disk that was tried.
    pub fn states(self) -> impl Iterator<Item = FileState> {
        self.seen.into_iter().map(|(path, hash)| FileState { path: path.into(), hash })
    }
}

/// The text that a compilation of `source` finds under a name.
pub fn read_file(source: &Source, name: &str) -> Option<Vec<u8>> {
    Files::new(source).read(name.as_ref())
}
