//! The passes keep the meaning of a kernel: the interpreter gives the same result before and after.

use cruller_frontend::Kernel;
use cruller_ir::interpret::{self, Launch, Memory};
use cruller_ir::shapes::Dims;
use cruller_ir::{Function, Op, Space, Type};
use cruller_program::{Effort, Facts, Module};
use cruller_ptx::{Fusion, Fusions};

use crate::{KERNELS, LOCAL_BYTES, NUMBER, all_facts, build, lower};

const GLOBAL_SIZE: [u64; 3] = [64, 8, 1];
const LOCAL_SIZE: [u32; 3] = [8, 4, 1];
const WORDS: u32 = 4096;

fn run(kernel: &Kernel, function: &Function, groups: [u32; 3], offset: u64) -> Vec<u8> {
    let mut memory = Memory::default();
    let out = memory.allocate(vec![0; 4 * WORDS as usize]);
    let noise = (0..WORDS).flat_map(|index| (index.wrapping_mul(0x9e37_79b9) >> 7).to_le_bytes());
    let values = [out, memory.allocate(noise.collect()), NUMBER.into(), function.layout(Space::Local).size];
    let mut block = vec![0; kernel.signature.arguments_size as usize];
    for (parameter, value) in kernel.signature.parameters.iter().zip(values) {
        let size = parameter.size as usize;
        block[parameter.offset as usize..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
    }
    let global_size = std::array::from_fn(|d| GLOBAL_SIZE[d] / u64::from(groups[d]));
    let launch = Launch {
        sub_group_size: 32,
        global_offset: [0, offset, 0],
        local_arguments_size: LOCAL_BYTES.into(),
        ..Launch::new(block, global_size, LOCAL_SIZE.map(u64::from))
    };
    interpret::run(function, &launch, &mut memory).unwrap_or_else(|fault| panic!("{fault}\n{function:#}"));
    memory.bytes(out).into()
}

fn prepared(module: &Module, name: &str, facts: &Facts) -> (Kernel, Function) {
    let kernel = lower(module, name, facts, Effort::Full);
    let mut function = kernel.function.clone();
    cruller_ptx::prepare(&mut function, facts);
    (kernel, function)
}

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
            let expected = run(&kernel, &kernel.function, [1; 3], offset);
            assert!(expected.iter().any(|&byte| byte != 0));
            let fusions = Fusions::new(&function, &facts);
            let tried = boxes.iter().flat_map(|&groups| dealings.map(|adjacent| Fusion { groups, adjacent }));
            for fusion in tried.filter(|&fusion| fusions.allows(fusion)) {
                let mut fused = if fusion.groups == [1; 3] { function.clone() } else { fusions.apply(fusion) };
                cruller_ptx::finish(&mut fused, &fusion.facts(&facts), Effort::Full);
                assert!(run(&kernel, &fused, fusion.groups, offset) == expected, "{fusion}\n{fused:#}");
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
    let mut fused = Fusions::new(&function, &facts).apply(Fusion { groups: [4, 4, 1], adjacent: Dims::empty() });
    cruller_ptx::finish(&mut fused, &facts, Effort::Full);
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
