//! `cruller serve`: the resident compiler. `cruller_program::wire` describes how the driver talks to it.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind};
use std::os::fd::AsFd;
use std::process::{self, ExitCode};
use std::sync::mpsc;

use anyhow::Context;
use cruller_program::{Request, wire};

/// Compile for the driver, which starts this with a socket as its standard input.
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> anyhow::Result<ExitCode> {
    let socket = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let replies = socket.try_clone()?;
    let (jobs, queue) = mpsc::channel::<Request>();
    cruller_pipeline::thread().spawn(move || {
        for request in queue {
            if let Err(error) = wire::send(&replies, &cruller_pipeline::answer(&request)) {
                process::exit((error.kind() != ErrorKind::BrokenPipe).into());
            }
        }
    })?;
    // This thread goes on reading during a job, and so sees at once when the driver has gone.
    let mut requests = BufReader::new(socket);
    loop {
        match wire::receive(&mut requests) {
            Ok(request) => jobs.send(request)?,
            Err(error) if matches!(error.kind(), ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset) => {
                // SAFETY: `_exit` takes no pointers. Unlike `exit`, it leaves LLVM's globals to a job that is running.
                unsafe { libc::_exit(0) }
            }
            Err(error) => return Err(error).context("cannot read a request from standard input"),
        }
    }
}
