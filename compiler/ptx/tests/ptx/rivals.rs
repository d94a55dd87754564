//! Regrouping and the bold passes keep the meaning of a kernel, and apply where they are meant to.

use cruller_ir::shapes::Dims;
use cruller_ir::{Dim, Function, InstData, Op, Space};
use cruller_program::Module;
use cruller_ptx::{Fusion, Fusions, Rival, regroup};

use crate::launch::{prepared, run};
use crate::{all_facts, build};

const KERNELS: &str = include_str!("rivals.cl");

#[test]
fn every_regrouping_and_rearrangement_gives_the_same_result() {
    let (module, mut packed) = (build(KERNELS), 0);
    let ranges = [([256, 2], [128, 1]), ([96, 4], [16, 4]), ([44, 6], [4, 2]), ([45, 10], [9, 5]), ([192, 1], [32, 1])];
    for (signature, ([width, height], [x, y])) in module.kernels.iter().flat_map(|one| ranges.map(|range| (one, range)))
    {
        let facts = all_facts(signature, [width, height, 1], [x, y, 1]);
        let (kernel, function) = prepared(&module, &signature.name, &facts);
        let expected = run(&kernel, &kernel.function, &facts, 0);
        assert!(expected.iter().any(|&byte| byte != 0));

        let mut regrouped: Vec<_> = regroup::pack(&function, &facts).into_iter().collect();
        packed += regrouped.len();
        if Fusions::new(&function, &facts).is_free() {
            let shapes = [(Dim::X, 32), (Dim::Y, 2)].into_iter();
            regrouped.extend(shapes.filter_map(|(lanes, width)| regroup::reshape(&function, &facts, lanes, width)));
        }
        for (function, facts) in regrouped.iter().map(|new| (&new.function, &new.facts)).chain([(&function, &facts)]) {
            let (fusions, pair) =
                (Fusions::new(function, facts), Fusion { groups: [2, 1, 1], adjacent: Dims::empty() });
            let is_even = (facts.global_size.unwrap()[0] / u64::from(facts.local_size.unwrap()[0])).is_multiple_of(2);
            for fusion in [Fusion::NONE].into_iter().chain((is_even && fusions.allows(pair)).then_some(pair)) {
                let Rival { function, facts, .. } = Rival::bold(&fusions, fusion, None);
                assert!(run(&kernel, &function, &facts, 0) == expected, "{x} x {y} as {facts:?}\n{function:#}");
            }
        }
    }
    assert!(packed > 2 * module.kernels.len());
}

fn bold(module: &Module, name: &str) -> Function {
    let facts = all_facts(&module.kernels[0], [1024, 1024, 1], [128, 1, 1]);
    Rival::bold(&Fusions::new(&prepared(module, name, &facts).1, &facts), Fusion::NONE, None).function
}

fn count(function: &Function, test: impl Fn(&InstData) -> bool) -> usize {
    function.body.insts().into_iter().filter(|&inst| test(&function[inst])).count()
}

#[test]
fn the_steps_of_a_reduction_within_a_warp_are_shuffles_without_barriers() {
    let function = bold(&build(KERNELS), "reduction");
    assert_eq!([Op::Barrier, Op::Shuffle].map(|op| count(&function, |data| data.op == op)), [2, 5]);
}

#[test]
fn a_store_stays_if_a_load_before_it_in_the_text_may_acquire_it() {
    let function = bold(&build(KERNELS), "message");
    let is_local = |data: &InstData| function.ty(data.operands[0]).space() == Some(Space::Local);
    assert_eq!(count(&function, |data| data.op == Op::Store && is_local(data)), 2);
}

#[test]
fn each_rearrangement_finds_its_kernel() {
    let module = build(KERNELS);
    assert_eq!(bold(&module, "permutation").layout(Space::Private).size, 0);
    assert_eq!(count(&bold(&module, "records"), |data| data.op == Op::Shuffle), 7);
    assert!(count(&bold(&module, "one_bank"), |data| data.op == Op::Xor) >= 5);
    assert!(count(&bold(&module, "choices"), |data| data.op == Op::Load) > 1);
    let unaligned = bold(&module, "unaligned");
    let is_one_byte = |data: &InstData| data.op == Op::Load && unaligned.access_size(data) == 1;
    assert_eq!(count(&unaligned, is_one_byte), 0);
}

#[test]
fn lanes_follow_memory_and_only_small_groups_are_packed() {
    let module = build(KERNELS);
    let regrouped = |name: &str, local_size: [u32; 3]| {
        let facts = all_facts(&module.kernels[0], [1024, 512, 1], local_size);
        regroup::promising(&prepared(&module, name, &facts).1, &facts).map(|new| new.range.global_size)
    };
    assert_eq!(regrouped("columns", [64, 2, 1]), Some([512, 1024, 1]));
    assert_eq!(regrouped("reduction", [16, 1, 1]), Some([1024 * 512, 1, 1]));
    assert_eq!(regrouped("reduction", [64, 1, 1]), None);
}
