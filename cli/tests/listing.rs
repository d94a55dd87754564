//! `cruller disassemble` and `cruller assemble`.

use std::fs;
use std::path::Path;
use std::process::Command;

use cruller_program::Machine;
use cruller_program::binary::Binary;

const KERNELS: &str = "kernel void count(global int *p) { while (p[get_global_id(0)] < 9) atomic_inc(p); }
kernel void clear(global int *p) { *p = 0; }";

/// Gives what the command prints: its output if it succeeds, and its message if not.
fn cruller(directory: &Path, arguments: &str) -> Result<String, String> {
    let output =
        Command::new(env!("CARGO_BIN_EXE_cruller")).current_dir(directory).args(arguments.split(' ')).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn each_listing_assembles_back_to_the_code_of_the_binary() {
    let directory = tempfile::tempdir().unwrap();
    let (run, read) = (
        |arguments: &str| cruller(directory.path(), arguments).unwrap(),
        |name| fs::read(directory.path().join(name)).unwrap(),
    );
    fs::write(directory.path().join("k.cl"), KERNELS).unwrap();
    for chip in ["ivb", "skl"] {
        run(&format!("compile k.cl --target {chip} -o k.bin"));
        let kernels = Binary::decode(&read("k.bin")).unwrap().compiled.unwrap().kernels;
        let Machine::Gen(count) = &kernels[0].1.machine else { panic!("not Gen code") };
        for list in ["disassemble k.bin".into(), format!("compile k.cl --target {chip} --emit asm")] {
            run(&format!("{list} -o k.s"));
            run(&format!("assemble k.s --chip {chip} --kernel count -o count.raw"));
            assert_eq!(read("count.raw"), count.code, "{list}");
        }
        assert!(run(&format!("disassemble count.raw --chip {chip}")).contains("end of thread"));
    }
}

#[test]
fn faults_name_the_file_and_the_place() {
    let directory = tempfile::tempdir().unwrap();
    let fault = |text: &str, arguments| {
        fs::write(directory.path().join("in"), text).unwrap();
        cruller(directory.path(), arguments).unwrap_err()
    };
    let assemble = "assemble in --chip skl -o out";
    assert!(fault("nop\nmove", assemble).contains("in: line 2: expected an operation"));
    assert!(fault("nop\nmov (32|M0) r2.0<1>:d 0:d", assemble).contains("at offset 16"));
    assert!(fault(".kernel a\nnop\n.kernel b\nnop", assemble).contains("--kernel"));
    assert!(fault("short", "disassemble in").contains("--chip"));
    assert!(fault("short", "disassemble in --chip skl").contains("ends within an instruction"));
}
