//! Merges accesses to adjacent elements into one. It finds the most after [`super::narrow_addresses`].
//!
//! Within a block, loads move up to the first of their run and stores down to the last, past whatever cannot alias.

use cruller_program::Facts;

use super::{Address, Roots};
use crate::{Block, Builder, Effect, Function, Inst, InstData, MAX_ELEMENTS, Node, Op, SecondaryMap, Value, Values};

/// The most runs that may wait for more members at once. This keeps the pass linear.
const MAX_OPEN: usize = 32;

/// Merges the plain loads and stores for which `wanted` holds. Elements of a run may differ in type, but not in size.
pub fn merge_accesses(function: &mut Function, facts: &Facts, wanted: impl Fn(&InstData) -> bool) {
    if super::Optional::Merge.is_off() {
        return;
    }
    let roots = Roots::new(function, facts);
    let mut finder = Finder { function, facts, roots, wanted, closed: Vec::new() };
    finder.block(&function.body);
    let mut runs: Vec<Vec<Member>> = finder.closed.into_iter().flat_map(Group::runs).collect();
    runs.retain(|run| run.len() > 1);
    let mut run_of = SecondaryMap::<Inst, Option<usize>>::new();
    for (index, run) in runs.iter().enumerate() {
        run.iter().for_each(|member| run_of[member.inst] = Some(index));
    }
    let mut loaded = SecondaryMap::<Inst, Values>::new();
    super::rewrite(function, |builder, inst| {
        let run = &runs[run_of[inst]?];
        let this = run.iter().find(|member| member.inst == inst)?;
        let is_store = builder[inst].op == Op::Store;
        if run.iter().all(|other| if is_store { other.order <= this.order } else { other.order >= this.order }) {
            emit(builder, run, this, &mut loaded);
        }
        Some(std::mem::take(&mut loaded[inst]))
    });
    super::simplify(function);
}

/// Builds the access for a run in the place of its member `here`, and notes the values that each member loads.
fn emit(builder: &mut Builder, run: &[Member], here: &Member, loaded: &mut SecondaryMap<Inst, Values>) {
    let (first, address) = (builder[run[0].inst].clone(), builder[here.inst].operands[0]);
    let pointer = builder.displace(address, run[0].start - here.start);
    let ty = builder.ty(first.elements()[0]);
    let elements: Vec<Value> = run.iter().flat_map(|member| builder[member.inst].elements()).copied().collect();
    if first.op == Op::Store {
        let elements: Vec<Value> = elements.iter().map(|&value| builder.typed(Op::Bitcast, &[value], ty)).collect();
        builder.store(pointer, &elements, first.align);
        return;
    }
    let load = builder.load(pointer, ty, elements.len(), first.align);
    let mut results = builder[load].results.clone().into_iter();
    for member in run {
        for (old, new) in builder[member.inst].results.clone().into_iter().zip(&mut results) {
            let ty = builder.ty(old);
            loaded[member.inst].push(builder.typed(Op::Bitcast, &[new], ty));
        }
    }
}

#[derive(Clone, Copy)]
struct Member {
    inst: Inst,
    /// Its place in the block.
    order: usize,
    /// Its displacement, and that of its end.
    start: i64,
    end: i64,
}

/// Accesses that differ only in displacement, and that may all move to the place of any one.
struct Group {
    op: Op,
    address: Address,
    size: u32,
    members: Vec<Member>,
}

impl Group {
    fn runs(mut self) -> Vec<Vec<Member>> {
        self.members.sort_by_key(|member| member.start);
        let limit = MAX_ELEMENTS as i64 * i64::from(self.size);
        let mut runs: Vec<Vec<Member>> = Vec::new();
        for member in self.members {
            match runs.last_mut() {
                Some(run) if run[run.len() - 1].end == member.start && member.end - run[0].start <= limit => {
                    run.push(member)
                }
                _ => runs.push(vec![member]),
            }
        }
        runs
    }
}

struct Finder<'a, F> {
    function: &'a Function,
    facts: &'a Facts,
    roots: Roots,
    wanted: F,
    closed: Vec<Group>,
}

impl<F: Fn(&InstData) -> bool> Finder<'_, F> {
    fn block(&mut self, block: &Block) {
        let function = self.function;
        let mut open: Vec<Group> = Vec::new();
        for (order, node) in block.nodes.iter().enumerate() {
            match node {
                Node::Inst(inst)
                    if matches!(function[*inst].op, Op::Load | Op::Store) && function[*inst].is_plain() =>
                {
                    self.access(&mut open, *inst, order);
                }
                _ if node.any_inst(function, &|data| data.op.effect() != Effect::Pure) => self.closed.append(&mut open),
                _ => {}
            }
            node.blocks().iter().for_each(|inner| self.block(inner));
        }
        self.closed.append(&mut open);
    }

    fn access(&mut self, open: &mut Vec<Group>, inst: Inst, order: usize) {
        let (function, data) = (self.function, &self.function[inst]);
        let (address, size) = (Address::of(function, data.operands[0]), function.bytes(data.elements()[0]));
        let start = address.displacement;
        let member =
            Member { inst, order, start, end: start.saturating_add(i64::from(size) * data.elements().len() as i64) };
        let is_sibling = |group: &Group| (group.address.base, group.address.offset) == (address.base, address.offset);
        self.closed.extend(open.extract_if(.., |group| match (group.op, data.op) {
            (Op::Load, Op::Load) => false,
            (Op::Store, _) if is_sibling(group) => {
                group.members.iter().any(|other| other.start < member.end && member.start < other.end)
            }
            _ => self.roots.may_alias(function, self.facts, group.address.base, address.base),
        }));
        if !(self.wanted)(data) || function.ty(data.elements()[0]).space().is_some() {
            return;
        }
        match open.iter_mut().find(|group| is_sibling(group) && (group.op, group.size) == (data.op, size)) {
            Some(group) => group.members.push(member),
            None => open.push(Group { op: data.op, address, size, members: vec![member] }),
        }
        let is_full = |group: &mut Group| group.op == Op::Store && group.members.len() == 16 * MAX_ELEMENTS;
        self.closed.extend(open.extract_if(.., is_full));
        self.closed.extend(open.drain(..open.len().saturating_sub(MAX_OPEN)));
    }
}
