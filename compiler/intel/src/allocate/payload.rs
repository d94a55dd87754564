//! Lays out the inputs that a program still uses.

use std::cmp::Reverse;

use cranelift_entity::EntitySet;
use cruller_program::intel::{ThreadItem, Word};

use crate::machine::{Input, Program, ROW, Reg};

/// What the driver must put after the header.
#[derive(Default)]
pub struct Payload {
    /// What all threads get.
    pub shared: Vec<Word>,
    /// What each gets for itself.
    pub per_thread: Vec<ThreadItem>,
}

/// Fixes the place of each input.
pub fn lay_out(program: &mut Program) -> Payload {
    let mut used = EntitySet::<Reg>::new();
    used.extend(program.insts.iter().flat_map(|inst| inst.reads()).map(|(reg, _)| reg));
    let mut inputs: Vec<_> =
        program.regs.iter_mut().filter(|(reg, _)| used.contains(*reg)).map(|(_, data)| data).collect();
    inputs.retain(|data| data.input.is_some() && data.fixed.is_none());
    // Doubles come before dwords, and so are aligned.
    inputs.sort_by_key(|data| (matches!(data.input, Some(Input::Thread(_))), Reverse(data.bytes)));
    let (mut payload, mut next) = (Payload::default(), ROW);
    for data in inputs {
        match &data.input {
            Some(Input::Shared(words)) => payload.shared.extend(words),
            Some(Input::Thread(item)) => {
                payload.per_thread.push(*item);
                next = next.next_multiple_of(ROW);
            }
            _ => {}
        }
        data.fixed = Some(next);
        next += data.bytes;
    }
    payload
}
