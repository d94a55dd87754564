//! Takes words of local memory from the registers that they were stored from.
//!
//! Where all indices are known, so is the work-item that last stored each word. A load of a work-item's own word needs
//! no instruction, and one from within its warp is a shuffle. Stores that nothing loads any more then go, and
//! [`super::weaken_barriers`] finds nothing for the barriers between them to do.

use cruller_ir::passes::{self, Address};
use cruller_ir::{
    Block, Builder, Effect, EntitySet, Flags, Function, If, Inst, InstData, Node, Op, SecondaryMap, Space, Type, Value,
};
use cruller_program::Facts;
use cruller_program::nvidia::WARP_SIZE;
use rustc_hash::FxHashMap;

use super::group::Group;
use super::local::{arrays, may_spin, thread_number};
use crate::traffic::BANK;

const LANES: usize = WARP_SIZE as usize;

/// Needs narrow addresses. Without `may_shuffle`, only a work-item's own words are taken from registers.
pub fn bypass_local_memory(function: &mut Function, facts: &Facts, may_shuffle: bool) {
    let mut known = EntitySet::new();
    known.extend(arrays(function, facts, Space::Local).into_iter().flat_map(|array| array.accesses));
    // A loop that spins may also wait for a store that comes after it in the text.
    let group = (!may_spin(function) && !known.is_empty()).then(|| Group::new(function, facts)).flatten();
    let Some((group, local_size)) = group.zip(facts.local_size) else { return };
    let (mut body, items) = (std::mem::take(&mut function.body), group.items());
    let mut walk = Walk { group, local_size, may_shuffle, known, state: State::default() };
    walk.block(function, &mut body, &items);
    let State { names, stores, needed, .. } = walk.state;
    passes::rename(function, &mut body, &|value| names[value].unwrap_or(value));
    function.body = body;
    passes::rewrite(function, |_, inst| (stores.contains(inst) && !needed.contains(inst)).then(Default::default));
    passes::simplify(function);
}

fn may_acquire(data: &InstData) -> bool {
    data.flags.contains(Flags::ORDERED) || matches!(data.op, Op::GroupFence | Op::DeviceFence | Op::Assembly)
}

/// What a word holds.
#[derive(Clone, Copy)]
struct Word {
    store: Inst,
    item: usize,
    value: Value,
    /// The index of the open block that the value is in scope in.
    depth: usize,
}

#[derive(Default)]
struct State {
    /// By the array and the offset.
    words: FxHashMap<(Value, u32), Word>,
    /// The new nodes of each open block, the outermost first.
    open: Vec<Vec<Node>>,
    /// The new results of branches that are still open, which are not yet in scope.
    unfinished: Vec<Value>,
    names: SecondaryMap<Value, Option<Value>>,
    /// The stores that were followed, and those of them that something still loads.
    stores: EntitySet<Inst>,
    needed: EntitySet<Inst>,
    /// Since the last barrier a work-item may have acquired from another, whose accesses may come later in the text.
    is_out_of_order: bool,
}

struct Walk {
    group: Group,
    local_size: [u32; 3],
    may_shuffle: bool,
    /// The accesses to arrays that are in plain sight.
    known: EntitySet<Inst>,
    state: State,
}

impl Walk {
    /// Exactly `items` run the block.
    fn block(&mut self, function: &mut Function, block: &mut Block, items: &[usize]) {
        let depth = self.state.open.len();
        self.state.open.push(Vec::new());
        for mut node in std::mem::take(&mut block.nodes) {
            let is_barrier = depth == 0 && node.as_inst(function).is_some_and(|data| data.op == Op::Barrier);
            self.state.is_out_of_order =
                !is_barrier && (self.state.is_out_of_order || node.any_inst(function, &may_acquire));
            match &mut node {
                Node::Inst(inst) if self.known.contains(*inst) => {
                    if self.access(function, *inst, items) {
                        continue;
                    }
                }
                Node::If(branch) if let Some(arms) = self.group.split(branch, items) => {
                    let outer = self.state.unfinished.len();
                    arms.iter().enumerate().for_each(|(index, items)| self.arm(function, branch, index, items));
                    self.state.unfinished.truncate(outer);
                }
                Node::Inst(_) => {}
                _ => {
                    let mut inner: Vec<_> = node.blocks().iter().flat_map(Block::insts).collect();
                    inner.retain(|&inst| self.known.contains(inst));
                    inner.into_iter().for_each(|inst| self.lose_track(function, &function[inst]));
                }
            }
            self.state.open[depth].push(node);
        }
        block.nodes = self.state.open.pop().expect("it was pushed above");
    }

    /// What an arm stores becomes a result of its branch.
    fn arm(&mut self, function: &mut Function, node: &mut If, index: usize, items: &[usize]) {
        self.block(function, &mut node.arms[index], items);
        let depth = self.state.open.len() - 1;
        let mut inside: Vec<_> = self.state.words.values_mut().filter(|word| word.depth > depth).collect();
        inside.sort_by_key(|word| word.value);
        for same in inside.chunk_by_mut(|a, b| a.value == b.value) {
            let ty = function.ty(same[0].value);
            let mut yields = [function.undefined(ty); 2];
            yields[index] = same[0].value;
            let value = node.add_result(function, yields);
            self.state.unfinished.push(value);
            same.iter_mut().for_each(|word| (word.value, word.depth) = (value, depth));
        }
    }

    /// Allows for an access that may reach any word of its array.
    fn lose_track(&mut self, function: &Function, data: &InstData) {
        let (State { words, needed, .. }, array) = (&mut self.state, Address::of(function, data.operands[0]).base);
        needed.extend(words.iter().filter(|(key, _)| key.0 == array).map(|(_, word)| word.store));
        words.retain(|key, _| key.0 != array || data.op.effect() != Effect::Write);
    }

    /// Tells whether the access is a load that was replaced.
    fn access(&mut self, function: &mut Function, inst: Inst, items: &[usize]) -> bool {
        let data = function[inst].clone();
        let is_word = matches!(data.op, Op::Load | Op::Store)
            && data.align >= BANK
            && matches!(data.elements(), &[only] if matches!(function.ty(only), Type::I32 | Type::F32));
        let is_followed = is_word && !self.state.is_out_of_order;
        let Some(offsets) = self.group.offsets(function, &data, items).filter(|_| is_followed) else {
            self.lose_track(function, &data);
            return false;
        };
        let (array, state) = (Address::of(function, data.operands[0]).base, &mut self.state);
        if data.op == Op::Store {
            let value = state.names[data.operands[1]].unwrap_or(data.operands[1]);
            let word = |item| Word { store: inst, item, value, depth: state.open.len() - 1 };
            state.words.extend(offsets.iter().zip(items).map(|(&offset, &item)| ((array, offset), word(item))));
            state.stores.insert(inst);
            return false;
        }
        let words: Vec<_> = offsets.iter().filter_map(|&offset| state.words.get(&(array, offset)).copied()).collect();
        let value = (words.len() == items.len()).then(|| self.fetch(function, &data, &words, items)).flatten();
        self.state.names[data.results[0]] = value;
        self.state.needed.extend(words.iter().filter(|_| value.is_none()).map(|word| word.store));
        value.is_some()
    }

    /// The value of a load, made in the block where all who stored it are active.
    fn fetch(&mut self, function: &mut Function, load: &InstData, words: &[Word], items: &[usize]) -> Option<Value> {
        let (first, item) = (*words.first().filter(|word| !self.state.unfinished.contains(&word.value))?, items[0]);
        let all = |source: &dyn Fn(usize) -> usize| {
            words.iter().zip(items).all(|(word, &item)| {
                (word.value, word.depth, word.item)
                    == (first.value, first.depth, item / LANES * LANES + source(item) % LANES)
            })
        };
        let ahead = first.item.wrapping_sub(item) % LANES;
        let (op, constant) = match () {
            () if all(&|item| item) => (None, 0),
            () if !self.may_shuffle => return None,
            () if all(&|_| first.item) => (Some(Op::And), 0),
            () if all(&|item| item + ahead) => (Some(Op::Add), ahead),
            () if all(&|other| other ^ item ^ first.item) => (Some(Op::Xor), item ^ first.item),
            () => return None,
        };
        let mut builder = Builder::new(function);
        builder.position = load.position;
        let mut value = first.value;
        if let Some(op) = op {
            let thread = thread_number(&mut builder, self.local_size);
            let lane = builder.with_constant(op, thread, constant as u64);
            let lane = builder.with_constant(Op::Add, lane, if op == Op::And { first.item as u64 } else { 0 });
            let lane = builder.with_constant(Op::Urem, lane, WARP_SIZE.into());
            let bits = builder.typed(Op::Bitcast, &[value], Type::I32);
            let shuffle = builder.append(Op::Shuffle, &[bits, lane], &[Type::I32]);
            value = builder[shuffle].results[0];
        }
        let ty = builder.ty(load.results[0]);
        let value = builder.typed(Op::Bitcast, &[value], ty);
        self.state.open[first.depth].append(&mut builder.nodes);
        // Two casts may cancel, and leave a load that was itself replaced.
        Some(self.state.names[value].unwrap_or(value))
    }
}
