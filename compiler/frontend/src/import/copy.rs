//! `memcpy`, `memmove` and `memset`, as words where their alignment allows.

use cruller_ir as ir;
use cruller_ir::{Flags, Op, Type};

use super::memory::alignment_at;
use super::{Importer, Outcome, Parts};
use crate::llvm::Value;

/// The most units in one access.
const BURST: u64 = 4;

/// The most units that are moved without a loop.
const MAX_UNROLLED: u64 = 32;

/// One side of a transfer.
#[derive(Clone, Copy)]
struct Place {
    pointer: ir::Value,
    align: u32,
}

#[derive(Clone, Copy)]
enum Source {
    Memory(Place),
    /// One unit, repeated.
    Pattern(ir::Value),
}

#[derive(Clone, Copy)]
struct Transfer {
    target: Place,
    source: Source,
    /// The bytes in each element of an access.
    unit: u32,
    flags: Flags,
}

impl Importer<'_> {
    /// The three intrinsics take a target, a source or a byte, a length, and whether they are volatile.
    pub(super) fn transfer(&mut self, call: Value, may_overlap: bool) -> Outcome {
        let target = Place { pointer: self.scalar(call, 0)?, align: call.argument_alignment(0) };
        self.check_writable(target.pointer)?;
        let (second, length) = (self.scalar(call, 1)?, self.scalar(call, 2)?);
        let known = self.builder.as_constant(length);
        let mut unit = alignment_at(target.align.min(4), known.unwrap_or(1));
        let source = if self.builder.ty(second) == Type::I8 {
            let wide = self.builder.resize(second, unit_type(unit), false);
            Source::Pattern(self.builder.with_constant(Op::Mul, wide, 0x0101_0101))
        } else {
            unit = unit.min(call.argument_alignment(1));
            Source::Memory(Place { pointer: second, align: call.argument_alignment(1) })
        };
        let flags = if call.operand(3).is_zero() { Flags::empty() } else { Flags::VOLATILE };
        let transfer = Transfer { target, source, unit, flags };
        let (unit, ty) = (u64::from(unit), self.builder.ty(length));
        match known {
            _ if may_overlap => self.overlapping(transfer, second, length),
            Some(length) => {
                let burst = BURST * unit;
                let looped = if length > MAX_UNROLLED * unit { length - length % burst } else { 0 };
                if looped > 0 {
                    let end = self.builder.constant(ty, looped);
                    self.count_up(end, burst, |this, offset| this.burst(transfer, offset, burst, BURST));
                }
                for start in (looped..length).step_by(burst as usize) {
                    let offset = self.builder.constant(ty, start);
                    self.burst(transfer, offset, start, BURST.min((length - start) / unit));
                }
            }
            None => self.count_up(length, unit, |this, offset| this.burst(transfer, offset, unit, 1)),
        }
        Ok(Parts::new())
    }

    /// Runs backwards if the target lies after the source.
    fn overlapping(&mut self, transfer: Transfer, source: ir::Value, length: ir::Value) {
        let unit = u64::from(transfer.unit);
        let addresses =
            [source, transfer.target.pointer].map(|pointer| super::bits::to_integer(&mut self.builder, pointer));
        let backwards = self.builder.pure(Op::Ult, &addresses);
        let last = self.builder.with_constant(Op::Sub, length, unit);
        self.count_up(length, unit, |this, offset| {
            let mirrored = this.builder.pure(Op::Sub, &[last, offset]);
            let offset = this.builder.pure(Op::Select, &[backwards, mirrored, offset]);
            this.burst(transfer, offset, unit, 1);
        });
    }

    /// Moves `count` units at an offset that is a multiple of `multiple`.
    fn burst(&mut self, transfer: Transfer, offset: ir::Value, multiple: u64, count: u64) {
        let elements = match transfer.source {
            Source::Pattern(value) => std::iter::repeat_n(value, count as usize).collect(),
            Source::Memory(place) => {
                let address = self.builder.pure(Op::PtrAdd, &[place.pointer, offset]);
                let align = alignment_at(place.align, multiple);
                let load = self.builder.load(address, unit_type(transfer.unit), count as usize, align);
                self.builder[load].flags = transfer.flags;
                self.builder[load].results.clone()
            }
        };
        let address = self.builder.pure(Op::PtrAdd, &[transfer.target.pointer, offset]);
        let store = self.builder.store(address, &elements, alignment_at(transfer.target.align, multiple));
        self.builder[store].flags = transfer.flags;
    }
}

fn unit_type(bytes: u32) -> Type {
    Type::int(bytes * 8).expect("a unit is 1, 2 or 4 bytes")
}
