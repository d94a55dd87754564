//! The compiler's process, which the application must not notice.

use std::io::Read;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs, io, ptr, thread};

use cruller_tests::opencl3::error_codes::CL_BUILD_PROGRAM_FAILURE;
use cruller_tests::opencl3::platform::Platform;
use cruller_tests::opencl3::types::CL_BLOCKING;
use cruller_tests::{Session, Setup, Value, eventually};

use crate::{ADD, check_that_it_works, evaluate, unspecialised};

/// A setup under which [`compilers`] works.
pub fn recording() -> Setup {
    unspecialised().before_compiler("echo $$ >> pids")
}

/// The process ids of the compilers that the driver has started.
pub fn compilers() -> Vec<i32> {
    fs::read_to_string("pids").unwrap_or_default().lines().map(|line| line.parse().unwrap()).collect()
}

pub fn unload_compiler(cl: &Session) {
    // SAFETY: no build is under way.
    unsafe { Platform::new(cl.devices[0].platform().unwrap()).unload_compiler() }.unwrap();
}

fn has_ended(pid: i32) -> bool {
    // An orphan stays a zombie until init gets round to it. Its last thread may still hold the socket by then.
    let status = fs::read_to_string(format!("/proc/{pid}/status"));
    status.map_or(true, |status| status.contains("(zombie)") && status.contains("Threads:\t1\n"))
}

#[test]
fn it_is_invisible_to_wait_and_raises_no_signal() {
    static SIGNALLED: AtomicBool = AtomicBool::new(false);
    extern "C" fn note(_: i32) {
        SIGNALLED.store(true, Ordering::SeqCst);
    }
    recording().run(|cl| {
        // SAFETY: the handler only stores a flag.
        unsafe { libc::signal(libc::SIGCHLD, note as *const () as libc::sighandler_t) };
        cl.kernel(ADD);
        // SAFETY: no status is asked for.
        assert_eq!(unsafe { libc::waitpid(-1, ptr::null_mut(), libc::WNOHANG | libc::__WALL) }, -1);
        unload_compiler(cl);
        eventually(|| has_ended(compilers()[0]));
        assert!(!SIGNALLED.load(Ordering::SeqCst));
    });
}

#[test]
fn it_holds_none_of_the_applications_files() {
    unspecialised().run(|cl| {
        let (mut reader, writer) = io::pipe().unwrap();
        // SAFETY: the descriptor is open. C programs seldom ask for theirs to be closed on `exec`.
        unsafe { libc::fcntl(writer.as_raw_fd(), libc::F_SETFD, 0) };
        cl.kernel(ADD);
        drop(writer);
        assert_eq!(reader.read(&mut [0]).unwrap(), 0);
    });
}

#[test]
fn it_works_for_an_application_that_has_closed_its_standard_streams() {
    unspecialised().run(|cl| {
        // SAFETY: nothing owns these descriptors.
        (0..=2).for_each(|stream| _ = unsafe { libc::close(stream) });
        check_that_it_works(cl);
        // SAFETY: the call only asks whether the descriptor is open.
        assert!((0..=2).all(|stream| unsafe { libc::fcntl(stream, libc::F_GETFD) } == -1));
    });
}

#[test]
fn it_follows_the_working_directory() {
    unspecialised().run(|cl| {
        let home = env::current_dir().unwrap();
        for value in [1, 2] {
            let folder = home.join(format!("folder {value}"));
            fs::create_dir(&folder).unwrap();
            env::set_current_dir(folder).unwrap();
            fs::write("n.h", format!("#define N {value}")).unwrap();
            assert_eq!(evaluate(cl, "#include \"n.h\"", "N", "-I ."), value);
        }
    });
}

#[test]
fn it_ends_with_the_application() {
    let printed = recording().run(|cl| {
        cl.kernel(ADD);
        println!("{}", compilers()[0]);
    });
    let pid = printed.unwrap().output.trim().parse().unwrap();
    eventually(|| has_ended(pid));
}

#[test]
fn a_crash_fails_one_build_with_a_log() {
    let crash_once = "if mkdir crashed; then head -c 1 >/dev/null; echo last words; kill -KILL $$; fi";
    unspecialised().before_compiler(crash_once).run(|cl| {
        let (error, log) = cl.build(ADD, "").unwrap_err();
        assert_eq!(error, CL_BUILD_PROGRAM_FAILURE);
        assert!(log.contains("the compiler crashed") && log.contains("last words"), "{log}");
        check_that_it_works(cl);
    });
}

#[test]
fn one_that_is_killed_while_idle_is_replaced_without_sigpipe() {
    recording().run(|cl| {
        assert_eq!(evaluate(cl, "", "1", ""), 1);
        // SAFETY: the default action is always valid, and the process is our compiler.
        unsafe {
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            libc::kill(compilers()[0], libc::SIGKILL);
        }
        eventually(|| has_ended(compilers()[0]));
        assert_eq!(evaluate(cl, "", "2", ""), 2);
    });
}

#[test]
fn builds_from_many_threads_each_get_their_own_answer() {
    unspecialised().run(|cl| {
        thread::scope(|scope| {
            for value in 0..6 {
                scope.spawn(move || assert_eq!(evaluate(cl, "", &value.to_string(), ""), value));
            }
        });
    });
}

/// The launch does not run, so the next read must not pass the buffer's old contents off as its result.
#[test]
fn a_variant_that_does_not_compile_is_an_error_and_no_result() {
    for setup in [Setup::cpu(), Setup::simulated("skl")] {
        setup.with("CRULLER_SPECIALISE", "always").before_compiler("test -e broken && exit 1").run(|cl| {
            let (kernel, numbers, mut result) = (cl.kernel(ADD), cl.buffer(&[1]), [0]);
            fs::write("broken", "").unwrap();
            unload_compiler(cl);
            let launch = cl.launch(&kernel, &[&numbers, &Value(2)], &[1], &[]);
            // SAFETY: the call blocks, and the result fills the buffer.
            assert!(unsafe { cl.queue.enqueue_read_buffer(&numbers, CL_BLOCKING, 0, &mut result, &[]) }.is_err());
            assert!(launch.wait().is_err());
        });
    }
}

#[test]
fn a_self_test_that_the_compiler_fails_is_not_held_against_the_gpu() {
    let setup = Setup::simulated("hsw").with("CRULLER_SELF_TEST", "1").before_compiler("[ -e go ] || exit");
    let home = tempfile::tempdir().unwrap();
    // One command serves both runs, since a compiler that is written anew has verdicts of its own.
    let mut clinfo = setup.command(home.path(), "clinfo".as_ref());
    clinfo.arg("--list");
    let mut list = || {
        let ended = clinfo.output().unwrap();
        String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap()
    };
    let listed = list();
    assert!(listed.contains("could not have its self-test compiled") && !listed.contains("Device #0"), "{listed}");
    fs::write(home.path().join("go"), "").unwrap();
    assert!(list().contains("Device #0: Intel"));
}
