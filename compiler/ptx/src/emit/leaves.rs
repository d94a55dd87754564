//! The values that come from outside the body: arguments, ids and the addresses of slots.

use std::mem::offset_of;

use cruller_export::{LLVMOpcode, Val};
use cruller_ir::{Dim, InstData, Leaf, Op, Space, System, Type};
use cruller_program::nvidia::{Launch, SharedSize, WARP_SIZE};

use super::{Emitter, PARAMETER_ALIGNMENT, SHARED};

/// The alignment of a block's shared memory: that of `double16`.
pub const SHARED_ALIGNMENT: u32 = 128;

/// The indices of the entry point's parameters.
const LAUNCH: u32 = 0;
const ARGUMENTS: u32 = 1;

impl Emitter<'_> {
    /// Defines each leaf, and lays shared memory out. The offsets of local arguments start at `declared`.
    pub(super) fn leaves(&mut self, declared: u32) -> SharedSize {
        let (writer, function) = (self.writer, self.function);
        let (layout, guard) = (function.layout(Space::Local), self.null_guard());
        let end = guard + layout.size as u32;
        let shift = end.saturating_sub(declared).next_multiple_of(SHARED_ALIGNMENT);
        let shared = writer.external(c"shared_memory", SHARED, SHARED_ALIGNMENT);
        let mut size = SharedSize::Exactly(end);
        for (value, leaf) in function.used_leaves() {
            let ty = function.ty(value);
            self.values[value] = Some(match leaf {
                Leaf::Constant(bits) => writer.constant(self.ty(ty), bits),
                // NVIDIA's assembler takes a register that one path sets for set on all, and then drops a later
                // computation of the same value on the other path.
                Leaf::Undefined => writer.constant(self.ty(ty), 0),
                Leaf::Argument { offset, .. } if ty == Type::Ptr(Space::Local) => {
                    size = SharedSize::Extra(shift);
                    writer.offset(
                        writer.displace(shared, shift.into()),
                        self.field(ARGUMENTS, offset as usize, Type::I64),
                    )
                }
                Leaf::Argument { offset, .. } => self.field(ARGUMENTS, offset as usize, ty),
                Leaf::System(System::ProgramData) => self.field(LAUNCH, offset_of!(Launch, program_data), ty),
                Leaf::System(System::PrintBuffer) => self.field(LAUNCH, offset_of!(Launch, print_buffer), ty),
                Leaf::System(which) => {
                    let wide = if ty == Type::I64 { ty } else { Type::I32 };
                    writer.resize(self.system(which, wide), function.bits(value), false)
                }
                Leaf::Slot(slot) => match &function.slots[slot] {
                    data if data.space == Space::Local => {
                        writer.displace(shared, i64::from(guard) + layout.offsets[slot] as i64)
                    }
                    data if data.space == Space::Private => {
                        writer.change_space(writer.frame(data.size, data.align), self.ty(ty))
                    }
                    data => writer.change_space(writer.data(&data.bytes, data.align), self.ty(ty)),
                },
            });
        }
        size
    }

    /// The bytes to leave unused, if the kernel could otherwise take the start of shared memory for a null pointer.
    fn null_guard(&self) -> u32 {
        let looks_at_address = |data: &InstData| {
            matches!(data.op, Op::SpaceCast | Op::Bitcast)
                && self.function.ty(data.operands[0]) == Type::Ptr(Space::Local)
        };
        if self.function.body.any_inst(self.function, &looks_at_address) { SHARED_ALIGNMENT } else { 0 }
    }

    fn field(&self, parameter: u32, offset: usize, ty: Type) -> Val {
        let address = self.writer.displace(self.writer.parameter(parameter), offset as i64);
        self.writer.load_aligned(
            self.ty(ty),
            address,
            1 << (offset as u32 | PARAMETER_ALIGNMENT).trailing_zeros(),
            false,
        )
    }

    /// An integer that the launch tells, as an `I32` or an `I64`.
    fn system(&self, which: System, ty: Type) -> Val {
        let writer = self.writer;
        let get = |which: System| self.system(which, ty);
        let widen = |value: Val| writer.resize(value, ty.bits(0), false);
        let register = |name: &str| widen(self.nvvm(&format!("read.ptx.sreg.{name}"), &[]));
        let constant = |number: u32| writer.constant(self.ty(ty), number.into());
        let long = |array: usize, dim: Dim| self.field(LAUNCH, array + dim.index() * size_of::<u64>(), ty);
        let short = |array: usize, index: usize| widen(self.field(LAUNCH, array + index * size_of::<u32>(), Type::I32));
        let known_size = |dim: Dim| self.settings.local_size().map(|size| size[dim.index()]);
        match which {
            System::LocalId(dim) if known_size(dim) == Some(1) => constant(0),
            System::LocalId(dim) => register(&format!("tid.{dim}")),
            System::LocalSize(dim) => register(&format!("ntid.{dim}")),
            System::EnqueuedLocalSize(dim) => {
                known_size(dim).map_or_else(|| short(offset_of!(Launch, local_size), dim.index()), constant)
            }
            System::GroupId(dim) => {
                writer.add(register(&format!("ctaid.{dim}")), long(offset_of!(Launch, first_block), dim))
            }
            System::GlobalId(dim) => {
                let start = writer.mul(get(System::GroupId(dim)), get(System::EnqueuedLocalSize(dim)));
                writer.add(writer.add(start, get(System::LocalId(dim))), get(System::GlobalOffset(dim)))
            }
            System::GlobalOffset(_) if self.settings.facts.zero_offset => constant(0),
            System::GlobalOffset(dim) => long(offset_of!(Launch, global_offset), dim),
            System::GlobalSize(dim) => long(offset_of!(Launch, global_size), dim),
            System::GroupCount(dim) => long(offset_of!(Launch, group_count), dim),
            System::Dimensions => short(offset_of!(Launch, dimensions), 0),
            System::SubGroupSize => constant(WARP_SIZE),
            System::Lane => register("laneid"),
            System::SubGroupId => {
                let linear = Dim::ALL.into_iter().rfold(constant(0), |outer, dim| {
                    writer.add(get(System::LocalId(dim)), writer.mul(outer, get(System::LocalSize(dim))))
                });
                writer.binary(LLVMOpcode::LLVMUDiv, linear, constant(WARP_SIZE))
            }
            System::ProgramData | System::PrintBuffer | System::Scratch => unreachable!("{which:?} is no integer"),
        }
    }
}
