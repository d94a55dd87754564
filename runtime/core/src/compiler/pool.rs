//! The resident compilers. Each does one job at a time, and more are started while all are busy.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Condvar;

use cruller_program::{Effort, Failure, Job, Reply, Request, wire};

use super::spawn;
use crate::process::{self, PerProcess};
use crate::settings::SETTINGS;
use crate::sync::{Lock, wait};

/// The compilers that stay when they have nothing to do: one for builds and one for specialisation.
const MAX_IDLE: usize = 2;

/// The most of a dead compiler's output that goes into a log.
const MAX_LAST_WORDS: u64 = 16 << 10;

static POOL: PerProcess<Pool> = PerProcess::new();

#[derive(Default)]
struct Pool {
    state: Lock<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Server>,
    /// The jobs under way that a program waits for.
    awaited: usize,
}

struct Server {
    socket: UnixStream,
    /// All that it prints, unless that goes to the user.
    output: Option<File>,
}

/// Has a compiler do a job. A build waits only while as many others run as there are cores, and never for a variant.
pub fn exchange(command: &Path, request: &Request) -> Reply {
    let pool = POOL.get_or_init(Pool::default);
    let is_awaited = !matches!(request.job, Job::Generate { effort: Effort::Full | Effort::Rival(_), .. });
    let mut state = pool.state.lock();
    while is_awaited && state.awaited >= process::cores() {
        state = wait(&pool.freed, state);
    }
    state.awaited += usize::from(is_awaited);
    let idle = state.idle.pop();
    drop(state);

    let outcome = run(idle, command, request);

    let mut state = pool.state.lock();
    state.awaited -= usize::from(is_awaited);
    pool.freed.notify_all();
    match outcome {
        Ok((server, reply)) => {
            if state.idle.len() < MAX_IDLE {
                state.idle.push(server);
            }
            reply
        }
        Err(log) => Reply { output: Err(Failure::Internal), log, files: Vec::new(), volatile: true },
    }
}

/// Hangs up on the compilers that have nothing to do. Each ends once no process has its socket open.
pub fn stop_idle() {
    if let Some(mut state) = POOL.get().and_then(|pool| pool.state.try_lock()) {
        state.idle.clear();
    }
}

fn run(idle: Option<Server>, command: &Path, request: &Request) -> Result<(Server, Reply), String> {
    // One that died while it was idle refuses the request, and that is no fault of this job's.
    let server = match idle.filter(|server| wire::send(&server.socket, request).is_ok()) {
        Some(server) => server,
        None => {
            let server = Server::start(command)
                .map_err(|error| format!("error: cannot start the compiler {}: {error}\n", command.display()))?;
            wire::send(&server.socket, request).map_err(|error| server.obituary(error))?;
            server
        }
    };
    let reply = wire::receive(&server.socket).map_err(|error| server.obituary(error))?;
    Ok((server, reply))
}

impl Server {
    fn start(command: &Path) -> io::Result<Self> {
        // Cloning moves a descriptor above 2. The application may write to standard streams that it has closed.
        let (ours, theirs) = UnixStream::pair()?;
        let (socket, theirs) = (ours.try_clone()?, theirs.try_clone()?);
        let output = if SETTINGS.shows_compiler_output { None } else { Some(memory_file()?.try_clone()?) };
        let errors = output.as_ref().map_or(io::stderr().as_fd(), File::as_fd).try_clone_to_owned()?;
        spawn::serve(command, theirs.as_fd(), errors.as_fd())?;
        Ok(Self { socket, output })
    }

    fn obituary(&self, error: io::Error) -> String {
        let mut last_words = Vec::new();
        if let Some(mut output) = self.output.as_ref() {
            // The log is worth giving without them.
            let _ = output.rewind().and_then(|()| output.take(MAX_LAST_WORDS).read_to_end(&mut last_words));
        }
        let reason = if error.kind() == io::ErrorKind::UnexpectedEof { String::new() } else { format!(" ({error})") };
        format!("error: the compiler crashed or was killed{reason}\n{}", String::from_utf8_lossy(&last_words))
    }
}

fn memory_file() -> io::Result<File> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"cruller-output".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, so nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(descriptor) }.into())
}
