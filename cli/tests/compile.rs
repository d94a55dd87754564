//! `cruller compile` and `cruller serve`, run as users and the driver run them.

use std::fs;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Output, Stdio};

use cruller_program::binary::Binary;
use cruller_program::{Chip, Failure, Job, Reply, Request, Simd, Source, Target, wire};
use tempfile::TempDir;

const KERNELS: &str = "int scale(int);
kernel void first(global int *out, int n) { for (int i = 0; i < n; i++) out[i] = scale(i); }
kernel void second(global int *out) { *out = 2; }";

/// A macro that doubles itself 60 times.
fn endless_source() -> String {
    let macros: String = (0..60).map(|level| format!("#define M{} M{level} M{level}\n", level + 1)).collect();
    format!("#define M0 p[1]++;\n{macros}kernel void k(global int *p) {{ M60 }}")
}

fn project() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    let whole = format!("{KERNELS}\n#include \"scale.cl\"");
    let files =
        [("the kernels.cl", KERNELS), ("scale.cl", "int scale(int x) { return x * FACTOR; }"), ("whole.cl", &whole)];
    files.iter().for_each(|(name, text)| fs::write(directory.path().join(name), text).unwrap());
    directory
}

fn cruller() -> Command {
    Command::new(env!("CARGO_BIN_EXE_cruller"))
}

fn compile(directory: &TempDir, arguments: &[&str]) -> Output {
    let options = if arguments.contains(&"--options") { &[][..] } else { &["--options", "-D FACTOR=3"] };
    cruller().current_dir(directory).arg("compile").args(options).args(arguments).output().unwrap()
}

fn listing(directory: &TempDir, arguments: &[&str]) -> String {
    let output = compile(directory, arguments);
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn several_files_become_one_binary_with_machine_code() {
    let directory = project();
    listing(&directory, &["the kernels.cl", "scale.cl", "--target", "avx2", "-o", "out.bin"]);
    let bytes = fs::read(directory.path().join("out.bin")).unwrap();
    let compiled = Binary::decode(&bytes).unwrap().compiled.unwrap();
    assert_eq!(compiled.target, Target::Cpu(Simd::Avx2));
    assert_eq!(compiled.kernels.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["first", "second"]);

    let array =
        listing(&directory, &["the kernels.cl", "scale.cl", "--target", "avx2", "--emit", "c", "--array-name", "mine"]);
    assert!(array.contains("const unsigned char mine[] = {"));
    let digits = array.split("0x").skip(1).map(|rest| u8::from_str_radix(&rest[..2], 16).unwrap());
    assert_eq!(digits.collect::<Vec<_>>(), bytes);
}

#[test]
fn listings_follow_the_kernel_the_target_and_the_facts() {
    let directory = project();
    let ir = |more: &[&str]| listing(&directory, &[&["whole.cl", "--emit", "ir", "--kernel", "first"], more].concat());
    assert!(ir(&[]).contains("loop") && !ir(&[]).contains("second"));
    assert!(!ir(&["--arg", "n=4"]).contains("loop"));
    let haswell = cruller_intel_hardware::Model::typical(Chip::Hsw).pci_ids[0];
    assert_eq!(ir(&["--target", &format!("{haswell:#x}")]), ir(&["--target", "hsw"]));
    assert!(listing(&directory, &["whole.cl", "--emit", "llvm"]).contains("spir_kernel void @second"));
}

#[test]
fn build_options_write_whole_listings_to_files() {
    let directory = project();
    let options = "-DFACTOR=3 -dump-opt-llvm=\"a b.ll\" -dump-opt-asm=out.s";
    assert_eq!(listing(&directory, &["whole.cl", "--options", options, "-o", "out.bin"]), "");
    let read = |name| fs::read_to_string(directory.path().join(name)).unwrap();
    assert_eq!(read("a b.ll"), listing(&directory, &["whole.cl", "--emit", "llvm"]));
    assert_eq!(read("out.s"), listing(&directory, &["whole.cl", "--emit", "asm"]));
}

#[test]
fn bad_input_gets_a_message_and_a_status() {
    let directory = project();
    fs::write(directory.path().join("empty.cl"), "typedef struct {} E; kernel void k(E e) {}").unwrap();
    let cases: [(&[&str], i32, &str); 10] = [
        (&["absent.cl"], 1, "cannot read absent.cl"),
        (&["the kernels.cl"], 1, "the kernels.cl:2:82: error: undefined function 'scale'"),
        (&["whole.cl", "--options", "-O9"], 1, "unknown option '-O9'"),
        (&["whole.cl", "--kernel", "third"], 1, "no kernel 'third'"),
        (&["whole.cl", "--emit", "ir", "--arg", "out=1"], 1, "'1' does not suit 'out'"),
        (&["empty.cl", "--emit", "ir", "--arg", "e=1"], 1, "'1' does not suit 'e'"),
        (&["whole.cl", "--local-size", "8"], 1, "launch facts need a listing"),
        (&["whole.cl", "--local-size", "0"], 2, "not a positive whole number"),
        (&["whole.cl", "--target", "0x1234"], 2, "PCI id"),
        (&["whole.cl", "--array-name", "a;b"], 2, "identifier"),
    ];
    for (arguments, status, message) in cases {
        let output = compile(&directory, arguments);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && errors.contains(message), "{arguments:?}: {errors}");
        assert!(output.stdout.is_empty());
    }
}

fn serve(environment: &[(&str, &str)]) -> (Child, UnixStream) {
    let (ours, theirs) = UnixStream::pair().unwrap();
    let input = Stdio::from(OwnedFd::from(theirs));
    (cruller().arg("serve").envs(environment.iter().copied()).stdin(input).spawn().unwrap(), ours)
}

fn build(text: &str) -> Request {
    Request { target: Target::Cpu(Simd::Sse4), job: Job::Build(Source { text: text.into(), ..Source::default() }) }
}

fn ask(socket: &UnixStream, text: &str) -> Reply {
    wire::send(socket, &build(text)).unwrap();
    wire::receive(socket).unwrap()
}

#[test]
fn the_server_outlives_errors_and_ends_with_its_socket_during_a_job() {
    let (mut server, socket) = serve(&[]);
    let nested = format!("int x = {}1;", "(".repeat(100_000));
    assert!(ask(&socket, &nested).log.contains("nesting level exceeded maximum of 1024"));
    assert!(ask(&socket, "kernel void k() {}").output.is_ok());
    wire::send(&socket, &build(&endless_source())).unwrap();
    drop(socket);
    assert!(server.wait().unwrap().success());
}

#[test]
fn a_job_past_its_time_or_memory_is_refused() {
    for (name, value, message) in
        [("CRULLER_COMPILE_SECONDS", "1", "limit of 1 s"), ("CRULLER_COMPILE_MIB", "100", "limit of 100 MiB")]
    {
        let (mut server, socket) = serve(&[(name, value)]);
        let reply = ask(&socket, &endless_source());
        assert!(
            reply.output == Err(Failure::Program) && reply.log.contains(message) && reply.volatile,
            "{}",
            reply.log
        );
        assert!(wire::send(&socket, &build("")).is_err());
        server.wait().unwrap();
    }
}

#[test]
fn a_limit_that_is_empty_or_no_number_leaves_the_default() {
    let (mut server, socket) = serve(&[("CRULLER_COMPILE_SECONDS", ""), ("CRULLER_COMPILE_MIB", "8G")]);
    assert!(ask(&socket, "kernel void k() {}").output.is_ok());
    drop(socket);
    server.wait().unwrap();
}

#[test]
fn explain_puts_remarks_beside_their_lines() {
    let directory = project();
    let text = "kernel void k(global int *out, global int *in, int n) {
    int i = get_global_id(0), sum = 0;
    for (int j = 0; j < n; j++)
        sum ^= in[j];
    sum += in[3 * i];
    if (sum > i)
        sum = in[sum];
    out[i] = sum;
}";
    fs::write(directory.path().join("k.cl"), text).unwrap();
    let explain =
        |arguments: &[&str]| cruller().current_dir(&directory).arg("explain").args(arguments).output().unwrap();
    let report = String::from_utf8(explain(&["k.cl", "--target", "skl"]).stdout).unwrap();
    assert!(report.starts_with("kernel k: SIMD"), "{report}");
    for (code, remark) in [
        ("in[j]", "global load: one address"),
        ("in[3 * i]", "stride of 12 bytes"),
        ("sum > i", "divergent branch"),
        ("in[sum]", "global load: gather"),
        ("out[i]", "global store: contiguous"),
    ] {
        assert!(report.lines().any(|line| line.contains(code) && line.ends_with(remark)), "{remark}:\n{report}");
    }
    assert_eq!(explain(&["whole.cl"]).status.code(), Some(1));
}
