//! NVIDIA's assembler accepts the PTX. The variable `PTXAS` names it, or else it is looked for on the path.

use std::fmt::Display;
use std::io::ErrorKind;
use std::process::Command;
use std::{env, fs};

use cruller_program::{Effort, Facts, Module, Sm};
use cruller_ptx::{Error, Output, Settings};

use crate::{KERNELS, all_facts, build, build_with, hopper, lower};

fn compile(module: &Module, name: &str, sm: Sm, facts: &Facts, effort: Effort) -> Result<Output, Error> {
    // NVIDIA's assembler gets code wrong in which a path leaves a register unset.
    let mut check = |stage: &str, text: &dyn Display| assert!(stage != "nvvm" || !text.to_string().contains(" undef"));
    let kernel = lower(module, name, facts, effort);
    let settings = Settings {
        sm,
        facts,
        effort,
        arguments_size: kernel.signature.arguments_size,
        required_local_size: None,
        assembler: kernel.assembler,
    };
    cruller_ptx::compile(kernel.function, &settings, &mut check)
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
                fused += kernel.others.len();
                assembled &= kernel.others.iter().take(2).chain([&kernel.plain]).all(|entry| assemble(&entry.ptx, sm));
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

/// The PTX of the first code of a program's kernel `k`, which the assembler must accept.
fn first_code(source: &str, options: &str, facts: &Facts) -> String {
    let ptx = compile(&build_with(source, options), "k", hopper(), facts, Effort::Quick).unwrap().kernel.plain.ptx;
    assemble(&ptx, hopper());
    ptx
}

#[test]
fn a_limit_on_registers_holds_as_far_as_the_largest_group_still_starts() {
    for (asked, granted) in [(1, 24), (40, 40), (200, 64)] {
        let ptx = first_code("kernel void k() {}", &format!("-cl-nv-maxrregcount={asked}"), &Facts::default());
        assert!(ptx.contains(&format!(".maxnreg {granted}\n")), "{ptx}");
    }
}

#[test]
fn code_has_the_lines_of_its_source() {
    let ptx = first_code("kernel void k(global int *p) {\n\n*p = 1; }", "", &Facts::default());
    assert!(ptx.contains(".loc\t1 3 ") && ptx.contains(".file\t1 \"test.cl\""), "{ptx}");
}

#[test]
fn only_huge_code_has_the_software_sampler_beside_the_textures() {
    const SOURCE: &str = "kernel void k(global float4 *p, read_only image2d_t image, sampler_t sampler) {
        *p = read_imagef(image, sampler, p->xy);
    }";
    let [usual, huge] = [false, true].map(|huge| first_code(SOURCE, "", &Facts { huge, ..Facts::default() }));
    assert_eq!([&usual, &huge].map(|ptx| (ptx.contains("tex.2d"), ptx.contains("fma"))), [(true, false), (true, true)]);
}

#[test]
fn only_a_loop_that_just_adds_becomes_a_float_atomic() {
    let swapping = |new: &str| {
        format!(
            "float old; do old = *p; while (atomic_cmpxchg((global int *)p, as_int(old), as_int({new})) != as_int(old));"
        )
    };
    for (body, is_addition) in [
        (swapping("old + x"), true),
        ("p[1] = atomic_fetch_add((global atomic_float *)p, x);".into(), true),
        (swapping("old * x"), false),
        (swapping("old + old"), false),
        (swapping("old + p[1]"), false),
    ] {
        let source = format!("kernel void k(volatile global float *p, float x) {{ {body} }}");
        assert_eq!(
            first_code(&source, "-cl-std=CL3.0", &Facts::default()).contains("atom.global.add.f32"),
            is_addition,
            "{body}"
        );
    }
}

#[test]
fn lanes_may_part_at_a_flag_that_changes_under_them() {
    for (flag, ballots) in [
        ("*flag", 1),
        ("*(volatile global int *)flag", 2),
        ("atomic_load_explicit((global atomic_int *)flag, memory_order_relaxed)", 2),
    ] {
        let body = format!("if ({flag}) out[get_global_id(0)] = sub_group_ballot(1).x;");
        let source = format!("kernel void k(global int *flag, global uint *out) {{ {body} }}");
        let ptx = first_code(&source, "-cl-std=CL3.0", &Facts::default());
        // The kernel's own ballot names the lanes that an earlier one has found in its arm.
        assert_eq!(ptx.matches("vote.sync.ballot").count().min(2), ballots, "{ptx}");
    }
}

#[test]
fn a_wrong_constraint_is_an_error() {
    for operand in [r#""r"(p[0])"#, r#""x"((int)p[0])"#, r#""n"((int)p[0])"#] {
        let module = build(&format!(r#"kernel void k(global long *p) {{ asm volatile("// %0" : : {operand}); }}"#));
        let outcome = compile(&module, "k", hopper(), &Facts::default(), Effort::Quick);
        std::assert_matches!(outcome, Err(Error::Constraint(_)), "{operand}");
    }
}

#[test]
fn too_much_private_memory_is_an_error() {
    let module = build("kernel void k(global int *p) { int a[200000]; a[p[0]] = 1; p[1] = a[p[2]]; }");
    std::assert_matches!(
        compile(&module, "k", hopper(), &Facts::default(), Effort::Quick),
        Err(Error::PrivateMemory(800_000))
    );
}
