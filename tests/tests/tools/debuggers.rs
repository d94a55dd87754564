//! Source lines in debuggers and profilers.

use cruller_tests::Setup;

use crate::{Folder, SCALE, assert_has};

#[test]
fn gdb_stops_at_a_line_and_shows_where_a_kernel_crashed() {
    let gdb = "gdb -nx -batch -ex 'set breakpoint pending on'";
    let run = "-ex run -ex bt --args cruller run k.cl --options -g";
    let stopped = Folder::with(SCALE).output(&format!("{gdb} -ex 'break k.cl:3' {run} out=0 in=0 factor=1"));
    assert_has(&stopped, "scale () at k.cl:3\n3\t    out[i] = factor * in[i];");
    let wild = Folder::with(
        "kernel void wild(global long *p) {\n    long address = p[get_global_id(0)] + 8;\n    *(global int *)address = 1;\n}",
    );
    let crashed = wild.output(&format!("{gdb} {run} p=0"));
    assert_has(&crashed, "SIGSEGV");
    assert_has(&crashed, "wild () at k.cl:3");
    assert_has(&crashed, " in main ()");
}

/// This is how perf finds a line: from an address to its mapping's file, and then by `addr2line`.
#[test]
fn code_is_mapped_from_a_file_that_tells_its_lines() {
    Setup::cpu().with("CRULLER_OPTIONS", "-g").run(|cl| {
        let _kernel = cl.kernel(SCALE);
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let mapping = maps.lines().find(|line| line.ends_with(".elf")).unwrap();
        let start = u64::from_str_radix(mapping.split('-').next().unwrap(), 16).unwrap();
        let mut look_up = std::process::Command::new("addr2line");
        look_up.args(["-f", "-e", &mapping[mapping.find('/').unwrap()..]]);
        let found = look_up.args((start..start + 1024).step_by(4).map(|address| format!("{address:x}"))).output();
        let found = String::from_utf8(found.unwrap().stdout).unwrap();
        let file = found.lines().find_map(|line| line.strip_suffix(":3")).unwrap();
        assert_has(&found, "scale\n");
        assert_eq!(std::fs::read_to_string(file).unwrap(), SCALE);
    });
}
