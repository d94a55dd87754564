//! Counts the work-items that reach each barrier that not all provably reach.

use cruller_ir::shapes::{Scope, Shapes, Tile};
use cruller_ir::{
    Block, Builder, Dim, EntitySet, Flags, Function, Inst, Leaf, Node, Op, SlotData, Space, System, Type, Value,
    Values, passes,
};
use cruller_program::Facts;
use cruller_program::check::Test;

use crate::report::Reporter;

pub fn count_arrivals(function: &mut Function, facts: &Facts, reporter: &mut Reporter) {
    let (shapes, mut doubtful) = (Shapes::new(function, facts, Tile::ITEM), EntitySet::new());
    find_doubtful(function, &shapes, &function.body, Scope::Launch, &mut doubtful);
    let counter = function.add_slot(SlotData { space: Space::Local, size: 4, align: 4, bytes: Vec::new() });
    passes::rewrite(function, |builder, inst| {
        doubtful.contains(inst).then(|| {
            let (test, counts) = match builder[inst].op {
                Op::Barrier => (Test::Barrier, count_in_group(builder, counter)),
                _ => (Test::SubGroupBarrier, count_in_sub_group(builder)),
            };
            builder.duplicate(inst, |value| value);
            let are_missing = builder.pure(Op::Ne, &counts);
            builder.expect(are_missing, false);
            let report = builder.block(|inner| {
                reporter.record(inner, test, &counts);
                Vec::new()
            });
            builder.branch(are_missing, [report, Block::default()]);
            Values::new()
        })
    });
}

/// `agreed` is who enters the block together.
fn find_doubtful(function: &Function, shapes: &Shapes, block: &Block, agreed: Scope, found: &mut EntitySet<Inst>) {
    for node in &block.nodes {
        let condition = match node {
            Node::If(node) => node.condition,
            Node::Loop(node) => node.repeat,
            &Node::Inst(inst) => {
                let needed = match function[inst].op {
                    Op::Barrier => Scope::Group,
                    Op::SubGroupBarrier => Scope::SubGroup,
                    _ => Scope::Item,
                };
                found.extend((agreed > needed).then_some(inst));
                continue;
            }
        };
        for inner in node.blocks() {
            find_doubtful(function, shapes, inner, agreed.max(shapes[condition].scope), found);
        }
    }
}

fn system(builder: &mut Builder, which: System) -> Value {
    builder.leaf(Type::I32, Leaf::System(which))
}

fn group_size(builder: &mut Builder) -> Value {
    let [x, y, z] = Dim::ALL.map(|dim| system(builder, System::LocalSize(dim)));
    let area = builder.pure(Op::Mul, &[x, y]);
    builder.pure(Op::Mul, &[area, z])
}

/// The work-items of the group that are here, and all of them. A barrier must follow before the counter's next use.
fn count_in_group(builder: &mut Builder, counter: Value) -> [Value; 2] {
    let wait = |builder: &mut Builder| {
        let barrier = builder.append(Op::Barrier, &[], &[]);
        builder[barrier].flags = Flags::LOCAL;
    };
    let [zero, one] = [0, 1].map(|number| builder.constant(Type::I32, number));
    builder.store(counter, &[zero], 4);
    wait(builder);
    let arrive = builder.append(Op::AtomicAdd, &[counter, one], &[Type::I32]);
    builder[arrive].align = 4;
    wait(builder);
    let read = builder.load(counter, Type::I32, 1, 4);
    [builder[read].results[0], group_size(builder)]
}

/// The same for the sub-group.
fn count_in_sub_group(builder: &mut Builder) -> [Value; 2] {
    let present = builder.boolean(true);
    let ballot = builder.append(Op::Ballot, &[present], &[Type::I32]);
    let lanes = builder[ballot].results[0];
    let [id, full] = [System::SubGroupId, System::SubGroupSize].map(|which| system(builder, which));
    let (all, before) = (group_size(builder), builder.pure(Op::Mul, &[id, full]));
    let rest = builder.pure(Op::Sub, &[all, before]);
    [builder.pure(Op::Popcount, &[lanes]), builder.pure(Op::Umin, &[rest, full])]
}
