//! Turns a loop that adds to a float by compare-and-swap into the hardware's atomic addition.
//!
//! OpenCL C 1.2 has no other way to say it, and under contention nearly every swap fails. The loop's body then runs
//! once more, as if its swap had succeeded, for whatever else it computes.

use cruller_ir::{
    Block, Builder, Effect, Flags, Function, If, Inst, Loop, Node, Op, SecondaryMap, SlotData, Space, Type, Value,
};

/// The hardware takes subnormal floats for zero. That changes no sum of which one term is at least this large.
const LEAST_TERM: f32 = f32::MIN_POSITIVE * (1 << 26) as f32;

/// The result has inline PTX, so this comes last.
pub fn use_float_atomics(function: &mut Function) {
    let mut body = std::mem::take(&mut function.body);
    visit(function, &mut body);
    function.body = body;
}

fn visit(function: &mut Function, block: &mut Block) {
    let mut builder = Builder::new(function);
    for mut node in std::mem::take(&mut block.nodes) {
        node.blocks_mut().iter_mut().for_each(|inner| visit(&mut builder, inner));
        match node {
            Node::Loop(old) if let Some(addition) = Addition::find(&builder, &old) => {
                addition.replace(&mut builder, old)
            }
            _ => builder.nodes.push(node),
        }
    }
    block.nodes = builder.nodes;
}

struct Addition {
    swap: Inst,
    /// The loop's guess of the old value: a parameter, or what it loads.
    guess: Value,
    term: Value,
}

impl Addition {
    fn find(function: &Function, node: &Loop) -> Option<Self> {
        let insts = node.body.insts();
        let effects: Vec<_> =
            insts.iter().copied().filter(|&inst| function[inst].op.effect() != Effect::Pure).collect();
        let (&swap, loads) = effects.split_last().filter(|_| insts.len() == node.body.nodes.len())?;
        let [pointer, expected, new] = function.operands_of(*function[swap].results.first()?, Op::AtomicCompareSwap)?;
        let guess = match (loads, &node.parameters[..]) {
            ([], &[parameter]) => parameter,
            (&[load], []) if function[load].op == Op::Load && function[load].operands[0] == pointer => {
                function[load].results[..].try_into().map(|[value]: [Value; 1]| value).ok()?
            }
            _ => return None,
        };
        let uncast = |value: Value| function.operands_of(value, Op::Bitcast).map_or(value, |[source]| source);
        let is_guess = |value: Value| value == guess || uncast(value) == guess;
        let term = match function.operands_of(uncast(new), Op::Fadd)? {
            [old, term] | [term, old] if is_guess(old) => term,
            _ => return None,
        };
        let unequal = match function.complement(node.repeat) {
            Some(test) => function.operands_of(test, Op::Eq),
            None => function.operands_of(node.repeat, Op::Ne),
        }?;
        let (seen, inside) = (function[swap].results[0], node.body.definitions(function));
        let is_sound = is_guess(expected)
            && (unequal == [seen, expected] || unequal == [expected, seen])
            && [pointer, term].iter().all(|value| !inside.contains(value) && *value != guess)
            && function.ty(pointer) == Type::Ptr(Space::Global)
            && matches!(function.ty(term), Type::F32 | Type::F64);
        is_sound.then_some(Self { swap, guess, term })
    }

    fn replace(&self, builder: &mut Builder, mut old: Box<Loop>) {
        let (results, position) = (old.results.clone(), old.position);
        builder.position = position;
        let condition = if builder.ty(self.term) == Type::F32 {
            let least = builder.constant(Type::F32, LEAST_TERM.to_bits().into());
            let size = builder.pure(Op::Fabs, &[self.term]);
            builder.pure(Op::Fle, &[least, size])
        } else {
            builder.boolean(true)
        };
        let added = builder.block(|inner| self.add(inner, &old));
        old.results = builder.merges_like(&results);
        let retried = Block { yields: old.results.clone(), nodes: vec![Node::Loop(old)] };
        builder.nodes.push(Node::If(Box::new(If { condition, arms: [added, retried], results, position })));
    }

    /// Gives the loop's exits.
    fn add(&self, builder: &mut Builder, old: &Loop) -> Vec<Value> {
        let (swap, ty) = (builder[self.swap].clone(), builder.ty(self.term));
        let (register, name) = if ty == Type::F32 { ('f', "f32") } else { ('d', "f64") };
        let fence = if swap.flags.contains(Flags::ORDERED) { "membar.gl;" } else { "" };
        let bytes =
            format!("={register},l,{register}\0{fence} atom.global.add.{name} $0, [$1], $2; {fence}").into_bytes();
        let text = builder.add_slot(SlotData { space: Space::Constant, size: bytes.len() as u32, align: 1, bytes });
        let addition = builder.append(Op::Assembly, &[text, swap.operands[0], self.term], &[ty]);
        let (seen, mut names) = (builder[addition].results[0], SecondaryMap::<Value, Option<Value>>::new());
        for value in [self.guess, swap.results[0]] {
            let ty = builder.ty(value);
            names[value] = Some(builder.typed(Op::Bitcast, &[seen], ty));
        }
        for inst in old.body.insts() {
            if builder[inst].op.effect() == Effect::Pure {
                let copy = builder.duplicate(inst, |value| names[value].unwrap_or(value));
                names[builder[inst].results[0]] = Some(builder[copy].results[0]);
            }
        }
        old.exits.iter().map(|&exit| names[exit].unwrap_or(exit)).collect()
    }
}
