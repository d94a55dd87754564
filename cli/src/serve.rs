//! `cruller serve`: the resident compiler. `cruller_program::wire` describes how the driver talks to it.

use std::io::{self, BufReader, ErrorKind};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread;

use cruller_program::{Failure, Reply, Request, wire};

use crate::limits::{Limits, abandon};

/// The end of the requests is this process's own doing.
static REFUSING: AtomicBool = AtomicBool::new(false);

/// Compile for the driver, which starts this with a socket as its standard input.
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> anyhow::Result<ExitCode> {
    let limits = Limits::from_environment();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (requests, (sender, queue)) = (socket.try_clone()?, mpsc::channel());
    thread::Builder::new().spawn(move || listen(requests, &sender))?;
    for request in queue {
        match limits.enforce(move || cruller_pipeline::answer(&request)) {
            Ok(reply) => wire::send(&socket, &reply)?,
            Err(error) => abandon(refuse(&socket, format!("error: {error}\n")).is_err().into()),
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Gives the last reply. The socket is shut first, so that the driver takes its next request to another compiler.
fn refuse(socket: &UnixStream, log: String) -> io::Result<()> {
    REFUSING.store(true, Ordering::SeqCst);
    socket.shutdown(Shutdown::Read)?;
    wire::send(socket, &Reply { output: Err(Failure::Program), log, files: Vec::new(), volatile: true })
}

/// Goes on reading during a job, and so sees at once when the driver has gone.
fn listen(socket: UnixStream, queue: &Sender<Request>) {
    let mut requests = BufReader::new(socket);
    loop {
        match wire::receive(&mut requests).map(|request| queue.send(request).is_ok()) {
            Ok(_) => {}
            Err(_) if REFUSING.load(Ordering::SeqCst) => return,
            Err(error) if matches!(error.kind(), ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset) => abandon(0),
            Err(error) => {
                eprintln!("cruller: cannot read a request from standard input: {error}");
                abandon(1);
            }
        }
    }
}
