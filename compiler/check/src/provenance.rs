//! Follows each pointer from the object that it was derived from.
//!
//! A pointer gets four companions that go wherever it goes. So an access that jumps from one buffer into another is
//! still a fault. A pointer that was loaded or made from an integer has none.

use cruller_ir::passes::Roots;
use cruller_ir::{Block, Builder, EntitySet, Function, Inst, Leaf, Node, Op, SecondaryMap, System, Type, Value};
use cruller_program::ParameterKind;
use cruller_program::check::{Bounds, Object};

use crate::launch::Launch;

/// The companions of a pointer. All are 64-bit integers.
#[derive(Clone, Copy)]
pub struct Place {
    /// An index into [`Provenance::objects`].
    pub object: Value,
    /// From the start of the object.
    pub offset: Value,
    pub readable: Value,
    pub writable: Value,
}

impl Place {
    fn values(self) -> [Value; 4] {
        [self.object, self.offset, self.readable, self.writable]
    }
}

pub struct Provenance {
    pub objects: Vec<Object>,
    pub roots: Roots,
    places: SecondaryMap<Value, Option<Place>>,
    /// The roots that lead to the driver's own memory, which only the builtins touch.
    trusted: EntitySet<Value>,
    /// The pointers that may be of unknown origin.
    lost: EntitySet<Value>,
}

impl Provenance {
    /// Adds the companions to a function. Those that no check needs are dead code.
    pub fn track(function: &mut Function, launch: Launch) -> Self {
        let mut this = Self {
            objects: vec![Object::Null],
            roots: Roots::new(function, launch.facts),
            places: SecondaryMap::new(),
            trusted: EntitySet::new(),
            lost: EntitySet::new(),
        };
        for (value, leaf) in function.used_leaves() {
            if function.ty(value).space().is_some() {
                this.leaf(function, launch, value, leaf);
            }
        }
        this.find_lost(function);
        let mut body = std::mem::take(&mut function.body);
        this.block(function, &mut body);
        function.body = body;
        this
    }

    pub fn place(&self, pointer: Value) -> Option<Place> {
        self.places[pointer]
    }

    pub fn is_trusted(&self, pointer: Value) -> bool {
        self.trusted.contains(self.roots.of(pointer))
    }

    fn leaf(&mut self, function: &mut Function, launch: Launch, value: Value, leaf: Leaf) {
        use ParameterKind::{Constant, Global, Local};
        let kind = |index: u32| launch.signature.parameters[index as usize].kind;
        let whole = |function: &mut Function, size: u32| {
            [0, size, size].map(|number| function.constant(Type::I64, number.into()))
        };
        let (object, [offset, readable, writable]) = match leaf {
            Leaf::Constant(0) | Leaf::Undefined => (Object::Null, whole(function, 0)),
            Leaf::Argument { index, .. } if matches!(kind(index), Global | Constant | Local { .. }) => {
                (Object::Parameter(index), launch.bounds(function, Some(index)))
            }
            Leaf::System(System::ProgramData) => (Object::ProgramData, launch.bounds(function, None)),
            Leaf::Slot(slot) => {
                let (space, size) = (function.slots[slot].space.to_string(), function.slots[slot].size);
                (Object::Variable { space, name: function.slot_names[slot].clone(), size }, whole(function, size))
            }
            _ => return self.trust(function, value),
        };
        self.objects.push(object);
        let object = function.constant(Type::I64, self.objects.len() as u64 - 1);
        self.places[value] = Some(Place { object, offset, readable, writable });
    }

    fn trust(&mut self, function: &mut Function, root: Value) {
        let Bounds { offset, readable, writable } = Bounds::NONE;
        let [object, offset, readable, writable] =
            [0, offset, readable, writable].map(|number| function.constant(Type::I64, number));
        self.places[root] = Some(Place { object, offset, readable, writable });
        self.trusted.insert(root);
    }

    fn find_lost(&mut self, function: &mut Function) {
        let (mut users, sources) = (SecondaryMap::<Value, Vec<Value>>::new(), function.body.merge_sources());
        let mut work = Vec::new();
        for pointer in function.body.definitions(function) {
            let inputs = match function.producer(pointer) {
                _ if function.ty(pointer).space().is_none() => continue,
                Some(data) if matches!(data.op, Op::PtrAdd | Op::SpaceCast | Op::Select) => &data.operands,
                Some(_) if self.is_read_from_trusted(function, pointer) => {
                    self.trust(function, pointer);
                    continue;
                }
                Some(_) => {
                    work.push(pointer);
                    continue;
                }
                None => &sources[pointer],
            };
            inputs.iter().for_each(|&input| users[input].push(pointer));
        }
        while let Some(pointer) = work.pop() {
            if self.lost.insert(pointer) {
                work.extend(&users[pointer]);
            }
        }
    }

    /// Such is the address of an image's pixels.
    fn is_read_from_trusted(&self, function: &Function, pointer: Value) -> bool {
        let bits = function.operands_of(pointer, Op::Bitcast).map_or(pointer, |[bits]| bits);
        function.operands_of(bits, Op::Load).is_some_and(|[address]| self.is_trusted(address))
    }

    fn is_followed(&self, function: &Function, value: Value) -> bool {
        function.ty(value).space().is_some() && !self.lost.contains(value)
    }

    fn known(&self, pointer: Value) -> Place {
        self.places[pointer].expect("a pointer that is not lost is made of such pointers")
    }

    /// Sets a pointer's place. If it has only one root, just the offset can have changed.
    fn define(&mut self, pointer: Value, [object, offset, readable, writable]: [Value; 4]) {
        let root = self.places[self.roots.of(pointer)];
        self.places[pointer] = Some(Place { offset, ..root.unwrap_or(Place { object, offset, readable, writable }) });
    }

    /// Adds to `values` the companions of those that feed followed `targets`.
    fn feed(&self, function: &Function, values: &mut Vec<Value>, targets: &[Value]) {
        let pairs = values.iter().zip(targets).filter(|&(_, &target)| self.is_followed(function, target));
        let companions: Vec<_> = pairs.flat_map(|(&value, _)| self.known(value).values()).collect();
        values.extend(companions);
    }

    /// Adds to `targets` new companions for those that are followed.
    fn merge(&mut self, function: &mut Function, targets: &mut Vec<Value>) {
        for target in targets.clone() {
            if self.is_followed(function, target) {
                let companions = [(); 4].map(|()| function.merge(Type::I64));
                self.define(target, companions);
                targets.extend(companions);
            }
        }
    }

    fn block(&mut self, function: &mut Function, block: &mut Block) {
        let mut builder = Builder::new(function);
        for mut node in std::mem::take(&mut block.nodes) {
            builder.position = node.position(&builder);
            match &mut node {
                Node::Inst(inst) => self.inst(&mut builder, *inst),
                Node::If(node) => {
                    for arm in &mut node.arms {
                        self.block(&mut builder, arm);
                        self.feed(&builder, &mut arm.yields, &node.results);
                    }
                    self.merge(&mut builder, &mut node.results);
                }
                Node::Loop(node) => {
                    self.feed(&builder, &mut node.initial, &node.parameters);
                    self.merge(&mut builder, &mut node.parameters);
                    self.block(&mut builder, &mut node.body);
                    self.feed(&builder, &mut node.body.yields, &node.parameters);
                    self.feed(&builder, &mut node.exits, &node.results);
                    self.merge(&mut builder, &mut node.results);
                }
            }
            builder.nodes.push(node);
        }
        block.nodes = builder.nodes;
    }

    fn inst(&mut self, builder: &mut Builder, inst: Inst) {
        let data = builder[inst].clone();
        let Some(&result) = data.results.first().filter(|&&result| self.is_followed(builder, result)) else { return };
        let companions = match (data.op, &data.operands[..]) {
            (Op::SpaceCast, &[pointer]) => self.known(pointer).values(),
            (Op::PtrAdd, &[pointer, bytes]) => {
                let (place, bytes) = (self.known(pointer), builder.resize(bytes, Type::I64, true));
                Place { offset: builder.pure(Op::Add, &[place.offset, bytes]), ..place }.values()
            }
            (Op::Select, &[condition, a, b]) => {
                let [a, b] = [a, b].map(|pointer| self.known(pointer).values());
                std::array::from_fn(|index| builder.pure(Op::Select, &[condition, a[index], b[index]]))
            }
            _ => return,
        };
        self.define(result, companions);
    }
}
