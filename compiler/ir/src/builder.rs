//! Appends instructions to a list of nodes.

use std::ops::{Deref, DerefMut};

use crate::{Class, Flags, Function, Inst, InstData, Node, Op, Position, Type, Value, Values, fold};

/// Makes instructions in order, and folds the pure ones where it can. It dereferences to its function.
pub struct Builder<'f> {
    function: &'f mut Function,
    /// What was made so far.
    pub nodes: Vec<Node>,
    /// The position of the next instruction.
    pub position: Position,
}

impl<'f> Builder<'f> {
    /// Starts with no nodes.
    pub fn new(function: &'f mut Function) -> Self {
        Self { function, nodes: Vec::new(), position: Position::default() }
    }

    /// Appends any instruction as it is. Its flags and alignment can be set afterwards.
    pub fn append(&mut self, op: Op, operands: &[Value], results: &[Type]) -> Inst {
        let (flags, position) = (Flags::empty(), self.position);
        let data = InstData { op, flags, align: 0, operands: operands.into(), results: Values::new(), position };
        let inst = self.function.add_inst(data, results);
        self.nodes.push(Node::Inst(inst));
        inst
    }

    /// A pure operation whose result type follows from its operands.
    pub fn pure(&mut self, op: Op, operands: &[Value]) -> Value {
        let ty = match op.signature().1[0] {
            Class::Bool => Type::Bool,
            Class::I32 => Type::I32,
            Class::First => self.ty(operands[0]),
            _ => self.ty(operands[operands.len() - 1]),
        };
        self.typed(op, operands, ty)
    }

    /// A pure operation with a result of this type. A conversion to the operand's own type gives the operand.
    pub fn typed(&mut self, op: Op, operands: &[Value], ty: Type) -> Value {
        fold::fold(self, op, operands, ty).unwrap_or_else(|| {
            let inst = self.append(op, operands, &[ty]);
            self[inst].results[0]
        })
    }

    /// A pure operation whose second operand is a constant of the first one's type.
    pub fn with_constant(&mut self, op: Op, value: Value, constant: u64) -> Value {
        let ty = self.ty(value);
        let constant = self.constant(ty, constant);
        self.pure(op, &[value, constant])
    }

    /// The complement of a truth value or an integer.
    pub fn not(&mut self, value: Value) -> Value {
        self.with_constant(Op::Xor, value, u64::MAX)
    }

    /// An integer truncated or extended to another type.
    pub fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        let extend = if signed { Op::Sext } else { Op::Zext };
        let op = if ty.bits(self.pointer_bits) < self.bits(value) { Op::Trunc } else { extend };
        self.typed(op, &[value], ty)
    }

    /// A pointer a constant number of bytes further on.
    pub fn displace(&mut self, pointer: Value, bytes: i64) -> Value {
        let ty = self.size_type();
        let bytes = self.constant(ty, bytes as u64);
        self.pure(Op::PtrAdd, &[pointer, bytes])
    }

    /// Reads `count` consecutive elements.
    pub fn load(&mut self, pointer: Value, ty: Type, count: usize, align: u32) -> Inst {
        let inst = self.append(Op::Load, &[pointer], &vec![ty; count]);
        self[inst].align = align;
        inst
    }

    /// Writes consecutive elements.
    pub fn store(&mut self, pointer: Value, elements: &[Value], align: u32) -> Inst {
        let inst = self.append(Op::Store, &[&[pointer], elements].concat(), &[]);
        self[inst].align = align;
        inst
    }
}

impl Deref for Builder<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}
