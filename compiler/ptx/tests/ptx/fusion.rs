//! The passes keep the meaning of a kernel: the interpreter gives the same result before and after.

use cruller_ir::shapes::Dims;
use cruller_ir::{Op, Space, Type};
use cruller_program::Facts;
use cruller_ptx::{Fusion, Fusions, Rival};

use crate::launch::{prepared, run};
use crate::{KERNELS, all_facts, build};

const GLOBAL_SIZE: [u64; 3] = [64, 8, 1];
const LOCAL_SIZE: [u32; 3] = [8, 4, 1];

#[test]
fn every_allowed_fusion_gives_the_same_result() {
    let module = build(KERNELS);
    let boxes = [[1, 1, 1], [2, 1, 1], [8, 1, 1], [1, 2, 1], [4, 2, 1]];
    let dealings = [Dims::empty(), Dims::Y, Dims::X | Dims::Y];
    for signature in &module.kernels {
        let all = all_facts(signature, GLOBAL_SIZE, LOCAL_SIZE);
        let mut few = Facts { zero_offset: false, ..all.clone() };
        few.arguments.retain(|&index, _| index == 3);
        for (facts, offset) in [(all, 0), (few, 3)] {
            let (kernel, function) = prepared(&module, &signature.name, &facts);
            let expected = run(&kernel, &kernel.function, &facts, offset);
            assert!(expected.iter().any(|&byte| byte != 0));
            let fusions = Fusions::new(&function, &facts);
            let tried = boxes.iter().flat_map(|&groups| dealings.map(|adjacent| Fusion { groups, adjacent }));
            for fusion in tried.filter(|&fusion| fusions.allows(fusion)) {
                let Rival { function, facts, .. } = Rival::bold(&fusions, fusion, None);
                assert!(run(&kernel, &function, &facts, offset) == expected, "{fusion}\n{function:#}");
            }
        }
    }
}

#[test]
fn only_what_is_safe_is_allowed() {
    let module = build(KERNELS);
    for signature in &module.kernels {
        let facts = all_facts(signature, GLOBAL_SIZE, LOCAL_SIZE);
        let (_, function) = prepared(&module, &signature.name, &facts);
        let fusions = Fusions::new(&function, &facts);
        let asked = [([2, 1, 1], Dims::empty()), ([1, 2, 1], Dims::empty()), ([2, 2, 1], Dims::X | Dims::Y)];
        let expected = match signature.name.as_str() {
            "guarded" | "product" | "stencil" | "ragged_loops" | "bytes" => [true, true, true],
            "barriers_by_row" => [true, false, false],
            "polling" => [false, false, false],
            _ => [true, true, false],
        };
        assert_eq!(
            asked.map(|(groups, adjacent)| fusions.allows(Fusion { groups, adjacent })),
            expected,
            "{}",
            signature.name
        );
    }
}

#[test]
fn a_tiled_product_shares_its_tiles_and_reads_them_wide() {
    let module = build(KERNELS);
    let facts = all_facts(&module.kernels[0], GLOBAL_SIZE, LOCAL_SIZE);
    let (_, function) = prepared(&module, "tiled_product", &facts);
    let fusion = Fusion { groups: [4, 4, 1], adjacent: Dims::empty() };
    let fused = Rival::bold(&Fusions::new(&function, &facts), fusion, None).function;
    assert_eq!(fused.layout(Space::Local).size, 4 * function.layout(Space::Local).size);
    let loads = fused.body.insts().into_iter().map(|inst| &fused[inst]).filter(|data| data.op == Op::Load);
    for data in loads {
        match fused.ty(data.operands[0]) {
            Type::Ptr(Space::Local) => assert_eq!((fused.access_size(data), data.align), (16, 16)),
            other => assert_eq!(other, Type::Ptr(Space::Constant)),
        }
    }
}

#[test]
fn a_buffer_that_may_be_written_is_not_read_as_constant() {
    let module = build(KERNELS);
    let (_, function) = prepared(&module, "guarded", &Facts::default());
    assert!(function.used_leaves().iter().all(|&(value, _)| function.ty(value) != Type::Ptr(Space::Constant)));
}
