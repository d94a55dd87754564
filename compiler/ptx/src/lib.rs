//! The NVIDIA back end. A work-group is a CUDA block, a sub-group is a warp, and the product is PTX.
//!
//! [`compile`] reads as the list of steps. `rivals` lists the ways to run a kernel: [`regroup`] gives blocks another
//! shape, `fuse` lets a thread run several work-items, and `passes` make accesses wide and few. `emit` writes
//! LLVM IR, and `machine` hands it to LLVM's NVPTX back end.

#![forbid(unsafe_code)]

mod emit;
mod fuse;
mod machine;
mod passes;
pub mod regroup;
mod rivals;
mod traffic;

use cruller_ir::passes::{Optional, lower_image_queries, narrow_addresses, run};
use cruller_ir::{Function, Show, Space};
use cruller_llvm::inkwell::context::Context;
use cruller_program::{Effort, Facts, Sm, nvidia};
pub use fuse::{Fusion, Fusions};
pub use rivals::Rival;

/// The most private memory that CUDA gives a thread, in bytes.
pub const MAX_PRIVATE_SIZE: u64 = 512 << 10;

/// The most bytes of arguments: CUDA's limit on parameters, less our own.
pub const MAX_ARGUMENTS_SIZE: u32 = 4096 - size_of::<nvidia::Launch>() as u32;

/// How to compile a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    /// The instructions to use.
    pub sm: Sm,
    /// What holds at each launch.
    pub facts: &'a Facts,
    /// How hard to try.
    pub effort: Effort,
    /// The size of the argument block.
    pub arguments_size: u32,
    /// The value of `reqd_work_group_size`.
    pub required_local_size: Option<[u32; 3]>,
    /// What the program's options ask of the assembler.
    pub assembler: nvidia::AssemblerOptions,
}

impl Settings<'_> {
    fn local_size(&self) -> Option<[u32; 3]> {
        self.facts.local_size.or(self.required_local_size)
    }
}

/// A compiled kernel.
#[derive(Debug)]
pub struct Output {
    /// The code.
    pub kernel: nvidia::Kernel,
    /// The bytes of local memory that the kernel declares.
    pub local_size: u32,
    /// The bytes of private memory that a work-item declares.
    pub private_size: u32,
}

/// Why a kernel was not compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The kernel's private arrays are too large.
    #[error("the kernel needs {0} bytes of private memory, and the limit is {MAX_PRIVATE_SIZE}")]
    PrivateMemory(u64),
    /// The kernel's arguments are too large.
    #[error("the kernel has {0} bytes of arguments, and the limit is {MAX_ARGUMENTS_SIZE}")]
    Arguments(u32),
    /// An operand of inline PTX does not suit its constraint.
    #[error("inline PTX cannot have the constraint '{0}' for this operand")]
    Constraint(String),
    /// A fault of the compiler's own.
    #[error("{0}")]
    Internal(String),
}

/// Compiles one variant of a kernel. The stages are `fused`, `nvvm` and `asm`.
pub fn compile(mut function: Function, settings: &Settings, show: Show) -> Result<Output, Error> {
    let private_size = function.layout(Space::Private).size;
    if private_size > MAX_PRIVATE_SIZE {
        return Err(Error::PrivateMemory(private_size));
    }
    if settings.arguments_size > MAX_ARGUMENTS_SIZE {
        return Err(Error::Arguments(settings.arguments_size));
    }
    emit::check_constraints(&function)?;
    let local_size = function.layout(Space::Local).size as u32;
    let symbol = symbol(&function.name);

    prepare(&mut function, settings.facts);
    let plain = Rival::plain(function.clone(), settings.facts, settings.effort);
    let write = |mut rival: Rival, show: Show| {
        run(&mut rival.function, passes::use_float_atomics);
        let (context, settings) = (Context::create(), &Settings { facts: &rival.facts, ..*settings });
        let (module, shared_size) = emit::write(&context, &rival.function, &symbol, local_size, settings);
        let ptx = machine::generate(&module, settings, show).map_err(Error::Internal)?;
        let entry = nvidia::Entry { ptx, range: rival.range, groups: rival.fusion.groups, shared_size };
        Ok((rival, entry))
    };
    let others = match settings.effort {
        Effort::Full if !Optional::Fuse.is_off() => plain.with_others(&function, &|rival| write(rival, &mut |_, _| {})),
        _ => Vec::new(),
    };
    let plain = write(plain, show);
    let mut shown = |written: Result<(Rival, nvidia::Entry), Error>| {
        let (rival, entry) = written?;
        show("fused", &format_args!("; {rival}\n{:#}", rival.function));
        show("asm", &format_args!("// {rival}\n{}", entry.ptx));
        Ok(entry)
    };
    let (plain, others) = (shown(plain)?, others.into_iter().map(shown).collect::<Result<_, _>>()?);
    let kernel = nvidia::Kernel { symbol, plain, others, level: settings.assembler.level };
    Ok(Output { kernel, local_size, private_size: private_size as u32 })
}

/// The passes that all rivals share.
pub fn prepare(function: &mut Function, facts: &Facts) {
    run(function, lower_image_queries);
    run(function, |function| passes::declare_local_arguments(function, facts));
    run(function, |function| passes::mark_read_only(function, facts));
    run(function, |function| narrow_addresses(function, facts));
}

/// A name that PTX accepts and does not reserve, and that a profiler's user knows the kernel by.
fn symbol(name: &str) -> String {
    "cl_".chars().chain(name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' })).collect()
}
