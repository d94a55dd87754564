//! Each pass keeps a function valid, keeps what it does, and keeps its source positions.

use std::collections::HashSet;

use cruller_ir::{Function, Op, Position, passes};
use cruller_program::{ArgumentFact, Facts};

use crate::launch::Setup;
use crate::{random, seeds, verify};

const NAMES: [&str; 6] =
    ["simplify", "remove_dead", "hoist_invariants", "close_scopes", "narrow_addresses", "merge_accesses"];

/// Runs the pass of this name.
pub fn apply(name: &str, function: &mut Function, facts: &Facts) {
    match name {
        "simplify" => passes::simplify(function),
        "remove_dead" => passes::remove_dead(function),
        "hoist_invariants" => passes::hoist_invariants(function),
        "close_scopes" => passes::close_scopes(function),
        "narrow_addresses" => passes::narrow_addresses(function, facts),
        "merge_accesses" => passes::merge_accesses(function, facts, |_| true),
        _ => panic!("there is no pass {name}"),
    }
    verify(function);
}

/// The promise that the two global buffers do not overlap.
pub fn disjoint() -> Facts {
    let arguments = (0..2).map(|index| (index, ArgumentFact::Buffer { aligned: true, disjoint: true })).collect();
    Facts { arguments, ..Facts::default() }
}

/// The position of each node.
pub fn positions(function: &Function) -> HashSet<Position> {
    let mut positions = HashSet::new();
    function.body.for_each_node(&mut |node| positions.extend([node.position(function)]));
    positions
}

/// The positions of the instructions that no pass may merge.
fn fixed_positions(function: &Function) -> HashSet<Position> {
    let insts = function.body.insts().into_iter().map(|inst| &function[inst]);
    insts.filter(|data| !data.is_plain() || data.op == Op::AtomicAdd).map(|data| data.position).collect()
}

#[test]
fn random_orders_of_passes_keep_behaviour_and_positions() {
    for seed in seeds(500) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut function = random::function(seed, if seed % 4 == 0 { 32 } else { 64 });
        verify(&function);
        let setup = Setup { aliased: rng.bool(), ..Setup::PLAIN };
        let facts = Facts { huge: rng.u8(..8) == 0, ..if setup.aliased { Facts::default() } else { disjoint() } };
        let expected = setup.run(&function);
        for name in (0..4).map(|_| NAMES[rng.usize(..NAMES.len())]) {
            let before = function.clone();
            apply(name, &mut function, &facts);
            let context = || format!("seed {seed}, {name}, {facts:?}\n{before}\n{function}");
            assert!(setup.run(&function) == expected, "the result changed: {}", context());
            assert!(positions(&function).is_subset(&positions(&before)), "a position is new: {}", context());
            let is_kept = fixed_positions(&function).is_subset(&fixed_positions(&before));
            assert!(is_kept, "an access changed its position: {}", context());
        }
    }
}

#[test]
fn only_arguments_that_shape_a_kernel_may_become_facts() {
    let function: Function = "
        kernel cipher 64
        %index:i32 = mul global_id.x:i32, arg1+8:i32
        %inside:bool = ult global_id.x:i32, arg2+12:i32
        if %inside
          %place:global = ptr_add arg0+0:global, %index
          %plain:i32 = load align 4 %place
          %mixed:i32 = xor %plain, arg3+16:i32
          %byte:i32 = and %mixed, 252:i32
          %entry:global = ptr_add arg0+0:global, %byte
          %substituted:i32 = load align 4 %entry
          %sum:i32 = add %substituted, arg4+20:i32
          store align 4 %place, %sum
        end"
    .parse()
    .unwrap();
    assert_eq!(passes::shaping_arguments(&function), [1, 2]);
}
