//! Checks the invariants that every pass may assume and must keep:
//!
//! - Each value is defined once, by the node that its definition names, and is in scope at each use.
//! - Operands and results have the classes of their operation, and conversions change the width as they say.
//! - An access has an alignment that is a power of two, and does not write constant memory.
//! - Conditions are `Bool`. Yields, exits and initial values match the results and parameters that they feed.

use crate::{Block, Class, Definition, Effect, EntitySet, Function, Inst, MAX_ELEMENTS, Node, Op, Space, Type, Value};

/// A broken invariant, which is a fault of the compiler.
#[derive(Debug, thiserror::Error)]
#[error("invalid IR: {0}")]
pub struct VerifyError(String);

/// Checks a function.
pub fn verify(function: &Function) -> Result<(), VerifyError> {
    let mut verifier = Verifier { function, defined: EntitySet::new(), visible: EntitySet::new(), scope: Vec::new() };
    verifier.block(&function.body, &[]).map_err(VerifyError)
}

type Outcome = Result<(), String>;

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Outcome {
    if holds { Ok(()) } else { Err(complaint()) }
}

struct Verifier<'f> {
    function: &'f Function,
    defined: EntitySet<Value>,
    visible: EntitySet<Value>,
    scope: Vec<Value>,
}

impl Verifier<'_> {
    /// Checks a block whose yields feed `targets`. Its values stay in scope.
    fn block(&mut self, block: &Block, targets: &[Value]) -> Outcome {
        block.nodes.iter().try_for_each(|node| self.node(node))?;
        self.feed(&block.yields, targets)
    }

    fn node(&mut self, node: &Node) -> Outcome {
        let depth = self.scope.len();
        let mut definition = Definition::Merge;
        match node {
            Node::Inst(inst) => {
                definition = Definition::Inst(*inst);
                self.inst(*inst).map_err(|complaint| format!("{complaint} in {:?}", self.function[*inst]))?;
            }
            Node::If(node) => {
                self.condition(node.condition)?;
                for arm in &node.arms {
                    self.block(arm, &node.results)?;
                    self.leave(depth);
                }
            }
            Node::Loop(node) => {
                self.feed(&node.initial, &node.parameters)?;
                self.define(&node.parameters, Definition::Merge)?;
                self.block(&node.body, &node.parameters)?;
                self.condition(node.repeat)?;
                self.feed(&node.exits, &node.results)?;
                self.leave(depth);
            }
        }
        self.define(node.results(self.function), definition)
    }

    fn leave(&mut self, depth: usize) {
        for value in self.scope.drain(depth..) {
            self.visible.remove(value);
        }
    }

    fn define(&mut self, values: &[Value], definition: Definition) -> Outcome {
        values.iter().try_for_each(|&value| {
            self.visible.insert(value);
            self.scope.push(value);
            require(self.function.definition(value) == definition, || format!("{value} has another definition"))?;
            require(self.defined.insert(value), || format!("{value} is defined twice"))
        })
    }

    fn read(&self, value: Value) -> Result<Type, String> {
        let visible = self.visible.contains(value) || self.function.as_leaf(value).is_some();
        require(visible, || format!("{value} is not in scope"))?;
        Ok(self.function.ty(value))
    }

    fn condition(&self, value: Value) -> Outcome {
        require(self.read(value)? == Type::Bool, || format!("the condition {value} is not a bool"))
    }

    fn feed(&self, sources: &[Value], targets: &[Value]) -> Outcome {
        require(sources.len() == targets.len(), || format!("{sources:?} and {targets:?} differ in number"))?;
        sources.iter().zip(targets).try_for_each(|(&source, &target)| {
            require(self.read(source)? == self.function.ty(target), || format!("{source} and {target} differ in type"))
        })
    }

    fn inst(&self, inst: Inst) -> Outcome {
        let (function, data) = (self.function, &self.function[inst]);
        let mut types = data.operands.iter().map(|&value| self.read(value)).collect::<Result<Vec<_>, _>>()?;
        types.extend(data.results.iter().map(|&value| function.ty(value)));
        let (operands, results) = data.op.signature();
        let fits = matches(operands, &types[..data.operands.len()], 0) && matches(results, &types, data.operands.len());
        require(fits, || format!("the types {types:?} do not fit"))?;
        if data.op.is_access() {
            require(data.align.is_power_of_two(), || "no alignment".into())?;
            let writes_constant = data.op.effect() == Effect::Write && types[0] == Type::Ptr(Space::Constant);
            require(!writes_constant, || "a write to constant memory".into())?;
        }
        let width = |index: usize| types[index].bits(function.pointer_bits);
        let converts = match data.op {
            Op::Trunc => width(0) > width(1),
            Op::Zext | Op::Sext => width(0) < width(1),
            Op::Fconvert => width(0) != width(1),
            Op::Bitcast => width(0) == width(1) && types[0].is_int() != types[1].is_int(),
            _ => true,
        };
        require(converts, || format!("no such conversion between {types:?}"))
    }
}

/// Whether `types[start..]` fit `classes`.
fn matches(classes: &[Class], types: &[Type], start: usize) -> bool {
    let count = types.len() - start;
    let counts = match classes.last() {
        Some(Class::More) => classes.len() - 1..=classes.len() - 2 + MAX_ELEMENTS,
        Some(Class::Rest) => classes.len() - 1..=usize::MAX,
        _ => classes.len()..=classes.len(),
    };
    counts.contains(&count)
        && (start..types.len()).all(|index| {
            let ty = types[index];
            match classes[(index - start).min(classes.len() - 1)] {
                Class::Bool => ty == Type::Bool,
                Class::I32 => ty == Type::I32,
                Class::F32 => ty == Type::F32,
                Class::Int => ty.is_int(),
                Class::Bits => ty.is_int() || ty == Type::Bool,
                Class::Float => ty.is_float(),
                Class::Ptr => ty.space().is_some(),
                Class::Data => ty != Type::Bool,
                Class::Any | Class::Rest => true,
                Class::Same | Class::More => ty == types[index - 1],
                Class::First => ty == types[0],
            }
        })
}
