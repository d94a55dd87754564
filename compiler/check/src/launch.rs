//! The words that a checked launch adds to the argument block.

use std::mem::offset_of;

use cruller_ir::{Function, Leaf, Type, Value};
use cruller_program::check::{self, Bounds, Header};
use cruller_program::{Facts, Signature};

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub signature: &'a Signature,
    pub facts: &'a Facts,
}

impl Launch<'_> {
    /// The word at this offset from the [`Header`]. Each passes for a parameter of its own.
    pub fn word(self, function: &mut Function, ty: Type, offset: usize) -> Value {
        let index = (self.signature.parameters.len() + offset) as u32;
        function.leaf(ty, Leaf::Argument { index, offset: check::start(self.signature) + offset as u32 })
    }

    /// The fields of the [`Bounds`] of a parameter, or else of the program's variables.
    pub fn bounds(self, function: &mut Function, parameter: Option<u32>) -> [Value; 3] {
        let start = size_of::<Header>() + size_of::<Bounds>() * parameter.map_or(0, |index| index as usize + 1);
        let fields = [offset_of!(Bounds, offset), offset_of!(Bounds, readable), offset_of!(Bounds, writable)];
        let [offset, readable, writable] = fields.map(|field| self.word(function, Type::I64, start + field));
        [if self.facts.huge { offset } else { function.constant(Type::I64, 0) }, readable, writable]
    }
}
