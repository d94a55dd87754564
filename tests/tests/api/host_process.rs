//! What the driver leaves alone in the application's process, and what it does not depend on.

use std::arch::asm;
use std::ffi::{CStr, c_void};
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, mem, ptr, thread};

use cruller_tests::opencl3::command_queue::enqueue_native_kernel;
use cruller_tests::opencl3::event::{create_user_event, set_user_event_status};
use cruller_tests::opencl3::memory::{Buffer, ClMem, set_mem_object_destructor_callback};
use cruller_tests::opencl3::types::cl_mem;
use cruller_tests::{PRODUCTS, Session, Setup, Value, eventually};

use crate::{ADD, check_that_it_works, evaluate, field};

/// The `status` file of each of the driver's threads.
fn driver_threads() -> Vec<String> {
    let tasks = fs::read_dir("/proc/self/task").unwrap();
    let statuses = tasks.filter_map(|task| fs::read_to_string(task.ok()?.path().join("status")).ok());
    statuses.filter(|status| field(status, "Name:").starts_with("cruller-")).collect()
}

#[test]
fn it_leaves_signals_and_the_locale_alone_and_prints_nothing() {
    let printed = Setup::cpu().with("CRULLER_THREADS", "2").run(|cl| {
        let state = || {
            let status = fs::read_to_string("/proc/thread-self/status").unwrap();
            // SAFETY: a null locale only asks, and the answer is a C string.
            let locale = unsafe { CStr::from_ptr(libc::setlocale(libc::LC_ALL, ptr::null())) }.to_owned();
            (["SigBlk:", "SigIgn:", "SigCgt:"].map(|name| field(&status, name)), locale)
        };
        // SAFETY: the name is a C string, and no other thread uses the locale.
        unsafe { libc::setlocale(libc::LC_ALL, c"C.UTF-8".as_ptr()) };
        let before = state();
        check_that_it_works(cl);
        assert!(cl.build("not a program", "").is_err());
        assert_eq!(state(), before);

        eventually(|| !driver_threads().is_empty());
        for status in driver_threads() {
            assert_ne!(u64::from_str_radix(&field(&status, "SigBlk:"), 16).unwrap() & 1 << (libc::SIGINT - 1), 0);
        }
    });
    let printed = printed.unwrap();
    assert_eq!((printed.output.as_str(), printed.errors.as_str()), ("", ""));
}

#[test]
fn numbers_are_read_and_printed_alike_in_a_locale_with_a_decimal_comma() {
    let locales = tempfile::tempdir().unwrap();
    let [source, characters, built] = ["source", "characters", "comma"].map(|name| locales.path().join(name));
    fs::write(&source, "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n")
        .unwrap();
    let ascii: String = (0..128).map(|code| format!("<U{code:04X}> \\x{code:02x}\n")).collect();
    fs::write(&characters, format!("<code_set_name> ASCII\nCHARMAP\n{ascii}END CHARMAP\n")).unwrap();
    // It complains of all that is missing, but writes the locale.
    Command::new("localedef").arg("-ci").arg(source).arg("-f").arg(characters).arg(built).output().unwrap();
    let printed =
        Setup::cpu().with("LOCPATH", locales.path()).with("LC_ALL", "").with("LC_NUMERIC", "comma").run(|cl| {
            // SAFETY: the strings are C strings, the format takes one double, and no other thread uses the locale.
            unsafe {
                libc::setlocale(libc::LC_NUMERIC, c"".as_ptr());
                libc::printf(c"%.2f ".as_ptr(), 1.25);
            }
            let kernel = cl.kernel_with(r#"kernel void k() { printf("%.2f\n", 1.25f + HALF); }"#, "-DHALF=0.5f");
            cl.launch(&kernel, &[], &[1], &[]).wait().unwrap();
        });
    assert_eq!(printed.unwrap().output, "1,25 1.75\n");
}

#[test]
fn idle_threads_sleep() {
    Setup::cpu().with("CRULLER_THREADS", "3").run(|cl| {
        check_that_it_works(cl);
        let activity = || {
            driver_threads()
                .iter()
                .map(|status| [field(status, "State:"), field(status, "voluntary_ctxt_switches:")])
                .collect::<Vec<_>>()
        };
        eventually(|| {
            let before = activity();
            thread::sleep(std::time::Duration::from_millis(50));
            before == activity() && before.iter().all(|[state, _]| state.starts_with('S'))
        });
    });
}

#[test]
fn it_uses_only_the_cores_of_the_affinity_mask() {
    // SAFETY: the set is plain data. The mask is this thread's alone, and its children inherit it.
    unsafe {
        let mut cores: libc::cpu_set_t = mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut cores);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&cores), &cores), 0);
    }
    Setup::cpu().run(|cl| assert_eq!(cl.devices[0].max_compute_units().unwrap(), 1));
}

#[test]
fn kernels_neither_follow_nor_change_the_floating_point_mode() {
    /// Flush to zero, round towards zero, subnormal inputs as zero, and a trap on division by zero.
    const STRANGE_MODE: u32 = 0xfdc0;
    Setup::cpu().run(|cl| {
        let kernel = cl.kernel("kernel void k(global float *p) { p[0] *= 2; p[1] += p[2]; p[2] /= p[3]; }");
        let numbers = cl.buffer(&[1, 1.0_f32.to_bits(), (0.75 * f32::EPSILON).to_bits(), 0]);
        let (usual, mut after) = (0x1f80_u32, 0_u32);
        // SAFETY: this thread does no arithmetic of its own in the strange mode.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &STRANGE_MODE) };
        cl.launch(&kernel, &[&numbers], &[1], &[]);
        let results = cl.read(&numbers);
        // SAFETY: both pointers are to a `u32`.
        unsafe { asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut after, in(reg) &usual) };
        assert_eq!(results, [2, (1.0 + f32::EPSILON).to_bits(), f32::INFINITY.to_bits(), 0]);
        assert_eq!(after & !0x3f, STRANGE_MODE);
    });
}

#[test]
fn integer_division_by_zero_does_not_kill_it() {
    for specialise in ["off", "always"] {
        Setup::cpu().with("CRULLER_SPECIALISE", specialise).run(|cl| {
            let kernel = cl.kernel(
                "kernel void k(global long *p, int n, int d) {
                     size_t i = get_global_id(0);
                     p[i] = n / d + n % d + p[i] / d + (int)i / d + (uint)n / (uint)p[i];
                     p[64] = 7;
                 }",
            );
            for divisor in [0, -1] {
                let numbers = cl.buffer(&[i64::MIN; 65]);
                cl.launch(&kernel, &[&numbers, &Value(i32::MIN), &Value(divisor)], &[64], &[]);
                assert_eq!(cl.read(&numbers)[64], 7);
            }
        });
    }
}

#[test]
fn a_thread_with_a_small_stack_can_build_and_run_a_kernel_with_large_private_arrays() {
    Setup::cpu().run(|cl| {
        let fill = "int f(int n) { int a[20000]; for (int i = 0; i < 20000; i++) a[i] = i; return a[n]; }";
        let small = thread::Builder::new().stack_size(64 << 10);
        thread::scope(|scope| {
            _ = small.spawn_scoped(scope, || assert_eq!(evaluate(cl, fill, "f(*p + 19999)", ""), 19999)).unwrap()
        });
    });
}

#[test]
fn the_library_exports_only_what_the_loader_and_debuggers_need() {
    let listing =
        Command::new("nm").args(["-D", "--defined-only", "-j"]).arg(PRODUCTS.join("libcruller.so")).output().unwrap();
    let mut symbols: Vec<_> = str::from_utf8(&listing.stdout).unwrap().lines().collect();
    symbols.sort_unstable();
    assert_eq!(symbols[..2], ["__jit_debug_descriptor", "__jit_debug_register_code"]);
    assert_eq!(symbols[2..], ["clGetExtensionFunctionAddress", "clGetPlatformInfo", "clIcdGetPlatformIDsKHR"]);
}

#[test]
fn a_forked_child_can_use_old_objects_and_build_new_ones() {
    Setup::cpu().with("CRULLER_THREADS", "2").run(|cl| {
        let (kernel, numbers) = (cl.kernel(ADD), cl.buffer(&vec![0; 1 << 20]));
        for round in 1..=3 {
            // The launch may be waiting, running or over at the moment of the fork.
            cl.launch(&kernel, &[&numbers, &Value(1)], &[1 << 20], &[]);
            cl.queue.flush().unwrap();
            // SAFETY: the child uses only the driver and the allocator, and leaves without running destructors.
            let child = unsafe { libc::fork() };
            if child == 0 {
                let passed = std::panic::catch_unwind(|| {
                    let event = cl.launch(&kernel, &[&numbers, &Value(10)], &[1 << 20], &[]);
                    eventually(|| event.command_execution_status().unwrap().0 == 0);
                    assert!(cl.read(&numbers).iter().all(|&number| number == round + 10));
                    assert_eq!(evaluate(&Session::open(), "", &round.to_string(), ""), round);
                });
                // SAFETY: the call has no preconditions.
                unsafe { libc::_exit(passed.is_err().into()) };
            }
            assert_eq!(evaluate(cl, "", &(-round).to_string(), ""), -round);
            let mut status = -1;
            // SAFETY: the call only writes `status`.
            unsafe { libc::waitpid(child, &mut status, 0) };
            assert_eq!(status, 0);
        }
    });
}

#[test]
fn a_native_kernel_can_fork_on_the_drivers_thread() {
    static HAS_FORKED: AtomicBool = AtomicBool::new(false);
    extern "C" fn fork(_: *mut c_void) {
        // SAFETY: the child leaves at once, and no status is asked for.
        unsafe {
            match libc::fork() {
                0 => libc::_exit(0),
                child => HAS_FORKED.store(libc::waitpid(child, ptr::null_mut(), 0) == child, Ordering::SeqCst),
            }
        }
    }
    Setup::cpu().run(|cl| {
        let (queue, none) = (cl.queue.get(), ptr::null_mut());
        // SAFETY: the function takes no arguments, and all lists are empty.
        unsafe { enqueue_native_kernel(queue, Some(fork), none, 0, 0, ptr::null(), ptr::null(), 0, ptr::null()) }
            .unwrap();
        eventually(|| HAS_FORKED.load(Ordering::SeqCst));
    });
}

#[test]
fn a_thread_can_fork_while_a_destructor_waits_for_its_lock() {
    static LOCK: Mutex<()> = Mutex::new(());
    static IS_CALLED: AtomicBool = AtomicBool::new(false);
    extern "C" fn destructor(_: cl_mem, _: *mut c_void) {
        IS_CALLED.store(true, Ordering::SeqCst);
        drop(LOCK.lock().unwrap());
    }
    Setup::cpu().run(|cl| {
        let (kernel, numbers) = (cl.kernel(ADD), cl.buffer(&[0]));
        // SAFETY: the buffer is alive.
        unsafe { set_mem_object_destructor_callback(numbers.get(), destructor, ptr::null_mut()) }.unwrap();
        // The launch is the buffer's last user, and is left to the driver's thread.
        let gate = create_user_event(cl.context.get()).unwrap();
        // SAFETY: the event is alive.
        let _marker = unsafe { cl.queue.enqueue_marker_with_wait_list(&[gate]) }.unwrap();
        cl.launch(&kernel, &[&numbers, &Value(1)], &[1], &[]);
        drop((kernel, numbers));
        let held = LOCK.lock().unwrap();
        set_user_event_status(gate, 0).unwrap();
        eventually(|| IS_CALLED.load(Ordering::SeqCst));
        let mut status = -1;
        // SAFETY: the child uses only the driver, and leaves without running destructors.
        unsafe {
            match libc::fork() {
                0 => libc::_exit(cl.queue.finish().is_err().into()),
                child => libc::waitpid(child, &mut status, 0),
            };
        }
        drop(held);
        assert_eq!(status, 0);
    });
}

#[test]
fn objects_can_be_used_and_released_at_exit_with_work_under_way() {
    static LEFT: Mutex<Option<(Session, Buffer<i32>)>> = Mutex::new(None);
    extern "C" fn release() {
        let (cl, numbers) = LEFT.lock().unwrap().take().unwrap();
        println!("{}", cl.read(&numbers)[0]);
        cl.launch(&cl.kernel(ADD), &[&numbers, &Value(1)], &[1 << 20], &[]);
    }
    let printed = Setup::cpu().run(|_| {
        let cl = Session::open();
        let numbers = cl.buffer(&vec![0; 1 << 20]);
        cl.launch(&cl.kernel(ADD), &[&numbers, &Value(5)], &[1 << 20], &[]);
        *LEFT.lock().unwrap() = Some((cl, numbers));
        // SAFETY: the handler is sound at any time after this.
        unsafe { libc::atexit(release) };
    });
    assert_eq!(printed.unwrap().output, "5\n");
}

#[test]
fn the_cpu_can_pass_for_a_gpu_and_a_wrong_setting_is_reported() {
    let printed = Setup::cpu().with("CRULLER_CPU_AS_GPU", "1").with("CRULLER_THREADS", "many").run(|cl| {
        assert_eq!(cl.devices[0].dev_type().unwrap(), cruller_tests::opencl3::device::CL_DEVICE_TYPE_GPU);
    });
    assert!(printed.unwrap().errors.starts_with("cruller: ignoring CRULLER_THREADS=\"many\""));
}

#[test]
fn a_wrong_flag_is_reported_once() {
    for name in ["CRULLER_CHECK", "CRULLER_LOG", "CRULLER_COMPILE_SECONDS", "CRULLER_COMPILE_MIB"] {
        let printed = Setup::cpu().with(name, "yes").run(|_| {});
        printed.inspect(|printed| assert_eq!(printed.errors.matches(name).count(), 1, "{}", printed.errors));
    }
}
