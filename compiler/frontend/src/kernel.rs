//! The second half of a build, up to the back end: from a linked program to one variant of one kernel in the IR.

use cruller_ir::{Function, Show};
use cruller_program::nvidia::AssemblerOptions;
use cruller_program::{Effort, Facts, Portable, Signature, Target, printf};

use crate::llvm::{Context, Site, TypeKind};
use crate::prepare::{division, facts, float, indices, library, passes, pins, undefined, unspecified};
use crate::signature::signature;
use crate::{Error, Result, import, spir};

/// Which code is wanted.
#[derive(Clone, Copy)]
pub struct Variant<'a> {
    /// The kernel's name.
    pub kernel: &'a str,
    /// The machine.
    pub target: &'a Target,
    /// What holds at each launch.
    pub facts: &'a Facts,
    /// How hard to try.
    pub effort: Effort,
}

/// A kernel that is ready for a back end.
pub struct Kernel {
    /// Its code.
    pub function: Function,
    /// Its parameters and attributes.
    pub signature: Signature,
    /// The integer arguments that may become facts.
    pub shaping_arguments: Vec<u32>,
    /// Its calls of `printf`.
    pub print: printf::Table,
    /// What its options ask of NVIDIA's assembler.
    pub assembler: AssemblerOptions,
}

/// Lowers one kernel of a program. The stages are `program`, `linked`, `inlined`, `llvm` and `ir`.
pub fn lower(program: &Portable, variant: Variant, observer: Show) -> Result<Kernel> {
    let Variant { kernel: name, target, effort, .. } = variant;
    let context = Context::new();
    let module = context.module(spir::triple(target), spir::layout(target));
    module.declare(name, context.void().function(&[]));
    module.link_needed(&program.0).map_err(Error::binary)?;
    let kernel = module.function(name).filter(|function| function.is_kernel());
    let kernel = kernel.ok_or_else(|| Error::program(format!("the program has no kernel '{name}'")))?;
    let signature = signature(kernel, module.layout())?;
    let number = |key| str::from_utf8(kernel.text_attribute(Site::Function, key)?).ok()?.parse().ok();
    let assembler =
        AssemblerOptions { max_registers: number(spir::MAX_REGISTERS), level: number(spir::ASSEMBLER_LEVEL) };

    observer("program", &module);
    if variant.facts.checked {
        pins::place(&module);
    }

    // These steps are the same for every variant. They make each choice that changes the bits of a result.
    undefined::replace_poison(&module);
    float::expose_square_roots(&module);
    library::link(&module, kernel, variant)?;
    observer("linked", &module);
    division::guard(&module);
    indices::allow_wrapping(&module);
    unspecified::saturate_casts(&module);
    float::flag_tolerances(&module);
    passes::inline(&module, kernel)?;
    undefined::settle_branches(&module, kernel);
    float::pin(&module, kernel, target);
    unspecified::hide(&module);
    observer("inlined", &module);

    facts::apply(&module, kernel, &signature, variant);
    passes::optimise(&module, kernel, target, effort);
    if variant.facts.checked {
        pins::release(&module);
    }
    observer("llvm", &module);

    let (function, print) = import::import(&module, kernel, &signature)?;
    observer("ir", &function);
    let mut shaping_arguments = cruller_ir::passes::shaping_arguments(&function);
    shaping_arguments.retain(|&index| kernel.parameter(index).ty().kind() == TypeKind::LLVMIntegerTypeKind);
    Ok(Kernel { function, signature, shaping_arguments, print, assembler })
}
