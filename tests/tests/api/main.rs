//! The host API, as applications use it.

mod cache;
mod callbacks;
mod clients;
mod compiler_process;
mod device_enqueue;
mod exhaustion;
mod host_process;
mod launches;
mod memory;
mod pipes;
mod programs;
mod queues;
mod same_bits;
mod specialisation;
mod stress;
mod unified_memory;

use std::fmt::Display;
use std::fs;
use std::path::Path;
use std::process::Command;

use cruller_tests::opencl3::program::Program;
use cruller_tests::{Session, Setup, Value};

/// Adds its second argument to each element.
const ADD: &str = "kernel void add(global int *p, int n) { p[get_global_id(0)] += n; }";

/// A setup in which nothing is compiled behind a test's back. On a busy machine any kernel can pass for hot.
fn unspecialised() -> Setup {
    Setup::cpu().with("CRULLER_SPECIALISE", "off")
}

/// Runs a body on the CPU, and on simulated GPUs of each pointer width.
fn on_each_kind(body: impl Fn(&Session)) {
    for setup in [Setup::cpu(), Setup::simulated("hsw"), Setup::simulated("skl")] {
        setup.run(&body);
    }
}

/// Builds a file of SPIR-V's assembly language from this folder.
fn assemble(cl: &Session, name: &str) -> Program {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/api").join(name);
    let output = Command::new("spirv-as").args(["--target-env", "spv1.2", "-o", "-"]).arg(path).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Program::create_and_build_from_il(&cl.context, &output.stdout, "").unwrap()
}

/// One line of a process's or a thread's `status` file.
fn field(status: &str, name: &str) -> String {
    status.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim().into()
}

/// A size in the `status` file of a process, in bytes.
fn size_of_process(process: impl Display, name: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    field(&status, name).trim_end_matches(" kB").parse::<u64>().unwrap() << 10
}

/// Builds a program whose kernel gives `expression`, after the lines in `prelude`, and runs it.
fn evaluate(cl: &Session, prelude: &str, expression: &str, options: &str) -> i32 {
    let kernel = cl.kernel_with(&format!("{prelude}\nkernel void k(global int *p) {{ *p = {expression}; }}"), options);
    let result = cl.buffer(&[0]);
    cl.launch(&kernel, &[&result], &[1], &[]);
    cl.read(&result)[0]
}

/// Checks a build, and a launch that is large enough for all threads.
fn check_that_it_works(cl: &Session) {
    let numbers = cl.buffer(&vec![1; 1 << 18]);
    cl.launch(&cl.kernel(ADD), &[&numbers, &Value(2)], &[1 << 18], &[]);
    assert!(cl.read(&numbers).iter().all(|&number| number == 3));
}
