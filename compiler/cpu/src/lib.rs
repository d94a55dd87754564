//! The CPU back end. Work-items run in SIMD lanes under masks, a tile of several vectors at a time.
//!
//! [`compile`] reads as the list of steps. `plan` chooses the tile, `passes` rewrite the IR for it, `entry` walks the
//! range and the regions between barriers, and `lanes` writes the LLVM IR that one tile runs.

#![forbid(unsafe_code)]

mod entry;
mod lanes;
mod machine;
mod passes;
mod plan;
mod regions;
mod variant;

use cruller_ir::{Function, Show, Space};
use cruller_llvm::inkwell::context::Context;
use cruller_program::{Effort, Facts, Simd, cpu};

use plan::Plan;
use variant::Variants;

/// The most private memory that a work-item may have, in bytes.
pub const MAX_PRIVATE_SIZE: u64 = 16 << 20;

/// How to compile a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    /// The instructions to use.
    pub simd: Simd,
    /// The lanes of a vector if the kernel uses sub-groups: a power of two up to 32.
    pub sub_group_size: u32,
    /// What holds at each launch.
    pub facts: &'a Facts,
    /// How hard to try.
    pub effort: Effort,
    /// A tile to use, as far as the kernel allows, in place of the cost model's.
    pub tile: Option<cpu::TileShape>,
}

/// A compiled kernel.
#[derive(Debug)]
pub struct Output {
    /// The code.
    pub kernel: cpu::Kernel,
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
    /// A fault of the compiler's own.
    #[error("{0}")]
    Internal(String),
}

/// Compiles one variant of a kernel. The stages are `tiled`, `lanes` and `asm`.
pub fn compile(mut function: Function, settings: Settings, show: Show) -> Result<Output, Error> {
    let [private_size, local_size] = [Space::Private, Space::Local].map(|space| function.layout(space).size);
    if private_size > MAX_PRIVATE_SIZE {
        return Err(Error::PrivateMemory(private_size));
    }

    passes::run(&mut function, passes::lower_image_queries);
    passes::run(&mut function, |function| passes::dissolve_small_groups(function, settings.facts));
    passes::run(&mut function, |function| cruller_ir::passes::narrow_addresses(function, settings.facts));
    let mut plan = Plan::arrange(&function, &settings);
    passes::run(&mut function, |function| passes::rearrange(function, &plan));
    let variants = Variants::new(function, &mut plan, settings.tile);
    show("tiled", &format_args!("; {plan}\n{:#}", variants.main.function));

    let local = variants.edge.as_ref().unwrap_or(&variants.main).function.layout(Space::Local);
    let context = Context::create();
    let (module, item_size) = entry::write(&context, &variants, &local, &plan);
    let object = machine::generate(&module, &plan, show).map_err(Error::Internal)?;
    let kernel = cpu::Kernel { object, unit: plan.unit, tile: plan.launch_tile(), item_size, rivals: plan.rivals };
    // Arrays that became private still count, so that each size of group meets the same limit.
    let local_size = local_size.max(local.size).try_into().unwrap_or(u32::MAX);
    Ok(Output { kernel, local_size, private_size: private_size as u32 })
}
