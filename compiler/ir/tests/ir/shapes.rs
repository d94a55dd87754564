//! Each claim of the shape analysis holds in the interpreter's run.

use std::collections::HashMap;

use cruller_ir::interpret::Step;
use cruller_ir::shapes::{LowBits, Scope, Shape, Shapes, Tile};
use cruller_ir::{Dim, Function, Node, Value, passes, sign_extend, truncate};
use cruller_program::{Facts, SMALL_LIMIT};
use fastrand::Rng;

use crate::launch::Setup;
use crate::{random, seeds};

const SUB_GROUP: usize = 16;

/// A launch, a tile, and some of the facts that hold.
fn arrangement(rng: &mut Rng) -> (Setup, Tile, Facts) {
    let mut pick = |choices: &[u64]| choices[rng.usize(..choices.len())];
    let local_size = [pick(&[1, 2, 3, 4, 6, 8, 12, 16, 20, 32]), pick(&[1, 1, 2, 3, 4]), pick(&[1, 1, 2])];
    let extent = [pick(&[1, 2, 4, 8, 12, 16]), pick(&[1, 1, 2, 3, 4]), pick(&[1, 1, 2])].map(|extent| extent as u32);
    let global_size = local_size.map(|size| pick(&[size, size, size, 2 * size, 2 * size, 2 * size - 1]));
    let huge = pick(&[0, 0, 0, 1]) == 1;
    let far = if huge { pick(&[1 << 31, 1 << 32]) - 5 } else { SMALL_LIMIT - 64 };
    let global_offset = if pick(&[0, 1]) == 0 { [0; 3] } else { [0; 3].map(|_| pick(&[0, 3, 120, 32_760, far])) };
    let is_sub_group = local_size[0] % 16 == 0 && global_size[0] % 16 == 0 && rng.bool();
    let tile = Tile { extent: if is_sub_group { [SUB_GROUP as u32, 1, 1] } else { extent }, is_sub_group };
    let is_uniform = (0..3).all(|d| global_size[d] % local_size[d] == 0);
    let facts = Facts {
        huge,
        local_size: (is_uniform && rng.bool()).then(|| local_size.map(|size| size as u32)),
        global_size: rng.bool().then_some(global_size),
        zero_offset: global_offset == [0; 3],
        ..crate::passes::disjoint()
    };
    (Setup { global_offset, global_size, local_size, aliased: false }, tile, facts)
}

/// The first claim that a step breaks.
fn broken_claim(setup: &Setup, tile: Tile, shape: &Shape, step: Step) -> Option<&'static str> {
    let size = [0, 1, 2].map(|d| setup.local_size[d].min(setup.global_size[d] - step.group[d] * setup.local_size[d]));
    let [width, height, _] = size.map(|size| size as usize);
    let (mut bases, mut agreed) = (HashMap::new(), HashMap::new());
    step.items.iter().find_map(|&item| {
        let (bits, id) = (step.bits[item], [item % width, item / width % height, item / (width * height)]);
        let origin = [0, 1, 2].map(|d| id[d] / tile.extent[d] as usize);
        let number = Dim::ALL.map(|dim| id[dim.index()] % tile.extent[dim.index()] as usize * tile.step(dim));
        let number = number.iter().sum();
        let base = truncate(bits.wrapping_sub(shape.offset(number) as u64), shape.bits);
        let peers = match shape.scope {
            Scope::Launch | Scope::Group => 0,
            Scope::SubGroup => item / SUB_GROUP,
            Scope::Item => item,
        };
        let claims = [
            ("scope", *agreed.entry(peers).or_insert(bits) == bits),
            ("offsets", *bases.entry((origin, tile.representative(number, shape.free))).or_insert(base) == base),
            ("low bits", LowBits::new(base, shape.base.count) == shape.base),
            ("alignment", bits % u64::from(shape.alignment()) == 0),
            ("constant", shape.constant(number).is_none_or(|constant| constant == bits)),
            ("range", (shape.range.min..=shape.range.max).contains(&sign_extend(bits, shape.bits))),
        ];
        claims.into_iter().find(|(_, holds)| !holds).map(|(claim, _)| claim)
    })
}

/// The values that a work-item may define more than once.
fn repeated(function: &Function) -> Vec<Value> {
    let mut values = Vec::new();
    function.body.for_each_node(&mut |node| {
        if let Node::Loop(node) = node {
            values.extend(node.parameters.iter().copied().chain(node.body.definitions(function)));
        }
    });
    values
}

fn check(function: &Function, setup: &Setup, tile: Tile, facts: &Facts) {
    let (shapes, repeated) = (Shapes::new(function, facts, tile), repeated(function));
    let mut everywhere = HashMap::new();
    setup.trace(function, &mut |step| {
        let (shape, bits) = (&shapes[step.value], step.bits[step.items[0]]);
        let is_global = shape.scope == Scope::Launch && !repeated.contains(&step.value);
        let differs = is_global && *everywhere.entry(step.value).or_insert(bits) != bits;
        if let Some(claim) = broken_claim(setup, tile, shape, step).or(differs.then_some("launch scope")) {
            let number = function.body.definitions(function).iter().position(|&value| value == step.value);
            let origin = (function.definition(step.value), function.producer(step.value));
            panic!("{function}\nwrong {claim}: definition {number:?}, {origin:?}\n{shape:?}\n{step:?}\n{setup:?}\n{tile:?}\n{facts:?}");
        }
    });
}

#[test]
fn claims_hold_for_random_functions() {
    for seed in seeds(400) {
        let (setup, tile, facts) = arrangement(&mut Rng::with_seed(seed));
        let mut function = random::function(seed, 64);
        if seed % 2 == 0 {
            passes::narrow_addresses(&mut function, &facts);
        }
        check(&function, &setup, tile, &facts);
    }
}

#[test]
fn each_group_reads_its_own_local_memory() {
    let text = "
        kernel shared 64
        store align 4 arg5+40:local, group_id.x:i32
        barrier local
        %0:i32 = load align 4 arg5+40:local
        %1:generic = space_cast arg5+40:local
        %2:i32 = load align 4 %1";
    check(&text.parse().unwrap(), &Setup::PLAIN, Tile::ITEM, &Facts::default());
}

/// Soundness alone would be met by claiming nothing.
#[test]
fn common_patterns_are_found() {
    let facts = Facts { local_size: Some([16, 4, 1]), zero_offset: true, ..Facts::default() };
    let tile = Tile { extent: [4, 2, 1], is_sub_group: false };
    for (body, offsets) in [
        ("%0:i32 = mul global_id.x:i32, 3:i32", [0, 3, 6, 9, 0, 3, 6, 9]),
        ("%0:i32 = xor local_id.x:i32, 1:i32", [0, -1, 2, 1, 0, -1, 2, 1]),
        ("%0:i32 = lshr local_id.x:i32, 1:i32", [0, 0, 1, 1, 0, 0, 1, 1]),
        ("%0:i32 = shl local_id.y:i32, 4:i32\n%1:i32 = sub %0, local_id.x:i32", [0, -1, -2, -3, 16, 15, 14, 13]),
        ("%0:i64 = sext global_id.x:i32", [0, 1, 2, 3, 0, 1, 2, 3]),
        ("%0:bool = ult local_id.x:i32, 8:i32", [0; 8]),
    ] {
        let function: Function = format!("kernel pattern 64\n{body}").parse().unwrap();
        let shapes = Shapes::new(&function, &facts, tile);
        let shape = &shapes[*function.body.definitions(&function).last().unwrap()];
        assert!(shape.free.is_empty(), "{body}");
        assert_eq!(std::array::from_fn(|item| shape.offset(item)), offsets, "{body}");
    }
}

#[test]
fn nothing_follows_from_a_lane_that_was_idle() {
    let text = "
        kernel partial 64
        %later:bool = ult arg4+32:i32, local_id.x:i32
        %partial:i32 = if %later
          %sum:i32 = add local_id.x:i32, arg4+32:i32
          yield %sum
        else
          yield undef:i32
        end
        %difference:i32 = sub %partial, local_id.x:i32";
    let function: Function = text.parse().unwrap();
    let difference = *function.body.definitions(&function).last().unwrap();
    let (facts, tile) = (Facts::default(), Tile { extent: [16, 1, 1], is_sub_group: true });
    assert!(Shapes::new(&function, &facts, tile)[difference].is_uniform());
    assert!(!Shapes::with_idle_lanes(&function, &facts, tile)[difference].is_uniform());
}
