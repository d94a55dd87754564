//! From the IR to machine code, by the back end of the target.

use cruller_frontend::Kernel;
use cruller_intel_compiler as intel;
use cruller_program::{Chip, Code, Effort, Facts, Failure, Machine, Simd, Sm, Target, cpu, nvidia};

use crate::{Dump, Error, Result, Variant};

/// Shows the stages after `ir`.
pub fn compile(kernel: Kernel, variant: Variant, dump: &mut Dump) -> Result<Code> {
    match variant.target {
        Target::Nvidia(sm) => for_nvidia(kernel, *sm, variant, dump),
        Target::Cpu(simd) => for_cpu(kernel, *simd, variant, dump),
        Target::Gen(chip) => for_gen(kernel, *chip, variant, dump),
    }
}

fn for_cpu(mut kernel: Kernel, simd: Simd, variant: Variant, dump: &mut Dump) -> Result<Code> {
    let checks = variant.facts.checked.then(|| {
        let table = cruller_check::instrument(&mut kernel.function, &kernel.signature, variant.facts);
        dump.show("checked", &kernel.function);
        table
    });
    let (effort, tile) = match variant.effort {
        Effort::Rival(tile) => (Effort::Full, Some(tile)),
        effort => (effort, None),
    };
    let is_whole = |size: &[u32; 3]| !size.contains(&0) && (kernel.signature.uniform_groups || *size == [1; 3]);
    let local_size = variant.facts.local_size.or(kernel.signature.required_local_size.filter(is_whole));
    let sub_group_size = kernel.signature.required_sub_group_size.unwrap_or(simd.lanes());
    let settings = cruller_cpu::Settings {
        simd,
        sub_group_size,
        facts: &Facts { local_size, ..variant.facts.clone() },
        effort,
        tile,
    };
    let output = cruller_cpu::compile(kernel.function, settings, &mut |stage, product| dump.show(stage, product));
    let output = output.map_err(|error| match error {
        cruller_cpu::Error::PrivateMemory(_) => Error::new(Failure::Program, error.to_string()),
        cruller_cpu::Error::Internal(_) => Error::new(Failure::Internal, error.to_string()),
    })?;
    Ok(Code {
        machine: Machine::Cpu(output.kernel),
        checks,
        local_size: output.local_size,
        private_size: output.private_size,
        max_group_size: cpu::MAX_GROUP_SIZE,
        sub_group_size,
        shaping_arguments: kernel.shaping_arguments,
        print: kernel.print,
    })
}

fn for_gen(kernel: Kernel, chip: Chip, variant: Variant, dump: &mut Dump) -> Result<Code> {
    let sources = dump.wants("asm").then(|| dump.sources.clone());
    let settings = intel::Settings {
        chip,
        facts: variant.facts,
        effort: variant.effort,
        sub_group_size: kernel.signature.required_sub_group_size,
        sources: sources.as_ref(),
        overrides: intel::Overrides::from_environment().map_err(|message| Error::new(Failure::Options, message))?,
    };
    let output = intel::compile(kernel.function, settings, &mut |function| dump.show("lowered", function));
    let output = output.map_err(|error| match error {
        intel::Error::Internal(_) => Error::new(Failure::Internal, error.to_string()),
        _ => Error::new(Failure::Program, error.to_string()),
    })?;
    dump.show("asm", &output);
    Ok(Code {
        machine: Machine::Gen(output.kernel),
        checks: None,
        local_size: output.local_size,
        private_size: output.private_size,
        max_group_size: variant.target.max_group_size(),
        sub_group_size: settings.sub_group_size.unwrap_or(variant.target.sub_group_size()),
        shaping_arguments: kernel.shaping_arguments,
        print: kernel.print,
    })
}

fn for_nvidia(kernel: Kernel, sm: Sm, variant: Variant, dump: &mut Dump) -> Result<Code> {
    let required_local_size = kernel.signature.required_local_size;
    let (facts, effort, arguments_size) = (variant.facts, variant.effort, kernel.signature.arguments_size);
    let settings =
        cruller_ptx::Settings { sm, facts, effort, arguments_size, required_local_size, assembler: kernel.assembler };
    let output = cruller_ptx::compile(kernel.function, &settings, &mut |stage, product| dump.show(stage, product));
    let output = output.map_err(|error| match error {
        cruller_ptx::Error::Internal(_) => Error::new(Failure::Internal, error.to_string()),
        _ => Error::new(Failure::Program, error.to_string()),
    })?;
    Ok(Code {
        machine: Machine::Nvidia(output.kernel),
        checks: None,
        local_size: output.local_size,
        private_size: output.private_size,
        max_group_size: nvidia::MAX_GROUP_SIZE,
        sub_group_size: nvidia::WARP_SIZE,
        shaping_arguments: kernel.shaping_arguments,
        print: kernel.print,
    })
}
