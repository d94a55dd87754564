//! What the driver tells `cruller profile` and `cruller check`.
//!
//! The command names a file in the environment, and each process under it appends [`wire`] messages there. A message
//! is one write, so processes need no lock, and one that crashes loses nothing.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cruller_program::wire;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::settings;

/// A file of records, if the environment names one.
pub struct Journal<T> {
    /// The variable that names it.
    pub variable: &'static str,
    file: OnceLock<Option<File>>,
    records: PhantomData<fn(T)>,
}

impl<T: Serialize + DeserializeOwned> Journal<T> {
    pub(crate) const fn new(variable: &'static str) -> Self {
        Self { variable, file: OnceLock::new(), records: PhantomData }
    }

    fn file(&self) -> Option<&File> {
        // A process may outlive the command, which takes the file with it.
        let open = || File::options().append(true).open(settings::read::<PathBuf>(self.variable)?).ok();
        self.file.get_or_init(open).as_ref()
    }

    pub(crate) fn is_kept(&self) -> bool {
        self.file().is_some()
    }

    pub(crate) fn note(&self, record: impl FnOnce() -> T) {
        if let Some(Err(error)) = self.file().map(|file| wire::send(file, &record())) {
            settings::report(format_args!("cannot write to the file of {}: {error}", self.variable));
        }
    }

    /// The records that a file holds so far.
    pub fn read(&self, path: &Path) -> io::Result<Vec<T>> {
        let mut file = BufReader::new(File::open(path)?);
        let next = || match wire::receive(&mut file) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => None,
            result => Some(result),
        };
        std::iter::from_fn(next).collect()
    }
}
