//! The operations, each declared once with its name, types, effect and meaning.

use strum::{Display, EnumIter, EnumString};

/// What an operand or a result may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Exactly `Bool`.
    Bool,
    /// Exactly `I32`.
    I32,
    /// Exactly `F32`.
    F32,
    /// An integer.
    Int,
    /// An integer or `Bool`.
    Bits,
    /// A floating-point number.
    Float,
    /// A pointer.
    Ptr,
    /// Anything but `Bool`.
    Data,
    /// Anything.
    Any,
    /// The type of the operand or result before it.
    Same,
    /// The type of the first operand.
    First,
    /// Any number more of the type before it, up to [`MAX_ELEMENTS`] in all.
    More,
    /// Any number of values of any types.
    Rest,
}

/// The most elements that one load or store moves.
pub const MAX_ELEMENTS: usize = 16;

/// The most bytes that may be moved into or out of a [`Flags::SMALL`] offset as a constant.
pub const MAX_DISPLACEMENT: u64 = ((1 << 31) - cruller_program::SMALL_LIMIT) / 2;

/// What an operation does besides giving results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing. It never faults, whatever its operands.
    Pure,
    /// It reads memory.
    Read,
    /// It writes memory, and may read it.
    Write,
    /// Its result depends on which lanes of the sub-group execute it together.
    Lanes,
    /// It waits for other work-items or orders memory.
    Sync,
}

macro_rules! operations {
    ($($effect:ident { $($(#[$doc:meta])+ $op:ident($($operand:ident),*) -> ($($result:ident),*);)+ })+) => {
        /// An operation. Integer arithmetic wraps. Floating-point arithmetic rounds to nearest, ties to even.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, EnumString)]
        #[strum(serialize_all = "snake_case")]
        pub enum Op { $($($(#[$doc])+ $op,)+)+ }

        impl Op {
            /// What the operation does besides giving results.
            pub fn effect(self) -> Effect {
                match self { $($(Self::$op)|+ => Effect::$effect,)+ }
            }

            /// The classes of its operands, and of its results.
            pub fn signature(self) -> (&'static [Class], &'static [Class]) {
                match self { $($(Self::$op => (&[$(Class::$operand),*], &[$(Class::$result),*]),)+)+ }
            }
        }
    };
}

operations! {
    Pure {
        /// `a + b`.
        Add(Int, Same) -> (Same);
        /// `a - b`.
        Sub(Int, Same) -> (Same);
        /// `a * b`.
        Mul(Int, Same) -> (Same);
        /// The high half of the signed product.
        SmulHi(Int, Same) -> (Same);
        /// The high half of the unsigned product.
        UmulHi(Int, Same) -> (Same);
        /// The signed quotient. Like each division, it gives an unspecified value for a zero divisor or an overflow.
        Sdiv(Int, Same) -> (Same);
        /// The unsigned quotient.
        Udiv(Int, Same) -> (Same);
        /// The signed remainder.
        Srem(Int, Same) -> (Same);
        /// The unsigned remainder.
        Urem(Int, Same) -> (Same);
        /// The signed minimum.
        Smin(Int, Same) -> (Same);
        /// The signed maximum.
        Smax(Int, Same) -> (Same);
        /// The unsigned minimum.
        Umin(Int, Same) -> (Same);
        /// The unsigned maximum.
        Umax(Int, Same) -> (Same);
        /// The signed sum, saturated.
        SaddSat(Int, Same) -> (Same);
        /// The unsigned sum, saturated.
        UaddSat(Int, Same) -> (Same);
        /// The signed difference, saturated.
        SsubSat(Int, Same) -> (Same);
        /// The unsigned difference, saturated.
        UsubSat(Int, Same) -> (Same);
        /// The magnitude of a signed number. The least number is its own.
        Abs(Int) -> (Same);
        /// `a & b`.
        And(Bits, Same) -> (Same);
        /// `a | b`.
        Or(Bits, Same) -> (Same);
        /// `a ^ b`. With all ones it is the complement.
        Xor(Bits, Same) -> (Same);
        /// `a << b`. Each shift takes its amount modulo the width.
        Shl(Int, Same) -> (Same);
        /// `a >> b`, shifting zeros in.
        Lshr(Int, Same) -> (Same);
        /// `a >> b`, shifting the sign in.
        Ashr(Int, Same) -> (Same);
        /// The high half of `a:b << c`. With `a` for `b` it rotates left.
        FunnelShl(Int, Same, Same) -> (Same);
        /// The low half of `a:b >> c`.
        FunnelShr(Int, Same, Same) -> (Same);
        /// The number of leading zeros: the width for zero.
        Clz(Int) -> (Same);
        /// The number of trailing zeros: the width for zero.
        Ctz(Int) -> (Same);
        /// The number of ones.
        Popcount(Int) -> (Same);
        /// The bytes in reverse order.
        ByteSwap(Int) -> (Same);
        /// The bits in reverse order.
        BitReverse(Int) -> (Same);

        /// `a + b`.
        Fadd(Float, Same) -> (Same);
        /// `a - b`.
        Fsub(Float, Same) -> (Same);
        /// `a * b`.
        Fmul(Float, Same) -> (Same);
        /// `a / b`. See [`Flags::APPROXIMATE`].
        Fdiv(Float, Same) -> (Same);
        /// `a * b + c`, rounded once. Only for a target that has it in hardware.
        Fma(Float, Same, Same) -> (Same);
        /// The square root. See [`Flags::APPROXIMATE`].
        Sqrt(Float) -> (Same);
        /// The lesser, or the other operand if one is a NaN. Of two zeros, the target chooses one by their order.
        Fmin(Float, Same) -> (Same);
        /// The greater, likewise.
        Fmax(Float, Same) -> (Same);
        /// Flips the sign bit.
        Fneg(Float) -> (Same);
        /// Clears the sign bit.
        Fabs(Float) -> (Same);
        /// `a` with the sign bit of `b`.
        Copysign(Float, Same) -> (Same);
        /// Rounds down to an integer.
        Floor(Float) -> (Same);
        /// Rounds up to an integer.
        Ceil(Float) -> (Same);
        /// Rounds towards zero to an integer.
        Ftrunc(Float) -> (Same);
        /// Rounds to the nearest integer, ties to even.
        RoundEven(Float) -> (Same);
        /// `a` times 2 to the power `b`, a whole number, rounded once. If `a` is a NaN and `b` infinite, it is as if
        /// `a` were 1. This and the next two are only for AVX-512.
        Scale(Float, Same) -> (Same);
        /// The logarithm of `|a|` to base 2, rounded down.
        Exponent(Float) -> (Same);
        /// `a` scaled to at least 1 and below 2. It is 1 for a zero or for infinity, and a NaN below zero.
        Mantissa(Float) -> (Same);
        /// The hardware's estimate of `1 / a`. No estimate is ever folded.
        EstimateRecip(F32) -> (Same);
        /// The hardware's estimate of `1 / sqrt(a)`.
        EstimateRsqrt(F32) -> (Same);
        /// The hardware's estimate of 2 to the power `a`.
        EstimateExp2(F32) -> (Same);
        /// The hardware's estimate of the logarithm to base 2.
        EstimateLog2(F32) -> (Same);
        /// The hardware's estimate of the sine.
        EstimateSin(F32) -> (Same);
        /// The hardware's estimate of the cosine.
        EstimateCos(F32) -> (Same);

        /// `a == b`, for integers. Pointers are compared as integers too.
        Eq(Int, Same) -> (Bool);
        /// `a != b`.
        Ne(Int, Same) -> (Bool);
        /// Signed `a < b`.
        Slt(Int, Same) -> (Bool);
        /// Signed `a <= b`.
        Sle(Int, Same) -> (Bool);
        /// Unsigned `a < b`.
        Ult(Int, Same) -> (Bool);
        /// Unsigned `a <= b`.
        Ule(Int, Same) -> (Bool);
        /// `a == b`; false for a NaN. The comparisons that are true for a NaN are complements of these five.
        Feq(Float, Same) -> (Bool);
        /// `a < b`; false for a NaN.
        Flt(Float, Same) -> (Bool);
        /// `a <= b`; false for a NaN.
        Fle(Float, Same) -> (Bool);
        /// `a < b || a > b`.
        Fdiffer(Float, Same) -> (Bool);
        /// Neither is a NaN.
        Fordered(Float, Same) -> (Bool);
        /// `a ? b : c`.
        Select(Bool, Any, Same) -> (Same);

        /// The low bits, as a narrower type.
        Trunc(Int) -> (Bits);
        /// Widens with zeros.
        Zext(Bits) -> (Int);
        /// Widens with the sign.
        Sext(Bits) -> (Int);
        /// Converts to another floating-point type.
        Fconvert(Float) -> (Float);
        /// Converts a signed integer.
        SignedToFloat(Int) -> (Float);
        /// Converts an unsigned integer.
        UnsignedToFloat(Int) -> (Float);
        /// Rounds towards zero to a signed integer. Out of range, the value depends on the target alone.
        FloatToSigned(Float) -> (Int);
        /// Rounds towards zero to an unsigned integer, likewise.
        FloatToUnsigned(Float) -> (Int);
        /// The same bits as another type of that width: between an integer and a float or a pointer.
        Bitcast(Data) -> (Data);

        /// The pointer `b` bytes further on, where `b` is signed and of any width.
        PtrAdd(Ptr, Int) -> (First);
        /// A pointer to the same byte in another space. Null stays null.
        SpaceCast(Ptr) -> (Ptr);
        /// Whether a generic pointer points to local memory.
        IsLocal(Ptr) -> (Bool);
        /// Whether a generic pointer points to private memory.
        IsPrivate(Ptr) -> (Bool);

        /// An image's `CLK_` channel order.
        ImageOrder(Ptr) -> (I32);
        /// An image's `CLK_` channel data type.
        ImageDataType(Ptr) -> (I32);
        /// An image's width.
        ImageWidth(Ptr) -> (I32);
        /// An image's height.
        ImageHeight(Ptr) -> (I32);
        /// An image's depth, or its number of layers.
        ImageDepth(Ptr) -> (I32);
    }
    Read {
        /// Reads consecutive elements.
        Load(Ptr) -> (Data, More);
        /// Filters an image with a sampler at three coordinates. A pixel is the bits of four floats or integers.
        ImageSample(Ptr, I32, F32, F32, F32) -> (I32, I32, I32, I32);
        /// Reads the pixel at three coordinates.
        ImageLoad(Ptr, I32, I32, I32) -> (I32, I32, I32, I32);
    }
    Write {
        /// Writes consecutive elements.
        Store(Ptr, Data, More) -> ();
        /// Writes the pixel at three coordinates.
        ImageStore(Ptr, I32, I32, I32, I32, I32, I32, I32) -> ();
        /// Replaces an element. Each atomic operation gives the old value.
        AtomicSwap(Ptr, Int) -> (Same);
        /// Replaces an element with `c` if it equals `b`.
        AtomicCompareSwap(Ptr, Int, Same) -> (Same);
        /// Adds to an element.
        AtomicAdd(Ptr, Int) -> (Same);
        /// Subtracts from an element.
        AtomicSub(Ptr, Int) -> (Same);
        /// `&=` on an element.
        AtomicAnd(Ptr, Int) -> (Same);
        /// `|=` on an element.
        AtomicOr(Ptr, Int) -> (Same);
        /// `^=` on an element.
        AtomicXor(Ptr, Int) -> (Same);
        /// Keeps the signed minimum.
        AtomicSmin(Ptr, Int) -> (Same);
        /// Keeps the signed maximum.
        AtomicSmax(Ptr, Int) -> (Same);
        /// Keeps the unsigned minimum.
        AtomicUmin(Ptr, Int) -> (Same);
        /// Keeps the unsigned maximum.
        AtomicUmax(Ptr, Int) -> (Same);
    }
    Lanes {
        /// Bit n is set if lane n is active and its operand is true.
        Ballot(Bool) -> (I32);
        /// The value of `a` in lane `b`; unspecified if that lane is not active.
        Shuffle(I32, I32) -> (I32);
        /// A shuffle in which all active lanes name the same lane.
        Broadcast(I32, I32) -> (I32);
    }
    Sync {
        /// Waits for the work-group, and orders accesses to the spaces that its flags name.
        Barrier() -> ();
        /// Waits for the sub-group, and orders all of its accesses.
        SubGroupBarrier() -> ();
        /// Orders accesses to the spaces that its flags name, as the work-group sees them.
        GroupFence() -> ();
        /// The same, as the whole device sees them.
        DeviceFence() -> ();
        /// Inline assembly, which may do anything. `a` is a constant slot with LLVM's constraints, a zero and the text.
        Assembly(Ptr, Rest) -> (Rest);
    }
}

impl Op {
    /// Whether the first two operands may be exchanged.
    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | SmulHi | UmulHi | Smin | Smax | Umin | Umax | And | Or | Xor | Eq | Ne)
    }

    /// The operation with which an atomic one combines the old value and its operand.
    pub fn atomic_combiner(self) -> Option<Self> {
        Some(match self {
            Self::AtomicAdd => Self::Add,
            Self::AtomicSub => Self::Sub,
            Self::AtomicAnd => Self::And,
            Self::AtomicOr => Self::Or,
            Self::AtomicXor => Self::Xor,
            Self::AtomicSmin => Self::Smin,
            Self::AtomicSmax => Self::Smax,
            Self::AtomicUmin => Self::Umin,
            Self::AtomicUmax => Self::Umax,
            _ => return None,
        })
    }

    /// Whether this is an atomic read-modify-write operation.
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicSwap | Self::AtomicCompareSwap) || self.atomic_combiner().is_some()
    }

    /// Whether the lanes of a sub-group do this together.
    pub fn involves_sub_group(self) -> bool {
        self.effect() == Effect::Lanes || self == Self::SubGroupBarrier
    }

    /// Whether the first operand is the address of elements that the operation reads or writes.
    pub fn is_access(self) -> bool {
        matches!(self, Self::Load | Self::Store) || self.is_atomic()
    }
}

bitflags::bitflags! {
    /// Modifiers of an instruction.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// A division or square root may be as inexact as OpenCL allows by default. It is then never folded.
        const APPROXIMATE = 1;
        /// A load or store happens exactly as written. Relaxed atomic loads and stores have this too.
        const VOLATILE = 1 << 1;
        /// An access is sequentially consistent across the device. Without this, atomics are relaxed.
        const ORDERED = 1 << 2;
        /// A barrier or fence orders local memory.
        const LOCAL = 1 << 3;
        /// A barrier or fence orders global memory.
        const GLOBAL = 1 << 4;
        /// A barrier or fence orders images.
        const IMAGE = 1 << 5;
        /// A `ptr_add` that only gives the addresses of accesses. Wherever one happens, the offset's magnitude is at
        /// most [`cruller_program::SMALL_LIMIT`] plus [`MAX_DISPLACEMENT`], so offsets near it do not wrap.
        const SMALL = 1 << 6;
        /// The source expects this truth value to be false. Only speed depends on it.
        const RARELY = 1 << 7;
        /// The source expects it to be true.
        const MOSTLY = 1 << 8;
        /// An access sees each row of a 2D image as 32-bit words, whatever its format. A word is a pixel's first part.
        const RAW = 1 << 9;
    }
}
