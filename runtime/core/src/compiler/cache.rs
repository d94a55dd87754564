//! The compiler's replies on disk.
//!
//! An entry is named by the hash of the compiler's identity and the request, and holds a checksum and the reply. It is
//! written under another name and then renamed, so processes and machines can share the folder without locks. Whatever
//! goes wrong here is a miss, and never an error.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use blake3::{Hash, Hasher};
use cruller_program::{FileState, Job, Reply, Request};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The folder is measured about this many times while its limit's worth of entries is written.
const TRIMS_PER_FILL: u64 = 32;

/// Trimming frees this fraction of the limit, so that the folder stays below it between trims.
const HEADROOM_DIVISOR: u64 = 4;

/// Permission for the group or for others to write.
const WRITABLE_BY_OTHERS: u32 = 0o022;

/// A folder of entries.
pub struct Cache<'a> {
    directory: &'a Path,
    limit: u64,
    compiler: &'a str,
}

/// The place of one request's reply.
pub struct Entry<'a> {
    cache: &'a Cache<'a>,
    /// For a reply that involved no files, which holds in any working directory.
    anywhere: Hash,
    /// For one that did.
    here: Hash,
}

impl<'a> Cache<'a> {
    /// Opens or makes the folder. Entries become machine code, so one that another user could write is refused.
    pub fn open(directory: &'a Path, limit: u64, compiler: &'a str) -> Option<Self> {
        let make =
            |_| DirBuilder::new().recursive(true).mode(0o700).create(directory).and_then(|()| directory.metadata());
        let folder = directory.metadata().or_else(make).ok()?;
        // SAFETY: the call has no preconditions.
        let private = folder.uid() == unsafe { libc::geteuid() } && folder.mode() & WRITABLE_BY_OTHERS == 0;
        private.then_some(Self { directory, limit, compiler })
    }

    /// The entry for a request, whether or not it exists.
    pub fn entry(&self, request: &Request) -> Entry<'_> {
        let mut request = request.clone();
        let directory = match &mut request.job {
            Job::Compile(source) | Job::Build(source) => std::mem::take(&mut source.directory),
            _ => Default::default(),
        };
        let encoded = postcard::to_stdvec(&(self.compiler, request)).expect("a vector takes any value");
        let mut hasher = Hasher::new();
        let anywhere = hasher.update(&encoded).finalize();
        let here = hasher.update(b"in").update(OsStr::as_encoded_bytes(&directory)).finalize();
        Entry { cache: self, anywhere, here }
    }

    /// The stored answer to a question about this compiler's work.
    pub fn answer<T: DeserializeOwned>(&self, question: &str) -> Option<T> {
        self.read(self.answer_key(question))
    }

    /// Keeps such an answer.
    pub fn store_answer(&self, question: &str, answer: &impl Serialize) {
        self.store(self.answer_key(question), answer);
    }

    /// Stores bytes as they are, under a name that starts and ends as given.
    pub fn keep(&self, stem: &str, extension: &str, bytes: &[u8]) -> Option<PathBuf> {
        let key = blake3::hash(bytes);
        let stem: String = stem.chars().filter(|&letter| letter.is_ascii_alphanumeric() || letter == '_').collect();
        let path = self.directory.join(format!("{stem:.64}-{:.16}.{extension}", key.to_hex().as_str()));
        self.write_file(key, &path, bytes).ok()?;
        path.exists().then_some(path)
    }

    fn answer_key(&self, question: &str) -> Hash {
        blake3::hash(format!("{}\n{question}", self.compiler).as_bytes())
    }

    fn path(&self, key: Hash) -> PathBuf {
        self.directory.join(key.to_hex().as_str())
    }

    fn read<T: DeserializeOwned>(&self, key: Hash) -> Option<T> {
        let bytes = fs::read(self.path(key)).ok()?;
        let (stored, body) = bytes.split_first_chunk()?;
        (checksum(key, body) == *stored).then(|| postcard::from_bytes(body).ok())?
    }

    fn store(&self, key: Hash, value: &impl Serialize) {
        if let Err(error) = self.write(key, value) {
            crate::settings::log(format_args!("cannot write to the cache: {error}"));
        }
    }

    fn write(&self, key: Hash, value: &impl Serialize) -> io::Result<()> {
        let body = postcard::to_stdvec(value).map_err(io::Error::other)?;
        self.write_file(key, &self.path(key), &[checksum(key, &body).as_bytes(), &body[..]].concat())
    }

    fn write_file(&self, key: Hash, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let size = bytes.len() as u64;
        if size > (self.limit / HEADROOM_DIVISOR).min(max_file_size()) {
            return Ok(());
        }
        // The key serves as a die, which spares the processes a shared count.
        let die = u64::from_le_bytes(*key.as_bytes().first_chunk().expect("a hash has 32 bytes"));
        if die % self.limit.div_ceil(TRIMS_PER_FILL) <= size {
            self.trim()?;
        }
        let mut file = tempfile::NamedTempFile::new_in(self.directory)?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    }

    /// Removes the files that were used longest ago, and with them what killed writers left behind.
    fn trim(&self) -> io::Result<()> {
        let describe = |entry: fs::DirEntry| {
            let file = entry.metadata().ok()?;
            Some((file.accessed().ok()?.max(file.modified().ok()?), file.len(), entry.path()))
        };
        let mut files: Vec<_> = fs::read_dir(self.directory)?.flatten().filter_map(describe).collect();
        files.sort_unstable();
        let mut total: u64 = files.iter().map(|(_, size, _)| size).sum();
        for (_, size, path) in files {
            if total <= self.limit - self.limit / HEADROOM_DIVISOR {
                break;
            }
            // Another process may be trimming too.
            let _ = fs::remove_file(path);
            total -= size;
        }
        Ok(())
    }
}

impl Entry<'_> {
    /// The stored reply, if it is whole and its files are as they were.
    pub fn load(&self) -> Option<Reply> {
        let reply: Reply = self.cache.read(self.anywhere).or_else(|| self.cache.read(self.here))?;
        reply.files.iter().all(is_unchanged).then_some(reply)
    }

    /// Keeps a reply, if it is a success that can be given again.
    pub fn store(&self, reply: &Reply) {
        if reply.output.is_ok() && !reply.volatile {
            let key = if reply.files.is_empty() { self.anywhere } else { self.here };
            self.cache.store(key, reply);
        }
    }
}

/// Covers the key too, so that a file under the wrong name is refused.
fn checksum(key: Hash, body: &[u8]) -> Hash {
    blake3::keyed_hash(key.as_bytes(), body)
}

/// As in the compiler, a pipe or a device counts as no file: it may never end.
fn is_unchanged(file: &FileState) -> bool {
    let path = Path::new(&file.path);
    let hash = || Some(*Hasher::new().update_reader(File::open(path).ok()?).ok()?.finalize().as_bytes());
    path.is_file().then(hash).flatten() == file.hash
}

/// The largest file that can be written without raising `SIGXFSZ` in the application.
fn max_file_size() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call only writes `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use cruller_program::{Output, Portable, Simd, Source, Target};
    use proptest::prelude::*;

    use super::*;

    const LIMIT: u64 = 1 << 20;

    fn request(text: &str, directory: &str, simd: Simd) -> Request {
        let source = Source { text: text.into(), directory: directory.into(), ..Source::default() };
        Request { target: Target::Cpu(simd), job: Job::Compile(source) }
    }

    fn reply(size: usize, files: Vec<FileState>) -> Reply {
        Reply { output: Ok(Output::Object(Portable::from(vec![7; size]))), log: String::new(), files, volatile: false }
    }

    fn with_cache(test: impl FnOnce(&Cache)) {
        let home = tempfile::tempdir().unwrap();
        test(&Cache::open(&home.path().join("a folder/cruller"), LIMIT, "one").unwrap());
    }

    #[test]
    fn an_entry_serves_only_its_source_target_and_compiler() {
        with_cache(|cache| {
            cache.entry(&request("a", "/x", Simd::Avx2)).store(&reply(9, vec![]));
            assert_eq!(cache.entry(&request("a", "/y", Simd::Avx2)).load(), Some(reply(9, vec![])));
            assert_eq!(cache.entry(&request("b", "/x", Simd::Avx2)).load(), None);
            assert_eq!(cache.entry(&request("a", "/x", Simd::Avx512)).load(), None);
            assert_eq!(Cache { compiler: "two", ..*cache }.entry(&request("a", "/x", Simd::Avx2)).load(), None);
        });
    }

    #[test]
    fn an_entry_that_looked_for_files_serves_only_its_directory() {
        with_cache(|cache| {
            let absent = FileState { path: cache.directory.join("a.h").into(), hash: None };
            cache.entry(&request("a", "/x", Simd::Avx2)).store(&reply(9, vec![absent.clone()]));
            assert!(cache.entry(&request("a", "/x", Simd::Avx2)).load().is_some());
            assert!(cache.entry(&request("a", "/y", Simd::Avx2)).load().is_none());
            fs::write(absent.path, "").unwrap();
            assert!(cache.entry(&request("a", "/x", Simd::Avx2)).load().is_none());
        });
    }

    #[test]
    fn the_folder_stays_within_its_limit_and_loses_what_killed_writers_left() {
        with_cache(|cache| {
            let abandoned = cache.directory.join(".tmpabandoned");
            fs::write(&abandoned, [0; 1000]).unwrap();
            for index in 0..400 {
                let entry = cache.entry(&request(&index.to_string(), "", Simd::Sse4));
                entry.store(&reply(10_000, vec![]));
                assert!(entry.load().is_some());
                let sizes = fs::read_dir(cache.directory).unwrap().map(|file| file.unwrap().metadata().unwrap().len());
                assert!(sizes.sum::<u64>() <= LIMIT);
            }
            assert!(!abandoned.exists());
        });
    }

    #[test]
    fn the_folder_is_private_and_one_that_others_can_write_is_refused() {
        with_cache(|cache| {
            assert_eq!(cache.directory.metadata().unwrap().mode() & 0o777, 0o700);
            fs::set_permissions(cache.directory, fs::Permissions::from_mode(0o777)).unwrap();
            assert!(Cache::open(cache.directory, LIMIT, "one").is_none());
        });
    }

    proptest! {
        #![proptest_config(crate::repeatable_cases(64))]

        #[test]
        fn a_damaged_entry_is_a_miss(index: prop::sample::Index, flip in 1_u8.., truncate: bool) {
            with_cache(|cache| {
                let entry = cache.entry(&request("a", "", Simd::Sse4));
                entry.store(&reply(100, vec![]));
                let mut bytes = fs::read(cache.path(entry.anywhere)).unwrap();
                let index = index.index(bytes.len());
                if truncate { bytes.truncate(index) } else { bytes[index] ^= flip }
                fs::write(cache.path(entry.anywhere), bytes).unwrap();
                assert_eq!(entry.load(), None);
            });
        }
    }
}
