//! From the IR to machine code, by the back end of the target.

use cruller_frontend::Kernel;
use cruller_program::{Code, Failure, Machine, Simd, Target, cpu};

use crate::{Dump, Error, Result, Variant};

/// Shows the stage `asm`.
pub fn compile(kernel: Kernel, variant: Variant, dump: &mut Dump) -> Result<Code> {
    match variant.target {
        Target::Cpu(simd) => for_cpu(kernel, *simd, variant, dump),
        Target::Gen(_) => Err(Error::new(Failure::Program, "there is no back end for Gen")),
    }
}

fn for_cpu(kernel: Kernel, simd: Simd, variant: Variant, dump: &mut Dump) -> Result<Code> {
    let settings = cruller_cpu::Settings { simd, facts: variant.facts, effort: variant.effort, tiling: None };
    let output = cruller_cpu::compile(kernel.function, settings, &mut |stage, product| dump.show(stage, product));
    let output = output.map_err(|error| match error {
        cruller_cpu::Error::PrivateMemory(_) => Error::new(Failure::Program, error.to_string()),
        cruller_cpu::Error::Internal(_) => Error::new(Failure::Internal, error.to_string()),
    })?;
    Ok(Code {
        machine: Machine::Cpu(output.kernel),
        local_size: output.local_size,
        private_size: output.private_size,
        max_group_size: cpu::MAX_GROUP_SIZE,
        sub_group_size: simd.lanes(),
        shaping_arguments: kernel.shaping_arguments,
        print: kernel.print,
    })
}
