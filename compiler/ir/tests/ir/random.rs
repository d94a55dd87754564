//! Random structured functions that end, stay in bounds, and have no races. Nothing is folded, and each node has a
//! line of its own.

use cruller_ir::{
    Block, Builder, Dim, Flags, Function, If, Leaf, Loop, Node, Op, SlotData, Space, System, Type, Value,
};
use fastrand::Rng;

use crate::launch::ROW;

const INTEGERS: [Type; 7] = [Type::I8, Type::I16, Type::I32, Type::I32, Type::I32, Type::I64, Type::I64];
const POINTERS: [Type; 3] = [Type::Ptr(Space::Global), Type::Ptr(Space::Private), Type::Ptr(Space::Generic)];

/// The operations that shapes follow, which deserve most of the tries, and then the others.
const FOLLOWED: [Op; 10] = [Op::Add, Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor, Op::Shl, Op::Lshr, Op::Ashr];
const OTHERS: [Op; 10] =
    [Op::Smin, Op::Smax, Op::Umin, Op::Umax, Op::Sdiv, Op::Udiv, Op::Srem, Op::Urem, Op::UmulHi, Op::UsubSat];

pub fn function(seed: u64, pointer_bits: u32) -> Function {
    let mut function = Function::new("random", pointer_bits);
    let mut builder = Builder::new(&mut function);
    let mut generator = Generator { rng: Rng::with_seed(seed), builder: &mut builder, pool: vec![], rows: vec![] };
    generator.start();
    generator.statements(24, 3);
    generator.finish();
    function.body.nodes = builder.nodes;
    function
}

struct Generator<'a, 'f> {
    rng: Rng,
    builder: &'a mut Builder<'f>,
    /// The values in scope. A pointer is aligned, and in the first quarter of a row.
    pool: Vec<Value>,
    /// The starts of the memory that is the work-item's own.
    rows: Vec<Value>,
}

impl Generator<'_, '_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn op(&mut self, op: Op, operands: &[Value], ty: Type) -> Value {
        self.builder.position.line += 1;
        let inst = self.builder.append(op, operands, &[ty]);
        self.builder[inst].results[0]
    }

    fn with_constant(&mut self, op: Op, value: Value, constant: u64) -> Value {
        let ty = self.builder.ty(value);
        let constant = self.builder.constant(ty, constant);
        self.op(op, &[value, constant], ty)
    }

    fn system(&mut self, which: System, ty: Type) -> Value {
        self.builder.leaf(ty, Leaf::System(which))
    }

    fn argument(&mut self, index: u32, ty: Type) -> Value {
        self.builder.leaf(ty, Leaf::Argument { index, offset: 8 * index })
    }

    fn start(&mut self) {
        let ty = self.builder.size_type();
        let mut linear = self.builder.constant(ty, 0);
        for dim in Dim::ALL.into_iter().rev() {
            let [id, offset, size] =
                [System::GlobalId, System::GlobalOffset, System::GlobalSize].map(|which| self.system(which(dim), ty));
            let (scaled, place) = (self.op(Op::Mul, &[linear, size], ty), self.op(Op::Sub, &[id, offset], ty));
            linear = self.op(Op::Add, &[scaled, place], ty);
        }
        let offset = self.with_constant(Op::Mul, linear, ROW);
        for index in 0..2 {
            let buffer = self.argument(index, POINTERS[0]);
            let row = self.op(Op::PtrAdd, &[buffer, offset], POINTERS[0]);
            self.rows.push(row);
            let data = SlotData { space: Space::Private, size: ROW as u32, align: 8, bytes: Vec::new() };
            self.rows.push(self.builder.add_slot(data));
        }
    }

    /// Makes the latest values observable.
    fn finish(&mut self) {
        let numbers: Vec<Value> = self.pool.iter().copied().filter(|&value| self.builder.ty(value).is_int()).collect();
        for (offset, &value) in (ROW * 3 / 4..ROW).step_by(8).zip(numbers.iter().rev()) {
            let pointer = self.displace(self.rows[0], offset);
            self.builder.store(pointer, &[value], 8);
        }
    }

    fn displace(&mut self, pointer: Value, bytes: u64) -> Value {
        let bytes = self.builder.constant(Type::I32, bytes);
        self.op(Op::PtrAdd, &[pointer, bytes], self.builder.ty(pointer))
    }

    fn constant(&mut self, ty: Type) -> Value {
        let power = 1_u64 << self.rng.u32(..ty.bits(0));
        let small = 1_u64 << self.rng.u32(..6);
        let any = [self.rng.u64(..9), self.rng.u64(..9), self.rng.u64(..)];
        let bits = self.pick(&[any[0], any[1], any[2], power, power - 1, small, small - 1, small.wrapping_neg()]);
        self.builder.constant(ty, bits)
    }

    /// A value in scope, mostly a recent one, or else a new one.
    fn value(&mut self, ty: Type) -> Value {
        let known: Vec<Value> = self.pool.iter().copied().filter(|&value| self.builder.ty(value) == ty).collect();
        if !known.is_empty() && self.rng.u8(..4) != 0 {
            return known[self.rng.usize(..known.len()).max(self.rng.usize(..known.len()))];
        }
        match ty {
            Type::Ptr(_) => self.pointer(ty),
            Type::Bool => self.comparison(),
            _ => self.leaf(ty),
        }
    }

    fn leaf(&mut self, ty: Type) -> Value {
        let dim = self.pick(&[Dim::X, Dim::X, Dim::X, Dim::Y, Dim::Y, Dim::Z]);
        let which = match self.rng.u8(..14) {
            0..4 => System::GlobalId(dim),
            4..8 => System::LocalId(dim),
            8 => self.pick(&[System::GroupId, System::LocalSize, System::GlobalSize, System::GroupCount])(dim),
            9 => self.pick(&[System::Lane, System::SubGroupId]),
            10 | 11 => return self.argument(3, ty),
            _ => return self.constant(ty),
        };
        self.system(which, ty)
    }

    fn operand(&mut self, ty: Type) -> Value {
        if self.rng.bool() { self.constant(ty) } else { self.value(ty) }
    }

    fn any_type(&mut self) -> Type {
        match self.rng.u8(..8) {
            0 => Type::Bool,
            1 => self.pick(&POINTERS),
            _ => self.pick(&INTEGERS),
        }
    }

    fn comparison(&mut self) -> Value {
        let (op, ty) = (self.pick(&[Op::Eq, Op::Ne, Op::Slt, Op::Sle, Op::Ult, Op::Ule]), self.pick(&INTEGERS));
        let mut operands = [self.value(ty), self.operand(ty)];
        self.rng.shuffle(&mut operands);
        self.op(op, &operands, Type::Bool)
    }

    fn pointer(&mut self, ty: Type) -> Value {
        let fitting = |&row: &Value| ty == POINTERS[2] || self.builder.ty(row) == ty;
        let rows: Vec<Value> = self.rows.iter().copied().filter(fitting).collect();
        let (mut row, index_type) = (self.pick(&rows), self.pick(&INTEGERS));
        if ty == POINTERS[2] {
            row = self.op(Op::SpaceCast, &[row], ty);
        }
        let index = self.value(index_type);
        let offset = self.with_constant(Op::And, index, ROW / 4 - 8);
        // A detour by a large constant must cancel out, whatever the widths.
        let detour = self.rng.u64(..) << 3;
        let offset = if self.rng.bool() {
            self.with_constant(Op::Add, offset, detour)
        } else {
            return self.op(Op::PtrAdd, &[row, offset], ty);
        };
        let offset = self.with_constant(Op::Sub, offset, detour);
        let offset = self.resize(offset, self.builder.size_type());
        self.op(Op::PtrAdd, &[row, offset], ty)
    }

    fn resize(&mut self, value: Value, ty: Type) -> Value {
        let op = match self.builder.bits(value).cmp(&ty.bits(0)) {
            std::cmp::Ordering::Less => self.pick(&[Op::Sext, Op::Zext]),
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Greater => Op::Trunc,
        };
        self.op(op, &[value], ty)
    }

    fn statements(&mut self, count: usize, depth: u32) {
        for _ in 0..count {
            match self.rng.u8(..12) {
                0 if depth > 0 => self.branch(depth - 1),
                1 if depth > 0 => self.repetition(depth - 1),
                2 | 3 => self.accesses(),
                _ => {
                    let value = self.computation();
                    self.pool.push(value);
                }
            }
        }
    }

    fn computation(&mut self) -> Value {
        let ty = self.any_type();
        let op = match (ty, self.rng.u8(..16)) {
            (_, 0) => {
                let operands = [self.value(Type::Bool), self.value(ty), self.value(ty)];
                return self.op(Op::Select, &operands, ty);
            }
            (Type::Ptr(_), _) => return self.pointer(ty),
            (_, 1..4) => {
                let from = if self.rng.u8(..6) == 0 { Type::Bool } else { self.pick(&INTEGERS) };
                let value = self.value(from);
                return self.resize(value, ty);
            }
            (Type::Bool, 4..12) => return self.comparison(),
            (Type::Bool, _) => self.pick(&[Op::And, Op::Or, Op::Xor]),
            (_, 4) => {
                let (op, value) = (self.pick(&[Op::Abs, Op::Clz, Op::Ctz, Op::Popcount]), self.value(ty));
                return self.op(op, &[value], ty);
            }
            (_, 5..7) => self.pick(&OTHERS),
            _ => self.pick(&FOLLOWED),
        };
        let operands = [self.value(ty), self.operand(ty)];
        self.op(op, &operands, ty)
    }

    /// Loads and stores near two pointers, so that some are adjacent and some overlap.
    fn accesses(&mut self) {
        let bases = [0, 1].map(|_| {
            let ty = self.pick(&POINTERS);
            self.value(ty)
        });
        let usual = self.pick(&INTEGERS);
        for _ in 0..self.rng.u8(1..9) {
            let ty = if self.rng.u8(..6) == 0 { self.pick(&INTEGERS) } else { usual };
            let (size, count) = (ty.bits(0) / 8, self.pick(&[1, 1, 1, 2]));
            let (base, offset) = (self.pick(&[bases[0], bases[0], bases[0], bases[1]]), size * self.rng.u32(..5));
            let elements: Vec<Value> = (0..count).map(|_| self.value(ty)).collect();
            let pointer = self.displace(base, offset.into());
            let inst = match self.rng.u8(..16) {
                0 => self.builder.append(Op::AtomicAdd, &[pointer, elements[0]], &[ty]),
                1..8 => self.builder.store(pointer, &elements, size),
                _ => self.builder.load(pointer, ty, count, size),
            };
            self.builder[inst].align = size;
            self.builder[inst].flags.set(Flags::VOLATILE, self.rng.u8(..16) == 0);
            self.pool.extend(self.builder[inst].results.iter().copied());
        }
    }

    /// Gives the block that `fill` builds as a scope of its own, with the values that it returns as the yields.
    fn block(&mut self, fill: impl FnOnce(&mut Self) -> Vec<Value>) -> Block {
        let (nodes, scope) = (self.builder.nodes.len(), self.pool.len());
        let yields = fill(self);
        self.pool.truncate(scope);
        self.builder.position.line += 1;
        Block { nodes: self.builder.nodes.split_off(nodes), yields }
    }

    fn types(&mut self) -> Vec<Type> {
        (0..self.rng.u8(..4)).map(|_| self.any_type()).collect()
    }

    fn values(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.value(ty)).collect()
    }

    fn merges(&mut self, types: &[Type]) -> Vec<Value> {
        let merges: Vec<Value> = types.iter().map(|&ty| self.builder.merge(ty)).collect();
        self.pool.extend(&merges);
        merges
    }

    fn branch(&mut self, depth: u32) {
        let (condition, types) = (self.value(Type::Bool), self.types());
        let arms = [0, 1].map(|_| {
            self.block(|this| {
                let count = this.rng.usize(..6);
                this.statements(count, depth);
                this.values(&types)
            })
        });
        let node = If { condition, arms, results: self.merges(&types), position: self.builder.position };
        self.builder.nodes.push(Node::If(Box::new(node)));
    }

    /// The first parameter counts the iterations, of which there are at most four.
    fn repetition(&mut self, depth: u32) {
        let (types, exit_types) = (self.types(), self.types());
        let initial = [vec![self.builder.constant(Type::I32, 0)], self.values(&types)].concat();
        let mut parameters = Vec::new();
        let mut body = self.block(|this| {
            parameters = this.merges(&[&[Type::I32], &types[..]].concat());
            let (next, bound) = (this.with_constant(Op::Add, parameters[0], 1), this.value(Type::I32));
            let bound = this.with_constant(Op::And, bound, 3);
            let repeat = this.op(Op::Ult, &[parameters[0], bound], Type::Bool);
            this.statements(6, depth);
            [vec![next], this.values(&types), this.values(&exit_types), vec![repeat]].concat()
        });
        let (repeat, exits) = (body.yields.pop().unwrap(), body.yields.split_off(parameters.len()));
        let (results, position) = (self.merges(&exit_types), self.builder.position);
        let node = Loop { parameters, initial, body, repeat, exits, results, position };
        self.builder.nodes.push(Node::Loop(Box::new(node)));
    }
}
