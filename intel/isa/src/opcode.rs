//! The operations, each declared once.

use cruller_program::Generation::{self, Gen7, Gen8, Gen9, Gen75};
use strum::{Display, EnumIter, EnumString, FromRepr};

/// Which operands an operation has. This decides its encoding and its syntax.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// No operands.
    Nullary,
    /// A destination and one source.
    Unary,
    /// A destination and two sources.
    Binary,
    /// A destination and three sources, all in general registers. Always Align16.
    Ternary,
    /// A destination, and as many sources as the [`MathFunction`] takes.
    Math,
    /// A response, a payload and a descriptor.
    Send,
    /// A response, two payloads and a descriptor.
    SplitSend,
    /// A branch with one target, JIP.
    Branch,
    /// A branch with two targets: JIP, where the thread goes if no channel is left, and UIP, where channels rejoin.
    DoubleBranch,
    /// A target, and a destination that receives the return address and the call mask.
    Call,
    /// One source, and no destination.
    SourceOnly,
}

macro_rules! opcodes {
    ($($(#[$doc:meta])* $name:ident = $code:literal, $form:ident, $first:ident..=$last:ident;)*) => {
        /// An operation. Its lower-case name is its mnemonic.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, EnumString)]
        #[strum(serialize_all = "lowercase")]
        pub enum Opcode {
            $($(#[$doc])* $name,)*
        }

        impl Opcode {
            /// The value of the opcode field.
            pub fn code(self) -> u8 {
                match self {
                    $(Self::$name => $code,)*
                }
            }

            /// The operation that a generation gives to a value of the opcode field.
            pub fn from_code(generation: Generation, code: u8) -> Option<Self> {
                match code {
                    $($code if Self::$name.exists_on(generation) => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// Whether a generation has the operation.
            pub fn exists_on(self, generation: Generation) -> bool {
                match self {
                    $(Self::$name => ($first..=$last).contains(&generation),)*
                }
            }

            /// The operands that it has on a generation.
            pub fn form(self, generation: Generation) -> Form {
                match self {
                    // Before Gen8, `else` has no UIP.
                    Self::Else if generation < Gen8 => Form::Branch,
                    _ => self.latest_form(),
                }
            }

            pub(crate) fn latest_form(self) -> Form {
                match self {
                    $(Self::$name => Form::$form,)*
                }
            }
        }
    };
}

opcodes! {
    /// Raises an exception. Zeroed memory decodes as this.
    Illegal = 0x00, Nullary, Gen7..=Gen9;
    /// Copies, converting between types.
    Mov = 0x01, Unary, Gen7..=Gen9;
    /// Picks a source by the predicate, or the minimum (`lt`) or maximum (`ge`) by the condition.
    Sel = 0x02, Binary, Gen7..=Gen9;
    /// Gathers from one register through the address register.
    Movi = 0x03, Unary, Gen7..=Gen9;
    /// Bitwise complement.
    Not = 0x04, Unary, Gen7..=Gen9;
    /// Bitwise and.
    And = 0x05, Binary, Gen7..=Gen9;
    /// Bitwise or.
    Or = 0x06, Binary, Gen7..=Gen9;
    /// Bitwise exclusive or.
    Xor = 0x07, Binary, Gen7..=Gen9;
    /// Logical shift right.
    Shr = 0x08, Binary, Gen7..=Gen9;
    /// Shift left.
    Shl = 0x09, Binary, Gen7..=Gen9;
    /// Loads a double-precision immediate.
    Dim = 0x0a, Unary, Gen75..=Gen75;
    /// Scatters within one register.
    Smov = 0x0a, Binary, Gen8..=Gen9;
    /// Arithmetic shift right.
    Asr = 0x0c, Binary, Gen7..=Gen9;
    /// Compares; writes the flag, and all ones or zero to the destination.
    Cmp = 0x10, Binary, Gen7..=Gen9;
    /// Compares so that a NaN in the second source is true.
    Cmpn = 0x11, Binary, Gen7..=Gen9;
    /// The first source if the third meets the condition, else the second.
    Csel = 0x12, Ternary, Gen8..=Gen9;
    /// Converts single to half precision.
    F32to16 = 0x13, Unary, Gen7..=Gen75;
    /// Converts half to single precision.
    F16to32 = 0x14, Unary, Gen7..=Gen75;
    /// Reverses bits.
    Bfrev = 0x17, Unary, Gen7..=Gen9;
    /// Extracts a bit field: width, offset, value.
    Bfe = 0x18, Ternary, Gen7..=Gen9;
    /// Makes the mask of a bit field: width, offset.
    Bfi1 = 0x19, Binary, Gen7..=Gen9;
    /// Inserts a bit field: mask, field, base.
    Bfi2 = 0x1a, Ternary, Gen7..=Gen9;
    /// Jumps with the whole thread.
    Jmpi = 0x20, Branch, Gen7..=Gen9;
    /// Branches if any channel does.
    Brd = 0x21, Branch, Gen7..=Gen9;
    /// Opens a conditional.
    If = 0x22, DoubleBranch, Gen7..=Gen9;
    /// Branches if all channels do.
    Brc = 0x23, DoubleBranch, Gen7..=Gen9;
    /// Switches to the other arm of a conditional.
    Else = 0x24, DoubleBranch, Gen7..=Gen9;
    /// Closes a conditional.
    Endif = 0x25, Branch, Gen7..=Gen9;
    /// Closes a loop.
    While = 0x27, Branch, Gen7..=Gen9;
    /// Leaves a loop.
    Break = 0x28, DoubleBranch, Gen7..=Gen9;
    /// Goes to the `while` of a loop.
    Cont = 0x29, DoubleBranch, Gen7..=Gen9;
    /// Suspends channels until the UIP.
    Halt = 0x2a, DoubleBranch, Gen7..=Gen9;
    /// Calls an absolute address.
    Calla = 0x2b, Call, Gen75..=Gen9;
    /// Calls a relative address.
    Call = 0x2c, Call, Gen7..=Gen9;
    /// Returns from a call.
    Ret = 0x2d, SourceOnly, Gen7..=Gen9;
    /// Sends channels to the UIP, in unstructured control flow.
    Goto = 0x2e, DoubleBranch, Gen8..=Gen9;
    /// Resumes the channels that a `goto` sent here.
    Join = 0x2f, Branch, Gen8..=Gen9;
    /// Waits for a notification, as at a barrier.
    Wait = 0x30, SourceOnly, Gen7..=Gen9;
    /// Sends a message to a shared function.
    Send = 0x31, Send, Gen7..=Gen9;
    /// Sends a message once earlier pixel threads have finished.
    Sendc = 0x32, Send, Gen7..=Gen9;
    /// Sends a message whose payload is in two places.
    Sends = 0x33, SplitSend, Gen9..=Gen9;
    /// The split form of `sendc`.
    Sendsc = 0x34, SplitSend, Gen9..=Gen9;
    /// An operation of the extended math unit.
    Math = 0x38, Math, Gen7..=Gen9;
    /// Adds.
    Add = 0x40, Binary, Gen7..=Gen9;
    /// Multiplies.
    Mul = 0x41, Binary, Gen7..=Gen9;
    /// Averages integers, rounding up.
    Avg = 0x42, Binary, Gen7..=Gen9;
    /// The source less its floor.
    Frc = 0x43, Unary, Gen7..=Gen9;
    /// Rounds up.
    Rndu = 0x44, Unary, Gen7..=Gen9;
    /// Rounds down.
    Rndd = 0x45, Unary, Gen7..=Gen9;
    /// Rounds to nearest, ties to even.
    Rnde = 0x46, Unary, Gen7..=Gen9;
    /// Rounds towards zero.
    Rndz = 0x47, Unary, Gen7..=Gen9;
    /// Multiplies and adds the accumulator.
    Mac = 0x48, Binary, Gen7..=Gen9;
    /// Completes a 32-bit multiplication that `mul` began in the accumulator, and gives its high half.
    Mach = 0x49, Binary, Gen7..=Gen9;
    /// Counts leading zeros.
    Lzd = 0x4a, Unary, Gen7..=Gen9;
    /// Finds the first significant bit from the top.
    Fbh = 0x4b, Unary, Gen7..=Gen9;
    /// Finds the first set bit from the bottom.
    Fbl = 0x4c, Unary, Gen7..=Gen9;
    /// Counts set bits.
    Cbit = 0x4d, Unary, Gen7..=Gen9;
    /// Adds, with the carry to the accumulator.
    Addc = 0x4e, Binary, Gen7..=Gen9;
    /// Subtracts, with the borrow to the accumulator.
    Subb = 0x4f, Binary, Gen7..=Gen9;
    /// Sums the absolute differences of pairs.
    Sad2 = 0x50, Binary, Gen7..=Gen9;
    /// As `sad2`, and adds the accumulator.
    Sada2 = 0x51, Binary, Gen7..=Gen9;
    /// The dot product of four channels.
    Dp4 = 0x54, Binary, Gen7..=Gen9;
    /// The homogeneous dot product.
    Dph = 0x55, Binary, Gen7..=Gen9;
    /// The dot product of three channels.
    Dp3 = 0x56, Binary, Gen7..=Gen9;
    /// The dot product of two channels.
    Dp2 = 0x57, Binary, Gen7..=Gen9;
    /// Evaluates the equation of a line.
    Line = 0x59, Binary, Gen7..=Gen9;
    /// Evaluates the equation of a plane.
    Pln = 0x5a, Binary, Gen7..=Gen9;
    /// The first source plus the product of the others, rounded once.
    Mad = 0x5b, Ternary, Gen7..=Gen9;
    /// Interpolates linearly.
    Lrp = 0x5c, Ternary, Gen7..=Gen9;
    /// `mad` with the extra precision of the math macro accumulators.
    Madm = 0x5d, Ternary, Gen8..=Gen9;
    /// Does nothing.
    Nop = 0x7e, Nullary, Gen7..=Gen9;
}

impl Opcode {
    /// Whether it is bitwise, so that from Gen8 on a negated source is complemented.
    pub fn is_logic(self) -> bool {
        matches!(self, Self::Not | Self::And | Self::Or | Self::Xor)
    }
}

/// What a `math` instruction computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, EnumString, FromRepr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum MathFunction {
    /// The reciprocal.
    Inv = 1,
    /// The logarithm to base two.
    Log = 2,
    /// Two to the power.
    Exp = 3,
    /// The square root.
    #[strum(serialize = "sqt")]
    Sqrt = 4,
    /// The reciprocal square root.
    #[strum(serialize = "rsqt")]
    Rsqrt = 5,
    /// The sine.
    Sin = 6,
    /// The cosine.
    Cos = 7,
    /// Floating-point division.
    Fdiv = 9,
    /// The first source to the power of the second.
    Pow = 10,
    /// The integer quotient, with the remainder in the following register.
    #[strum(serialize = "idiv")]
    QuotientAndRemainder = 11,
    /// The integer quotient.
    #[strum(serialize = "iqot")]
    Quotient = 12,
    /// The integer remainder.
    #[strum(serialize = "irem")]
    Remainder = 13,
    /// The first step of the correctly rounded division. From Gen8.
    Invm = 14,
    /// The first step of the correctly rounded square root. From Gen8.
    #[strum(serialize = "rsqtm")]
    Rsqrtm = 15,
}

impl MathFunction {
    /// How many sources it reads.
    pub fn source_count(self) -> usize {
        if self.is_integer() || matches!(self, Self::Fdiv | Self::Pow | Self::Invm) { 2 } else { 1 }
    }

    /// Whether it divides integers.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::QuotientAndRemainder | Self::Quotient | Self::Remainder)
    }

    /// Whether its operands name math macro accumulators.
    pub fn is_macro(self) -> bool {
        matches!(self, Self::Invm | Self::Rsqrtm)
    }
}
