//! NVIDIA's assembler accepts the PTX. The variable `PTXAS` names it, or else it is looked for on the path.

use std::io::ErrorKind;
use std::process::Command;
use std::{env, fs};

use cruller_program::{Effort, Facts, Module, Sm};
use cruller_ptx::{Error, Output, Settings};

use crate::{KERNELS, all_facts, build, hopper, lower};

fn compile(module: &Module, name: &str, sm: Sm, facts: &Facts, effort: Effort) -> Result<Output, Error> {
    let kernel = lower(module, name, facts, effort);
    let settings = Settings {
        sm,
        facts,
        effort,
        arguments_size: kernel.signature.arguments_size,
        required_local_size: None,
        assembler: kernel.assembler,
    };
    cruller_ptx::compile(kernel.function, &settings, &mut |_, _| {})
}

/// False if there is no assembler.
fn assemble(ptx: &str, sm: Sm) -> bool {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("kernel.ptx"), ptx).unwrap();
    let mut command = Command::new(env::var_os("PTXAS").unwrap_or("ptxas".into()));
    match command
        .current_dir(folder.path())
        .args(["--warning-as-error", "-arch", &sm.to_string(), "kernel.ptx"])
        .output()
    {
        Err(error) if error.kind() == ErrorKind::NotFound => false,
        outcome => {
            let output = outcome.unwrap();
            assert!(output.status.success(), "{}{ptx}", String::from_utf8_lossy(&output.stderr));
            true
        }
    }
}

#[test]
fn ptxas_accepts_generic_and_fused_code() {
    let (mut assembled, mut fused) = (true, 0);
    for module in [KERNELS, include_str!("features.cl")].map(build) {
        for signature in &module.kernels {
            let hot = (hopper(), all_facts(signature, [4096, 4096, 1], [8, 4, 1]), Effort::Full);
            for (sm, facts, effort) in [(Sm::from_name("sm_60").unwrap(), Facts::default(), Effort::Quick), hot] {
                let kernel = compile(&module, &signature.name, sm, &facts, effort).unwrap().kernel;
                fused += kernel.fused.len();
                assembled &=
                    kernel.fused.first().into_iter().chain([&kernel.plain]).all(|entry| assemble(&entry.ptx, sm));
            }
        }
    }
    assert!(fused > 0);
    if !assembled {
        // Unlike the macros, this gets past the capture of a passing test's output.
        let notice = b"skipped: no ptxas checked the PTX. It is in PyPI's nvidia-cuda-nvcc-cu12\n";
        std::io::Write::write_all(&mut std::io::stderr(), notice).unwrap();
    }
}

#[test]
fn a_wrong_constraint_is_an_error() {
    for operand in [r#""r"(p[0])"#, r#""x"((int)p[0])"#, r#""n"((int)p[0])"#] {
        let module = build(&format!(r#"kernel void k(global long *p) {{ asm volatile("// %0" : : {operand}); }}"#));
        let outcome = compile(&module, "k", hopper(), &Facts::default(), Effort::Quick);
        assert!(matches!(outcome, Err(Error::Constraint(_))), "{operand}");
    }
}

#[test]
fn too_much_private_memory_is_an_error() {
    let module = build("kernel void k(global int *p) { int a[200000]; a[p[0]] = 1; p[1] = a[p[2]]; }");
    assert!(matches!(
        compile(&module, "k", hopper(), &Facts::default(), Effort::Quick),
        Err(Error::PrivateMemory(800_000))
    ));
}
