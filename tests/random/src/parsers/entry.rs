//! A cache with one entry, whose contents can be replaced.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use cruller_program::{FileState, Job, Module, Output, Reply, Request, Source};
use cruller_runtime::compiler::Cache;
use tempfile::TempDir;

pub struct Folder {
    directory: TempDir,
    entry: PathBuf,
}

fn request() -> Request {
    Request { target: super::TARGET, job: Job::Build(Source::default()) }
}

fn open(directory: &TempDir) -> Cache<'_> {
    Cache::open(directory.path(), u64::MAX, "any compiler").expect("a temporary folder is private")
}

fn store(directory: &TempDir, output: Output) {
    let files = vec![FileState { path: "a header that is missing.h".into(), hash: None }];
    open(directory).entry(&request()).store(&Reply { output: Ok(output), log: "a log".into(), files, volatile: false });
}

impl Folder {
    pub fn new() -> Result<Self> {
        let directory = tempfile::tempdir()?;
        store(&directory, Output::Object(Vec::new().into()));
        let entry = fs::read_dir(&directory)?.next().context("nothing was stored")??.path();
        Ok(Self { directory, entry })
    }

    /// What follows the checksum in the entry for a module.
    pub fn sample(&self, module: Module) -> Result<Vec<u8>> {
        store(&self.directory, Output::Module(module));
        Ok(fs::read(&self.entry)?.split_off(blake3::OUT_LEN))
    }

    /// Whether an entry with this body is a hit. It gets the right checksum, or the body would never be read.
    pub fn accepts(&self, body: &[u8]) -> bool {
        let key = self.entry.file_name().and_then(|name| blake3::Hash::from_hex(name.as_encoded_bytes()).ok());
        let checksum = blake3::keyed_hash(key.expect("an entry is named by its key").as_bytes(), body);
        fs::write(&self.entry, [checksum.as_bytes(), body].concat()).expect("the folder is writable");
        open(&self.directory).entry(&request()).load().is_some()
    }
}
