//! The SPIR-V reader, on modules from clang and from `spirv-as`.

use std::path::Path;
use std::process::Command;

use cruller_frontend::Variant;
use cruller_program::spirv::{self, Constants};
use cruller_program::{Effort, Facts, Failure, Language, Source};

use crate::launch::{CPU, HASWELL, build, lower, run, try_build};

fn output_of(program: &str, arguments: &[&str], file: &str) -> Vec<u8> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frontend").join(file);
    let output = Command::new(program).args(arguments).arg(path).args(["-o", "-"]).output().expect(program);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn from_clang(name: &str) -> Vec<u8> {
    output_of("clang-22", &["--target=spirv64v1.4", "-cl-std=CL3.0", "-O0", "-c"], &format!("semantics/{name}.cl"))
}

fn assembled() -> Vec<u8> {
    output_of("spirv-as", &["--target-env", "spv1.4"], "constants.spvasm")
}

fn source(text: Vec<u8>, constants: Constants) -> Source {
    Source { language: Language::SpirV(constants), text, ..Source::default() }
}

/// Clang makes invalid modules of the other files.
#[test]
fn the_semantic_tests_pass_through_spirv() {
    for name in ["addresses", "builtins", "copies", "generic", "groups", "integers"] {
        let module = build(&source(from_clang(name), Constants::new()), &CPU);
        assert!(!module.kernels.is_empty());
        for signature in &module.kernels {
            let variant =
                Variant { kernel: &signature.name, target: &CPU, facts: &Facts::default(), effort: Effort::Quick };
            let words = run(&module, &lower(&module, variant), 8, &[]).words;
            assert!(words[0] == 0 && words[1] > 0, "{name}.cl:{} fails", words[0]);
        }
    }
}

#[test]
fn specialisation_constants_reach_arrays_and_expressions() {
    let words = |text, constants| {
        let module = build(&source(text, constants), &CPU);
        assert_eq!(module.kernels[0].required_local_size, Some([2, 1, 1]));
        let variant = Variant { kernel: "a kernel", target: &CPU, facts: &Facts::default(), effort: Effort::Quick };
        run(&module, &lower(&module, variant), 2, &[]).words[..3].to_vec()
    };
    let text = assembled();
    assert_eq!(words(text.clone(), Constants::new()), [12, 7, 2]);
    let swapped = text.chunks(4).flat_map(|word| word.iter().rev()).copied().collect();
    assert_eq!(words(swapped, [(10, 5_u32.to_le_bytes().into()), (11, vec![0])].into()), [24, 5, 1]);

    let module = spirv::Module::parse(&text).unwrap();
    assert_eq!([10, 11, 12].map(|id| module.constant_size(id)), [Some(4), Some(1), None]);
}

#[test]
fn the_null_reservation_is_not_valid() {
    let text = output_of("spirv-as", &["--target-env", "spv1.4"], "null.spvasm");
    let module = build(&source(text, Constants::new()), &CPU);
    let variant = Variant { kernel: "k", target: &CPU, facts: &Facts::default(), effort: Effort::Quick };
    assert_eq!(run(&module, &lower(&module, variant), 1, &[]).words[0], 2);
}

#[test]
fn a_constant_can_give_a_variable_its_alignment() {
    let text = output_of("spirv-as", &["--target-env", "spv1.4"], "alignment.spvasm");
    let module = build(&source(text, Constants::new()), &CPU);
    let variant = Variant { kernel: "k", target: &CPU, facts: &Facts::default(), effort: Effort::Quick };
    assert_eq!(run(&module, &lower(&module, variant), 1, &[]).words[0] % 64, 0);
}

#[test]
fn a_constant_modulus_has_the_sign_of_its_divisor() {
    let text = output_of("spirv-as", &["--target-env", "spv1.4"], "modulus.spvasm");
    for (a, b, modulus) in [(7, 3, 1), (-7, 3, 2), (7, -3, -2), (-7, -3, -1), (6, -3, 0)] {
        let constants = (0..).zip([a, b].map(|number| i32::to_le_bytes(number).to_vec())).collect();
        let module = build(&source(text.clone(), constants), &CPU);
        let variant = Variant { kernel: "k", target: &CPU, facts: &Facts::default(), effort: Effort::Quick };
        assert_eq!(run(&module, &lower(&module, variant), 1, &[]).words[0].cast_signed(), modulus);
    }
}

#[test]
fn constants_can_be_remainders_and_casts_of_floats() {
    let text = output_of("spirv-as", &["--target-env", "spv1.4"], "remainders.spvasm");
    for [a, b, remainder, modulus] in [
        [7.5, 2.0, 1.5, 1.5],
        [-7.5, 2.0, -1.5, 0.5],
        [7.5, -2.0, 1.5, -0.5],
        [-7.5, -2.0, -1.5, -1.5],
        [1e20_f32, -2.0, 0.0, -0.0],
    ] {
        let constants = (0..).zip([a, b].map(|number| number.to_le_bytes().to_vec())).collect();
        let module = build(&source(text.clone(), constants), &CPU);
        let variant = Variant { kernel: "k", target: &CPU, facts: &Facts::default(), effort: Effort::Quick };
        let words = run(&module, &lower(&module, variant), 1, &[]).words;
        assert_eq!(words[..4], [remainder, modulus, remainder, modulus].map(f32::to_bits), "{a} and {b}");
        assert_eq!(words[4].cast_signed(), a as i32);
    }
}

#[test]
fn a_module_for_another_device_is_refused() {
    let error = try_build(&source(assembled(), Constants::new()), &HASWELL).0.unwrap_err();
    assert!(error.message.contains("the device has 32-bit pointers"), "{error}");
}

#[test]
fn a_damaged_module_builds_or_gets_an_error() {
    let whole = assembled();
    let mut refused = 0;
    for index in 0..whole.len() / 4 {
        let changed = [0, 1, 0xff].map(|bits| {
            let mut bytes = whole.clone();
            bytes[4 * index] = if bits == 0 { 0 } else { bytes[4 * index] ^ bits };
            bytes
        });
        for text in changed.into_iter().chain([whole[..4 * index].to_vec()]) {
            if let Err(error) = try_build(&source(text, Constants::new()), &CPU).0 {
                assert_eq!(error.failure, Failure::Program);
                refused += 1;
            }
        }
    }
    assert!(refused > whole.len() / 2);
}

#[test]
fn a_call_that_cannot_be_inlined_is_refused() {
    let text = output_of("spirv-as", &["--target-env", "spv1.4"], "by_value.spvasm");
    let module = build(&source(text, Constants::new()), &CPU);
    let variant = Variant { kernel: "k", target: &CPU, facts: &Facts::default(), effort: Effort::Quick };
    let refusal = cruller_frontend::lower(&module.portable, variant, &mut |_, _| {}).err().unwrap();
    assert!(refusal.message.contains("cannot be inlined"), "{}", refusal.message);
}
