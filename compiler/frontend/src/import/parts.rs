//! How each of LLVM's types is split into the IR's scalars.
//!
//! Vectors, arrays and structures are their members in order. An integer of an odd width up to 64 lies in the next
//! wider type, and the bits above it are always zero. A wider one is a row of 32-bit limbs, the lowest first.

use cruller_ir as ir;
use cruller_ir::Space;
use smallvec::SmallVec;

use super::{Outcome, Refusal};
use crate::llvm::{AddressSpace, Layout, Type, TypeKind};

/// The width of a limb.
pub const LIMB: u32 = 32;

/// The most parts of one value. LLVM keeps larger aggregates in memory.
const MAX_PARTS: u64 = 1 << 16;

/// The type of one part, and how many of its bits count.
#[derive(Clone, Copy, PartialEq)]
pub struct Part {
    pub ty: ir::Type,
    pub bits: u32,
}

impl Part {
    /// An integer of at most 64 bits.
    pub fn int(bits: u32) -> Self {
        let width = if bits == 1 { 1 } else { bits.next_power_of_two().max(8) };
        Self { ty: ir::Type::int(width).expect("at most 64 bits"), bits }
    }

    /// Whether it can be in memory as it is.
    pub fn is_plain(self) -> bool {
        self.ty != ir::Type::Bool && self.ty.bits(self.bits) == self.bits
    }
}

pub fn space(space: AddressSpace) -> Space {
    match space {
        AddressSpace::Private => Space::Private,
        AddressSpace::Global => Space::Global,
        AddressSpace::Constant => Space::Constant,
        AddressSpace::Local => Space::Local,
        AddressSpace::Generic => Space::Generic,
    }
}

/// The parts of a value of this type.
pub fn parts(ty: Type, layout: Layout) -> Outcome<SmallVec<Part, 4>> {
    let whole = |ty: ir::Type| Ok(SmallVec::from([Part { ty, bits: ty.bits(layout.pointer_bits()) }]));
    match ty.kind() {
        TypeKind::LLVMVoidTypeKind => Ok(SmallVec::new()),
        TypeKind::LLVMHalfTypeKind => whole(ir::Type::F16),
        TypeKind::LLVMFloatTypeKind => whole(ir::Type::F32),
        TypeKind::LLVMDoubleTypeKind => whole(ir::Type::F64),
        TypeKind::LLVMPointerTypeKind => whole(ir::Type::Ptr(space(ty.space().ok_or(Refusal::Unsupported)?))),
        TypeKind::LLVMTargetExtTypeKind if ty.target_name() == Some("spirv.Sampler") => whole(ir::Type::I32),
        TypeKind::LLVMTargetExtTypeKind => whole(ir::Type::Ptr(Space::Global)),
        TypeKind::LLVMIntegerTypeKind => Ok(match ty.int_bits() {
            bits @ ..=64 => SmallVec::from([Part::int(bits)]),
            bits => {
                let limb = |start: u32| Part { ty: ir::Type::I32, bits: LIMB.min(bits - start) };
                (0..bits).step_by(LIMB as usize).map(limb).collect()
            }
        }),
        _ if ty.has_members() && layout.size(ty) <= MAX_PARTS => {
            let mut all = SmallVec::new();
            for index in 0..ty.member_count() {
                all.extend(parts(ty.member(index), layout)?);
            }
            Ok(all)
        }
        _ => Err(Refusal::Unsupported),
    }
}
