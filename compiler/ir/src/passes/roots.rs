//! Finds the buffer or slot that each pointer points into.

use cruller_program::{ArgumentFact, Facts};

use crate::{Definition, EntitySet, Function, Leaf, Op, SecondaryMap, Space, Type, Value};

/// For each pointer, the value that it is a displacement of.
///
/// A root is a leaf where the whole chain is visible. Otherwise it is a pointer that was loaded, made from an integer,
/// or chosen among several roots.
pub struct Roots {
    roots: SecondaryMap<Value, Option<Value>>,
    /// The roots that may point into memory of any size.
    unbounded: EntitySet<Value>,
}

impl Roots {
    /// Analyses a function.
    pub fn new(function: &Function, facts: &Facts) -> Self {
        let mut this = Self { roots: SecondaryMap::new(), unbounded: EntitySet::new() };
        for (value, leaf) in function.used_leaves() {
            let Type::Ptr(space) = function.ty(value) else { continue };
            this.roots[value] = (leaf != Leaf::Undefined).then_some(value);
            if (is_address(leaf) || facts.huge && matches!(leaf, Leaf::Argument { .. })) && space != Space::Local {
                this.unbounded.insert(value);
            }
        }
        let sources = function.body.merge_sources();
        let mut pointers = function.body.definitions(function);
        pointers.retain(|&value| function.ty(value).space().is_some());
        while pointers.iter().fold(false, |changed, &pointer| {
            let inputs = match function.definition(pointer) {
                Definition::Inst(inst) => match function[inst].op {
                    Op::PtrAdd | Op::SpaceCast => &function[inst].operands[..1],
                    Op::Select => &function[inst].operands[1..],
                    _ => &[],
                },
                _ => &sources[pointer],
            };
            let is_merge = function.definition(pointer) == Definition::Merge;
            let hides_root = is_merge && inputs.iter().any(|&input| this.is_computed_root(function, input, pointer));
            this.update(pointer, inputs, hides_root) | changed
        }) {}
        this
    }

    /// Whether the root of a merge's input is computed. It may then be out of scope, or stale, where the merge is.
    fn is_computed_root(&self, function: &Function, input: Value, merge: Value) -> bool {
        self.roots[input].is_some_and(|root| root != merge && function.as_leaf(root).is_none())
    }

    /// Takes a pointer's inputs into account, and tells whether that changed anything.
    fn update(&mut self, pointer: Value, inputs: &[Value], hides_root: bool) -> bool {
        let roots: Vec<Value> = inputs.iter().filter_map(|&input| self.roots[input]).collect();
        let is_own = hides_root
            || inputs.is_empty()
            || self.roots[pointer] == Some(pointer)
            || roots.iter().any(|&r| r != roots[0]);
        let root = if is_own { Some(pointer) } else { roots.first().copied() };
        let unbounded = inputs.is_empty() || roots.iter().any(|&root| self.unbounded.contains(root));
        (is_own && unbounded && self.unbounded.insert(pointer))
            | (std::mem::replace(&mut self.roots[pointer], root) != root)
    }

    /// A pointer's root. An undefined pointer is its own.
    pub fn of(&self, pointer: Value) -> Value {
        self.roots[pointer].unwrap_or(pointer)
    }

    /// Whether a pointer is into memory of at most [`cruller_program::SMALL_LIMIT`] bytes.
    pub fn is_small(&self, pointer: Value) -> bool {
        self.roots[pointer].is_some_and(|root| !self.unbounded.contains(root))
    }

    /// Whether one work-item could reach the same byte through both pointers.
    pub fn may_alias(&self, function: &Function, facts: &Facts, a: Value, b: Value) -> bool {
        let roots = [self.of(a), self.of(b)];
        let spaces = roots.map(|root| match function.ty(root).space() {
            Some(Space::Constant) => Some(Space::Global),
            space => space,
        });
        if spaces[0] != spaces[1] && !spaces.contains(&Some(Space::Generic)) {
            return false;
        }
        let objects = roots.map(|root| function.as_leaf(root).filter(|&leaf| !is_address(leaf)));
        let [Some(first), Some(second)] = objects else { return true };
        let stands_alone = |leaf: Leaf| match leaf {
            Leaf::Argument { index, .. } => {
                matches!(facts.arguments.get(&index), Some(ArgumentFact::Buffer { disjoint: true, .. }))
                    || spaces[0] == Some(Space::Local)
            }
            _ => true,
        };
        first == second || !(stands_alone(first) || stands_alone(second))
    }

    /// The roots whose pointers serve as anything but the addresses of accesses. All accesses to any other root that
    /// is a leaf are in plain sight.
    pub fn escaping(&self, function: &Function) -> EntitySet<Value> {
        let mut escaping = EntitySet::new();
        let sources = function.body.merge_sources();
        for value in function.body.definitions(function) {
            escaping
                .extend(sources[value].iter().map(|&source| self.of(source)).filter(|&root| root != self.of(value)));
        }
        for data in function.body.insts().into_iter().map(|inst| &function[inst]) {
            let operands = data.operands.iter().skip(data.op.is_access().into());
            let result = data.results.first().map(|&result| self.of(result));
            escaping.extend(operands.map(|&operand| self.of(operand)).filter(|&root| Some(root) != result));
        }
        escaping
    }
}

/// Whether a pointer was made from an integer that is known, as a launch fact may be. It can point into anything.
fn is_address(leaf: Leaf) -> bool {
    matches!(leaf, Leaf::Constant(1..))
}
