//! The compiler's limits, tried under a cap on memory and processor time.

use std::fmt::Write;
use std::fs;
use std::process::Command;

/// The compiler's stack and its own file take 700 MiB of this.
const ADDRESS_SPACE: &str = "--as=1500000000";
const PROCESSOR_SECONDS: &str = "--cpu=20";

/// Compiles a kernel with this body, after some other text. Gives the size of its binary, or the log.
fn compile(before: &str, body: &str) -> Result<usize, String> {
    let file = tempfile::NamedTempFile::with_suffix(".cl").unwrap();
    let start = "kernel void k(global int *p) { int i = get_global_id(0), x = p[i];";
    fs::write(&file, format!("{before}\n{start}\n{body}\np[i] = x; }}")).unwrap();
    let mut command = Command::new("prlimit");
    command.args([ADDRESS_SPACE, PROCESSOR_SECONDS, env!("CARGO_BIN_EXE_cruller"), "compile", "--quick"]);
    let ended = command.arg(file.path()).output().unwrap();
    let log = String::from_utf8_lossy(&ended.stderr);
    match ended.status.code() {
        Some(0) => Ok(ended.stdout.len()),
        Some(1) => Err(log.into()),
        _ => panic!("{}: {log:.500}", ended.status),
    }
}

/// So many copies of a text, each with its number for `@` and the next for `#`.
fn numbered(count: usize, text: &str) -> String {
    (0..count).fold(String::new(), |mut all, number| {
        writeln!(all, "{}", text.replace('@', &number.to_string()).replace('#', &(number + 1).to_string())).unwrap();
        all
    })
}

#[test]
fn what_is_past_a_limit_is_refused_by_name() {
    let chain = |link: &str| format!("{} x++;", link.repeat(1_000_000));
    let doubling = format!("void f0() {{}}\n{}", numbered(40, "void f#() { f@(); f@(); }"));
    for (before, body, message) in [
        (" ".repeat(65 << 20), String::new(), "limit of 64 MiB"),
        ("int f(int x) { return f(x - 1); }".into(), "x = f(x);".into(), "'f' is recursive"),
        (doubling, "f40();".into(), "limit of 50000000 instructions"),
        ("constant int t[1 << 29] = {1};".into(), "x = t[x];".into(), "limit of 1024 MiB"),
        (String::new(), "int a[1 << 28] = {1}; a[x] = 1; x = a[i];".into(), "16 MiB of private memory"),
        (String::new(), "local int a[1 << 28]; a[x] = 1; x = a[i];".into(), "16 MiB of local memory"),
        (String::new(), chain("{"), "maximum of 1024"),
        (String::new(), chain("("), "maximum of 1024"),
        (String::new(), chain("!"), "nested past the limit"),
        (String::new(), chain("(int)"), "nested past the limit"),
        (String::new(), chain("if (x)"), "nested past the limit"),
        (String::new(), chain("if (x) x--; else "), "nested past the limit"),
        (String::new(), chain("i + "), "limit of 250000 tokens"),
    ] {
        let log = compile(&before, &body).expect_err(message);
        assert!(log.contains(message), "no '{message}' in: {log:.500}");
    }
}

#[test]
fn nesting_up_to_the_limit_builds() {
    let brackets = format!("x = {}x{};", "-(".repeat(1000), ")".repeat(1000));
    let choices = numbered(3000, "if (sizeof x == @) x += @; else") + ";";
    for body in [brackets, choices, format!("x = {}i;", "i + ".repeat(10_000))] {
        compile("", &body).unwrap();
    }
}

/// A usual kernel has up to a hundred statements.
#[test]
fn kernels_of_ten_times_the_usual_size_fit_the_caps_and_their_code_grows_linearly() {
    for (before, statement, statements) in [
        ("", "x = x * # + (x >> (@ & 15));", 1),
        ("", "x += p[i + @ * 64]; p[i + @ * 64 + 4096] = x;", 2),
        ("", "if (x & #) p[i + @ * 64] = x; x = x * 3 + @;", 3),
        ("", "for (int j = 0; j < (x & #); j++) x += p[j + @];", 4),
        ("", "p[i + 4096] = x; barrier(CLK_GLOBAL_MEM_FENCE); x += p[i ^ #];", 4),
        ("int f@(int x) { return x * x + @; }", "x = f@(x);", 2),
    ] {
        let size = |count: usize| compile(&numbered(count, before), &numbered(count, statement)).unwrap();
        let [usual, large] = [100, 1000].map(|count| size(count / statements));
        assert!(large < 12 * usual, "{statement}: {usual} bytes, then {large}");
    }
}
