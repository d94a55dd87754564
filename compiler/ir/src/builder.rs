//! Appends instructions to a list of nodes.

use std::ops::{Deref, DerefMut};

use crate::{Block, Class, Flags, Function, If, Inst, InstData, Loop, Node, Op, Position, Type, Value, Values, fold};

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

    /// Appends a copy of an instruction, with new results and with what `name` gives for each operand.
    pub fn duplicate(&mut self, inst: Inst, name: impl Fn(Value) -> Value) -> Inst {
        let mut data = self[inst].clone();
        data.operands.iter_mut().for_each(|operand| *operand = name(*operand));
        let types: Vec<Type> = data.results.iter().map(|&result| self.ty(result)).collect();
        let copy = self.function.add_inst(data, &types);
        self.nodes.push(Node::Inst(copy));
        copy
    }

    /// A builder for an inner block, at this one's position.
    pub fn nested(&mut self) -> Builder<'_> {
        Builder { function: self.function, nodes: Vec::new(), position: self.position }
    }

    /// The block of what `build` makes, which yields what it gives.
    pub fn block(&mut self, build: impl FnOnce(&mut Builder) -> Vec<Value>) -> Block {
        let mut inner = self.nested();
        let yields = build(&mut inner);
        Block { nodes: inner.nodes, yields }
    }

    /// New parameters or results with the types of these values.
    pub fn merges_like(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.function.merge(self.function.ty(value))).collect()
    }

    /// Appends an `if`, and gives its results.
    pub fn branch(&mut self, condition: Value, arms: [Block; 2]) -> Vec<Value> {
        let (results, position) = (self.merges_like(&arms[0].yields), self.position);
        self.nodes.push(Node::If(Box::new(If { condition, arms, results: results.clone(), position })));
        results
    }

    /// Appends a loop, and gives its results.
    pub fn repetition(
        &mut self,
        parameters: Vec<Value>,
        initial: Vec<Value>,
        body: Block,
        repeat: Value,
        exits: Vec<Value>,
    ) -> Vec<Value> {
        let (results, position) = (self.merges_like(&exits), self.position);
        let node = Loop { parameters, initial, body, repeat, exits, results: results.clone(), position };
        self.nodes.push(Node::Loop(Box::new(node)));
        results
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
