//! Writes IR as expressions. Each operation is lowered as it is made, so a rule may use any operation at all.

use std::cell::{RefCell, RefMut};
use std::ops;

use cruller_ir::{Block, Builder, Class, Flags, Function, InstData, Op, Type, Value, eval, passes};
use cruller_program::Chip;
use smallvec::SmallVec;

/// The place where new instructions go.
pub struct Code<'a> {
    builder: RefCell<Builder<'a>>,
    /// The chip that they are for.
    pub chip: Chip,
}

/// A value, with the place where operations on it go.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    /// The place.
    pub code: &'a Code<'a>,
    /// The value.
    pub value: Value,
}

/// A short list of terms.
pub type Terms<'a> = SmallVec<Term<'a>, 4>;

/// Replaces each instruction for which `lower` gives results.
pub fn rewrite(
    function: &mut Function,
    chip: Chip,
    mut lower: impl for<'a> FnMut(&'a Code<'a>, &InstData) -> Option<Terms<'a>>,
) {
    passes::rewrite(function, |outer, inst| {
        let data = outer[inst].clone();
        let mut builder = Builder::new(outer);
        builder.position = data.position;
        let code = Code { builder: RefCell::new(builder), chip };
        let results = lower(&code, &data).map(|terms| terms.iter().map(|term| term.value).collect());
        let nodes = std::mem::take(&mut code.builder().nodes);
        outer.nodes.extend(nodes);
        results
    });
}

impl<'a> Code<'a> {
    /// The builder, which lowers nothing.
    pub fn builder(&self) -> RefMut<'_, Builder<'a>> {
        self.builder.borrow_mut()
    }

    /// A value as a term.
    pub fn term(&'a self, value: Value) -> Term<'a> {
        Term { code: self, value }
    }

    /// Values as terms.
    pub fn terms(&'a self, values: &[Value]) -> Terms<'a> {
        values.iter().map(|&value| self.term(value)).collect()
    }

    /// A constant with these bits.
    pub fn constant(&'a self, ty: Type, bits: i64) -> Term<'a> {
        self.term(self.builder().constant(ty, bits as u64))
    }

    /// A pure operation, lowered.
    pub fn apply(&'a self, op: Op, operands: &[Term<'a>], ty: Type, flags: Flags) -> Term<'a> {
        super::rule(op, operands, ty, flags).unwrap_or_else(|| match flags.is_empty() {
            true => self.term(self.builder().typed(op, &values(operands), ty)),
            false => self.append(op, operands, &[ty], flags, 0)[0],
        })
    }

    /// Any instruction, neither lowered nor folded.
    pub fn append(&'a self, op: Op, operands: &[Term<'a>], results: &[Type], flags: Flags, align: u32) -> Terms<'a> {
        let mut builder = self.builder();
        let inst = builder.append(op, &values(operands), results);
        (builder[inst].flags, builder[inst].align) = (flags, align);
        self.terms(&builder[inst].results)
    }

    /// An `if`, and what its arms yield.
    pub fn branch(
        &'a self,
        condition: Term<'a>,
        then: impl FnOnce() -> Terms<'a>,
        otherwise: impl FnOnce() -> Terms<'a>,
    ) -> Terms<'a> {
        let arms = [self.block(then), self.block(otherwise)];
        self.terms(&self.builder().branch(condition.value, arms))
    }

    /// A loop whose `step` gives the next state and whether to go on. Its results are the last state.
    pub fn repeat<const N: usize>(
        &'a self,
        initial: [Term<'a>; N],
        step: impl FnOnce([Term<'a>; N]) -> ([Term<'a>; N], Term<'a>),
    ) -> [Term<'a>; N] {
        let initial = values(&initial).to_vec();
        let parameters = self.builder().merges_like(&initial);
        let state = |values: &[Value]| std::array::from_fn(|index| self.term(values[index]));
        let mut body = self.block(|| {
            let (next, repeat) = step(state(&parameters));
            next.into_iter().chain([repeat]).collect()
        });
        let repeat = body.yields.pop().expect("the condition comes last");
        let exits = body.yields.clone();
        state(&self.builder().repetition(parameters, initial, body, repeat, exits))
    }

    fn block(&'a self, build: impl FnOnce() -> Terms<'a>) -> Block {
        let outer = std::mem::take(&mut self.builder().nodes);
        let yields = values(&build()).to_vec();
        Block { nodes: std::mem::replace(&mut self.builder().nodes, outer), yields }
    }
}

fn values(terms: &[Term]) -> cruller_ir::Values {
    terms.iter().map(|term| term.value).collect()
}

/// A term, or a number that takes the type of the term beside it.
pub trait Operand<'a>: Copy {
    /// This as a term.
    fn beside(self, other: Term<'a>) -> Term<'a>;
}

impl<'a> Operand<'a> for Term<'a> {
    fn beside(self, _: Term<'a>) -> Term<'a> {
        self
    }
}

impl<'a> Operand<'a> for i64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        other.code.constant(other.ty(), self)
    }
}

impl<'a> Operand<'a> for f64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        other.code.constant(other.ty(), eval::narrow(self, other.width()) as i64)
    }
}

impl<'a> Term<'a> {
    /// Its type.
    pub fn ty(self) -> Type {
        self.code.builder().ty(self.value)
    }

    /// Its width in bits.
    pub fn width(self) -> u32 {
        self.code.builder().bits(self.value)
    }

    /// Its bits, if it is a constant.
    pub fn as_constant(self) -> Option<u64> {
        self.code.builder().as_constant(self.value)
    }

    /// Its operands, if `op` computes it.
    pub fn operands_of<const N: usize>(self, op: Op) -> Option<[Self; N]> {
        Some(self.code.builder().operands_of(self.value, op)?.map(|value| self.code.term(value)))
    }

    /// A constant of its type.
    pub fn like(self, number: impl Operand<'a>) -> Self {
        number.beside(self)
    }

    /// An operation on it alone.
    pub fn unary(self, op: Op) -> Self {
        self.convert(op, self.ty())
    }

    /// An operation on it and another.
    pub fn binary(self, op: Op, other: impl Operand<'a>) -> Self {
        let ty = if op.signature().1 == [Class::Bool] { Type::Bool } else { self.ty() };
        self.code.apply(op, &[self, other.beside(self)], ty, Flags::empty())
    }

    /// An operation on it and two others.
    pub fn ternary(self, op: Op, second: impl Operand<'a>, third: impl Operand<'a>) -> Self {
        self.code.apply(op, &[self, second.beside(self), third.beside(self)], self.ty(), Flags::empty())
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(self, factor: impl Operand<'a>, addend: impl Operand<'a>) -> Self {
        self.ternary(Op::Fma, factor, addend)
    }

    /// A conversion.
    pub fn convert(self, op: Op, ty: Type) -> Self {
        self.code.apply(op, &[self], ty, Flags::empty())
    }

    /// The same bits as another type.
    pub fn cast(self, ty: Type) -> Self {
        self.convert(Op::Bitcast, ty)
    }

    /// The same bits as an integer.
    pub fn bits(self) -> Self {
        self.cast(Type::int(self.width()).expect("every type is as wide as some integer"))
    }

    /// An integer truncated or extended.
    pub fn resize(self, ty: Type, signed: bool) -> Self {
        match ty.bits(0).cmp(&self.width()) {
            std::cmp::Ordering::Less => self.convert(Op::Trunc, ty),
            std::cmp::Ordering::Equal => self,
            std::cmp::Ordering::Greater => self.convert(if signed { Op::Sext } else { Op::Zext }, ty),
        }
    }

    /// `self ? a : b`.
    pub fn choose(self, a: Self, b: impl Operand<'a>) -> Self {
        self.code.apply(Op::Select, &[self, a, b.beside(a)], a.ty(), Flags::empty())
    }

    /// `self == other`.
    pub fn equals(self, other: impl Operand<'a>) -> Self {
        self.either(Op::Eq, Op::Feq, other)
    }

    /// `self != other`, for integers.
    pub fn differs(self, other: impl Operand<'a>) -> Self {
        self.binary(Op::Ne, other)
    }

    /// `self < other`, for signed integers and floats.
    pub fn less(self, other: impl Operand<'a>) -> Self {
        self.either(Op::Slt, Op::Flt, other)
    }

    /// `self > other`, likewise.
    pub fn greater(self, other: impl Operand<'a>) -> Self {
        other.beside(self).less(self)
    }

    /// `self < other`, for unsigned integers.
    pub fn below(self, other: impl Operand<'a>) -> Self {
        self.binary(Op::Ult, other)
    }

    /// All ones if an integer is negative, else zero.
    pub fn sign(self) -> Self {
        self.binary(Op::Ashr, i64::from(self.width()) - 1)
    }

    /// An integer, negated where `sign` is all ones.
    pub fn negated_by(self, sign: Self) -> Self {
        (self ^ sign) - sign
    }

    fn either(self, integer: Op, float: Op, other: impl Operand<'a>) -> Self {
        self.binary(if self.ty().is_float() { float } else { integer }, other)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $integer:ident $float:ident;)*) => {$(
        impl<'a, T: Operand<'a>> ops::$name<T> for Term<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.either(Op::$integer, Op::$float, other)
            }
        }
    )*};
}

operators! {
    Add add Add Fadd;
    Sub sub Sub Fsub;
    Mul mul Mul Fmul;
    BitAnd bitand And And;
    BitOr bitor Or Or;
    BitXor bitxor Xor Xor;
    Shl shl Shl Shl;
    Shr shr Lshr Lshr;
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        if self.ty().is_float() { self.unary(Op::Fneg) } else { self.like(0) - self }
    }
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}
