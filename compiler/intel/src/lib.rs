//! The back end for Intel's Gen7 to Gen9 GPUs. `docs/gen-compiler.md` gives the reasons for its passes.
//!
//! `lower` rewrites the IR until Gen has each of its operations. Then `width` takes it, at each SIMD width worth
//! trying, through `select`, `optimise`, `schedule` and `allocate`. `listing` writes the best one out.

#![forbid(unsafe_code)]

mod allocate;
mod chip;
mod cost;
mod encode;
mod listing;
mod lower;
mod machine;
mod optimise;
mod overrides;
mod schedule;
mod select;
mod width;

use std::fmt;

use cruller_intel_isa::Listing;
use cruller_intel_isa::message::{Addressing, Surface};
use cruller_ir::{Function, Op, Space};
use cruller_program::{Chip, Effort, Facts, intel};
pub use listing::Sources;
pub use overrides::Overrides;

/// The most private memory that a work-item may have, in bytes. All threads' memory must fit one surface.
pub const MAX_PRIVATE_SIZE: u64 = 32 << 10;

/// How to compile a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    /// The chip.
    pub chip: Chip,
    /// What holds at each launch.
    pub facts: &'a Facts,
    /// How hard to try.
    pub effort: Effort,
    /// The size of a sub-group, if the kernel requires one.
    pub sub_group_size: Option<u32>,
    /// Asks for source positions in the listing, and gives the files that it may quote. The code is the same without.
    pub sources: Option<&'a Sources>,
    /// What is forced.
    pub overrides: Overrides,
}

/// A compiled kernel.
#[derive(Debug)]
pub struct Output {
    /// The code, and how to launch it.
    pub kernel: intel::Kernel,
    /// The same code as instructions.
    pub listing: Listing,
    /// The bytes of local memory that the kernel declares.
    pub local_size: u32,
    /// The bytes of private memory that a work-item declares or spills.
    pub private_size: u32,
}

/// The listing, with a comment on what the kernel needs of a thread.
impl fmt::Display for Output {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut text = Vec::new();
        self.listing.write(&mut text).map_err(|_| fmt::Error)?;
        let intel::Kernel { lanes, scratch_size, .. } = self.kernel;
        writeln!(out, "{}// SIMD{lanes}, {scratch_size} bytes spilled", String::from_utf8_lossy(&text))
    }
}

/// Why a kernel was not compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The kernel needs more of something than there is.
    #[error("the kernel is too large for this GPU: {0}")]
    Limit(String),
    /// The kernel needs what the hardware lacks.
    #[error("this GPU has no {0}")]
    Unsupported(&'static str),
    /// A fault of the compiler's own.
    #[error("{0}")]
    Internal(String),
}

/// Compiles one variant of a kernel. `show` is offered the IR after lowering.
pub fn compile(mut function: Function, settings: Settings, show: &mut dyn FnMut(&Function)) -> Result<Output, Error> {
    let private_size = function.layout(Space::Private).size;
    if private_size > MAX_PRIVATE_SIZE {
        return Err(Error::Limit(format!(
            "it has {private_size} bytes of private memory, and the limit is {MAX_PRIVATE_SIZE}"
        )));
    }
    if !matches!(settings.sub_group_size, None | Some(8 | 16 | 32)) {
        return Err(Error::Unsupported("sub-groups but of 8, 16 or 32 work-items"));
    }
    if function.body.any_inst(&function, &|data| data.op == Op::Assembly) {
        return Err(Error::Unsupported("inline assembly"));
    }
    let visible = width::sees_sub_groups(&function).then_some(intel::SUB_GROUP_SIZE);
    let fixed = settings.sub_group_size.or(visible).or(settings.overrides.lanes);

    let mut attempt = |function: &mut Function, allows_arrays: bool| {
        let declared = lower::lower(function, &settings, allows_arrays)?;
        show(function);
        Ok::<_, Error>(width::choose(function, &declared, &settings, fixed)?.map(|best| (declared, best)))
    };
    let may_have_arrays = private_size > 0 && settings.overrides.registers.is_none();
    let with_arrays = if may_have_arrays { attempt(&mut function.clone(), true)? } else { None };
    let (declared, best) = match with_arrays {
        Some(outcome) => outcome,
        None => attempt(&mut function, false)?.expect("with spills all fits"),
    };
    let program = &best.selected.program;
    let mut listing = listing::write(program, &function, settings.sources)?;
    listing::check(program, &listing)?;
    listing.compact();

    let mut addressings = program.insts.iter().filter_map(|inst| inst.send()?.request.addressing());
    let kernel = intel::Kernel {
        code: listing.assemble().map_err(|error| Error::Internal(error.to_string()))?,
        lanes: program.lanes,
        has_barrier: best.has_barrier(),
        stateless: addressings.any(|it| matches!(it, Addressing::A64(_) | Addressing::Offsets(Surface::STATELESS))),
        shared: best.payload.shared,
        per_thread: best.payload.per_thread,
        surfaces: best.selected.surfaces,
        samplers: best.selected.samplers,
        constants: declared.constants,
        scratch_size: best.scratch_size,
        private_size: best.private_size,
    };
    let private_size = declared.private_size as u32 + kernel.scratch_size / kernel.lanes;
    Ok(Output { kernel, listing, local_size: declared.local_size.try_into().unwrap_or(u32::MAX), private_size })
}
