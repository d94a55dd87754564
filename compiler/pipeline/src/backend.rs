//! From the IR to machine code, by the back end of the target.

use cruller_frontend::Kernel;
use cruller_program::{Code, Failure, Target};

use crate::{Dump, Error, Result, Variant};

/// Shows the stage `asm`.
pub fn compile(_kernel: Kernel, variant: Variant, _dump: &mut Dump) -> Result<Code> {
    match variant.target {
        Target::Cpu(_) => Err(Error::new(Failure::Program, "there is no back end for the CPU")),
        Target::Gen(_) => Err(Error::new(Failure::Program, "there is no back end for Gen")),
    }
}
