//! Checks run in a child process, so that a crash or a hang is a finding like any other.

use std::io::{self, Read, Seek};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::Result;
use cruller_program::wire;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::check::{Checker, Failure};
use crate::parsers::Parser;
use crate::variant::Variant;

/// The hidden subcommand that runs [`serve`].
pub const COMMAND: &str = "worker";

/// How long one variant may take, on a busy machine too.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(Serialize, Deserialize)]
enum Request {
    /// Gets a [`Verdict`] for each variant, up to the first that fails. The number bounds the kernel's size.
    Check(Box<Case>, Vec<Variant>, usize),
    /// Gets whether the input is accepted.
    Parse(Parser, Vec<u8>),
}

/// The reply for one variant: the size of the kernel's IR, if all is well.
type Verdict = Result<usize, Failure>;

/// Answers requests on the socket that is standard input, until it closes.
pub fn serve() -> Result<()> {
    let stream = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    while let Ok(request) = wire::receive(&stream) {
        match request {
            Request::Check(case, variants, largest) => check(&stream, &case, &variants, largest)?,
            Request::Parse(parser, input) => wire::send(&stream, &parser.accepts(&input))?,
        }
    }
    Ok(())
}

fn check(stream: &UnixStream, case: &Case, variants: &[Variant], largest: usize) -> Result<()> {
    let mut checker = Checker::new(case, &variants[0], largest);
    for variant in variants {
        let checker = checker.as_mut().map_err(|failure| failure.clone());
        let verdict: Verdict = checker.and_then(|checker| checker.check(variant).map(|()| checker.size));
        wire::send(stream, &verdict)?;
        if verdict.is_err() {
            break;
        }
    }
    Ok(())
}

/// A child, which is started again whenever it ends.
pub struct Worker {
    child: Child,
    stream: UnixStream,
    /// What it writes to standard error.
    errors: std::fs::File,
}

/// Waits for the child, so that `time` counts its work.
impl Drop for Worker {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = (self.stream.shutdown(Shutdown::Both), self.child.wait());
    }
}

impl Worker {
    pub fn start() -> Result<Self> {
        let ((stream, theirs), errors) = (UnixStream::pair()?, tempfile::tempfile()?);
        stream.set_read_timeout(Some(PATIENCE))?;
        let mut command = Command::new(std::env::current_exe()?);
        let child = command.arg(COMMAND).stdin(OwnedFd::from(theirs)).stderr(errors.try_clone()?).spawn()?;
        Ok(Self { child, stream, errors })
    }

    /// Gives the size of the kernel's IR, or the first variant that fails and how.
    pub fn check(
        &mut self,
        case: &Case,
        variants: &[Variant],
        largest: usize,
    ) -> Result<Result<usize, (Variant, Failure)>> {
        wire::send(&self.stream, &Request::Check(Box::new(case.clone()), variants.into(), largest))?;
        let mut size = 0;
        for variant in variants {
            match self.reply::<Verdict>()?.flatten() {
                Ok(instructions) => size = instructions,
                Err(failure) => return Ok(Err((variant.clone(), failure))),
            }
        }
        Ok(Ok(size))
    }

    /// Gives whether a parser accepts the input, or how it crashed.
    pub fn parse(&mut self, parser: Parser, input: &[u8]) -> Result<Result<bool, Failure>> {
        wire::send(&self.stream, &Request::Parse(parser, input.into()))?;
        self.reply()
    }

    fn reply<T: DeserializeOwned>(&mut self) -> Result<Result<T, Failure>> {
        Ok(match wire::receive(&self.stream) {
            Ok(reply) => Ok(reply),
            Err(error) => Err(std::mem::replace(self, Self::start()?).last_words(&error)?),
        })
    }

    fn last_words(mut self, error: &io::Error) -> Result<Failure> {
        if error.kind() == io::ErrorKind::WouldBlock {
            self.child.kill()?;
        }
        let (status, mut errors) = (self.child.wait()?, Vec::new());
        self.errors.rewind()?;
        self.errors.read_to_end(&mut errors)?;
        let errors = String::from_utf8_lossy(&errors);
        let lines: Vec<&str> = errors.lines().filter(|line| !line.is_empty()).take(6).collect();
        Ok(Failure::Crash(format!("{status}\n{}", lines.join("\n"))))
    }
}
