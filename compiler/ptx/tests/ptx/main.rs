//! Tests of the NVIDIA back end that need no GPU.

mod assembler;
mod fusion;
mod launch;
mod rivals;

use cruller_frontend::{Kernel, Options, Report, Variant};
use cruller_program::{ArgumentFact, Effort, Facts, Module, ParameterKind, Signature, Sm, Source, Target};

const KERNELS: &str = include_str!("kernels.cl");

/// The value of each integer argument, and the size of each local one.
const NUMBER: u32 = 24;
const LOCAL_BYTES: u32 = 256;

fn hopper() -> Sm {
    Sm::from_name("sm_90").unwrap()
}

fn build(text: &str) -> Module {
    build_with(text, "-cl-std=CL3.0")
}

fn build_with(text: &str, options: &str) -> Module {
    let source = Source { name: "test.cl".into(), text: text.into(), options: options.into(), ..Source::default() };
    let (options, mut report) = (Options::for_compiler(options).unwrap(), Report::default());
    let module = cruller_frontend::build(&source, &options, &Target::Nvidia(hopper()), &mut report);
    module.unwrap_or_else(|error| panic!("{}{error}", report.log))
}

fn lower(module: &Module, kernel: &str, facts: &Facts, effort: Effort) -> Kernel {
    let variant = Variant { kernel, target: &Target::Nvidia(hopper()), facts, effort };
    cruller_frontend::lower(&module.portable, variant, &mut |_, _| {}).unwrap_or_else(|error| panic!("{error}"))
}

/// All that may be known of a launch with buffers of its own.
fn all_facts(signature: &Signature, global_size: [u64; 3], local_size: [u32; 3]) -> Facts {
    let arguments = (0..).zip(&signature.parameters).filter_map(|(index, parameter)| match parameter.kind {
        ParameterKind::Global | ParameterKind::Constant => {
            Some((index, ArgumentFact::Buffer { aligned: true, disjoint: true }))
        }
        ParameterKind::Local { .. } => Some((index, ArgumentFact::Local(LOCAL_BYTES))),
        ParameterKind::Value => Some((index, ArgumentFact::Integer(NUMBER.into()))),
        _ => None,
    });
    let (local_size, global_size) = (Some(local_size), Some(global_size));
    Facts { local_size, global_size, zero_offset: true, arguments: arguments.collect(), ..Facts::default() }
}
