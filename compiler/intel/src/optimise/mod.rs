//! The passes between selection and scheduling.

mod branches;
mod coalesce;
mod dead;
mod flags;
mod liveness;
mod split;

use crate::machine::Program;

/// Tidies what selection made, and leaves each instruction one that the hardware can run.
pub fn optimise(program: &mut Program) {
    dead::remove(program);
    if !cruller_ir::passes::Optional::Coalesce.is_off() {
        coalesce::into_payloads(program);
        coalesce::merges(program);
    }
    branches::simplify(program);
    dead::remove(program);
    flags::assign(program);
    split::split(program);
}
