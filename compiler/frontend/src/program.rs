//! The first half of a build: from source and objects to a linked program.

use cruller_program::{Language, Portable, Signature, Source, Target};

use crate::llvm::{Context, Linkage, Module, Site};
use crate::prepare::float;
use crate::signature::signature;
use crate::{Error, Input, Options, Report, Result, blocks, calls, clang, data, doubts, spir, spirv};

/// Compiles source to an object.
pub fn compile(source: &Source, options: &Options, target: &Target, report: &mut Report) -> Result<Portable> {
    let context = Context::new();
    Ok(translate(&context, Input { source, options, target }, report)?.bitcode().into())
}

/// Compiles source to a program.
pub fn build(
    source: &Source,
    options: &Options,
    target: &Target,
    report: &mut Report,
) -> Result<cruller_program::Module> {
    let context = Context::new();
    let options = &Options { whole_program: true, ..options.clone() };
    finish(&translate(&context, Input { source, options, target }, report)?, target, report)
}

/// Links objects and libraries to a library.
pub fn archive(inputs: &[Portable], target: &Target) -> Result<Portable> {
    let context = Context::new();
    let merged = merge(&context, inputs, target)?.ok_or_else(nothing_to_link)?;
    Ok(merged.bitcode().into())
}

/// Links objects and libraries to a program.
pub fn link(inputs: &[Portable], target: &Target, report: &mut Report) -> Result<cruller_program::Module> {
    let context = Context::new();
    let (last, others) = inputs.split_last().ok_or_else(nothing_to_link)?;
    let merged = merge(&context, others, target)?;
    let merged = merged.unwrap_or_else(|| context.module(spir::triple(target), spir::layout(target)));
    // Nothing later can call the last input's functions, so those that are not called yet need not even be read.
    // One that is defined twice is still an error.
    let last = suited(context.read_lazily(&last.0), target)?;
    for function in last.functions().filter(|function| !function.is_declaration() && !function.is_kernel()) {
        if function.linkage() == Linkage::LLVMExternalLinkage && merged.function(function.name()).is_none() {
            function.set_linkage(Linkage::LLVMLinkOnceODRLinkage);
        }
    }
    merged.link(last).map_err(Error::program)?;
    finish(&merged.verified().map_err(Error::binary)?, target, report)
}

/// Makes an object from LLVM's text form.
pub fn assemble(text: &str, target: &Target) -> Result<Portable> {
    let context = Context::new();
    let module = context.module(spir::triple(target), spir::layout(target));
    context.read_text(text).and_then(|read| module.link(read)).map_err(Error::program)?;
    Ok(module.bitcode().into())
}

fn translate<'c>(context: &'c Context, input: Input, report: &mut Report) -> Result<Module<'c>> {
    let options = input.options;
    let module = match &input.source.language {
        Language::C => clang::compile(context, input, report)?,
        Language::SpirV(constants) => spirv::compile(context, input, constants)?,
    };
    blocks::lower(&module, options)?;
    let marks = [
        (options.relaxed_math, spir::RELAXED_MATH),
        (options.unoptimised, spir::UNOPTIMISED),
        (options.debug, spir::DEBUG),
    ];
    let numbers =
        [(spir::MAX_REGISTERS, options.assembler.max_registers), (spir::ASSEMBLER_LEVEL, options.assembler.level)];
    for function in module.functions().filter(|function| !function.is_declaration()) {
        for (_, mark) in marks.iter().filter(|(wanted, _)| *wanted) {
            function.mark(Site::Function, mark);
        }
        for (key, number) in numbers {
            number.inspect(|number| function.mark_with(Site::Function, key, &number.to_string()));
        }
        float::permit(function, options);
        // C leaves the body of an `inline` function to another file, but programs expect this one to serve.
        if function.linkage() == Linkage::LLVMAvailableExternallyLinkage {
            function.set_linkage(Linkage::LLVMWeakODRLinkage);
        }
    }
    Ok(module)
}

fn merge<'c>(context: &'c Context, inputs: &[Portable], target: &Target) -> Result<Option<Module<'c>>> {
    let mut modules = inputs.iter().map(|input| suited(context.read_bitcode(&input.0), target));
    let Some(merged) = modules.next().transpose()? else { return Ok(None) };
    for module in modules {
        merged.link(module?).map_err(Error::program)?;
    }
    Ok(Some(merged))
}

fn suited<'c>(read: std::result::Result<Module<'c>, String>, target: &Target) -> Result<Module<'c>> {
    let module = read.map_err(Error::binary)?;
    match module.layout().pointer_bits() {
        bits if bits == target.pointer_bits() => Ok(module),
        bits => Err(Error::binary(format!("it is for a device with {bits}-bit pointers"))),
    }
}

fn nothing_to_link() -> Error {
    Error::binary("there is nothing to link")
}

fn finish(module: &Module, target: &Target, report: &mut Report) -> Result<cruller_program::Module> {
    calls::check(module, target)?;
    let blocks = blocks::number(module, target)?;
    let kernels = module.functions().filter(|&function| function.is_kernel() && !blocks::is_block(function));
    let describe = |kernel| signature(kernel, module.layout());
    let kernels = kernels.map(describe).collect::<Result<Vec<_>>>()?;
    let blocks = blocks.into_iter().map(describe).collect::<Result<Vec<_>>>()?;
    kernels.iter().try_for_each(|kernel| check_sub_group_size(kernel, target))?;
    report.doubtful_kernels = doubts::doubtful_kernels(module, &[&kernels[..], &blocks].concat());
    let data = data::place(module)?;
    Ok(cruller_program::Module { portable: module.bitcode().into(), kernels, blocks, data })
}

fn check_sub_group_size(kernel: &Signature, target: &Target) -> Result<()> {
    let (name, sizes) = (&kernel.name, target.sub_group_sizes());
    match kernel.required_sub_group_size {
        Some(size) if !sizes.contains(&size) => {
            Err(Error::program(format!("kernel '{name}' requires sub-groups of {size}, and the device has {sizes:?}")))
        }
        _ => Ok(()),
    }
}
