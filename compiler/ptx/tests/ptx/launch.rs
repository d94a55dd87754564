//! Runs the test kernels on the interpreter.

use cruller_frontend::Kernel;
use cruller_ir::interpret::{self, Launch, Memory};
use cruller_ir::{Function, Space};
use cruller_program::{Effort, Facts, Module};

use crate::{LOCAL_BYTES, NUMBER, lower};

const WORDS: u32 = 8192;

/// The bytes of `out` after some form of a kernel has run over the range of `facts`, with an offset along y.
pub fn run(kernel: &Kernel, function: &Function, facts: &Facts, offset: u64) -> Vec<u8> {
    let mut memory = Memory::default();
    let out = memory.allocate(vec![0; 4 * WORDS as usize]);
    let noise = (0..WORDS).flat_map(|index| (index.wrapping_mul(0x9e37_79b9) >> 7).to_le_bytes());
    let values = [out, memory.allocate(noise.collect()), NUMBER.into(), function.layout(Space::Local).size];
    let mut block = vec![0; kernel.signature.arguments_size as usize];
    for (parameter, value) in kernel.signature.parameters.iter().zip(values) {
        let size = parameter.size as usize;
        block[parameter.offset as usize..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
    }
    let launch = Launch {
        sub_group_size: 32,
        global_offset: [0, offset, 0],
        local_arguments_size: LOCAL_BYTES.into(),
        ..Launch::new(block, facts.global_size.unwrap(), facts.local_size.unwrap().map(u64::from))
    };
    interpret::run(function, &launch, &mut memory).unwrap_or_else(|fault| panic!("{fault}\n{function:#}"));
    memory.bytes(out).into()
}

/// A kernel, and its code after the passes that all rivals share.
pub fn prepared(module: &Module, name: &str, facts: &Facts) -> (Kernel, Function) {
    let kernel = lower(module, name, facts, Effort::Full);
    let mut function = kernel.function.clone();
    cruller_ptx::prepare(&mut function, facts);
    (kernel, function)
}
