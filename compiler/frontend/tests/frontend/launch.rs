//! Builds programs and interprets their kernels.

use cruller_frontend::{Kernel, Options, Report, Result, Variant};
use cruller_ir::interpret::{self, Launch, Memory};
use cruller_program::{Chip, Effort, Facts, Module, Simd, Source, Target};

pub const CPU: Target = Target::Cpu(Simd::Avx2);
/// A target with 32-bit pointers.
pub const HASWELL: Target = Target::Gen(Chip::Hsw);

pub fn source(text: &str, options: &str) -> Source {
    Source { name: "test.cl".into(), text: text.into(), options: options.into(), ..Source::default() }
}

pub fn try_build(source: &Source, target: &Target) -> (Result<Module>, Report) {
    let mut report = Report::default();
    let options = Options::for_compiler(&source.options).unwrap();
    (cruller_frontend::build(source, &options, target, &mut report), report)
}

pub fn build(source: &Source, target: &Target) -> Module {
    let (module, report) = try_build(source, target);
    module.unwrap_or_else(|error| panic!("{}{error}", report.log))
}

pub fn lower(module: &Module, variant: Variant) -> Kernel {
    let kernel = cruller_frontend::lower(&module.portable, variant, &mut |_, _| {});
    let kernel = kernel.unwrap_or_else(|error| panic!("{}: {error}", variant.kernel));
    cruller_ir::verify(&kernel.function).unwrap_or_else(|error| panic!("{error}\n{}", kernel.function));
    kernel
}

/// Lowers the first kernel of a source for the CPU.
pub fn lower_text(text: &str, options: &str, facts: &Facts, effort: Effort) -> Kernel {
    let module = build(&source(text, options), &CPU);
    lower(&module, Variant { kernel: &module.kernels[0].name, target: &CPU, facts, effort })
}

/// The words of the buffer that [`run`] passes.
pub const WORDS: usize = 256;

/// What a launch leaves behind.
pub struct Outcome {
    pub words: Vec<u32>,
    pub printed: Vec<u8>,
}

/// Runs one group. The first argument is a buffer of zeros, and the others have these bytes.
pub fn run(module: &Module, kernel: &Kernel, items: u64, others: &[&[u8]]) -> Outcome {
    let pointer_size = kernel.function.pointer_bits as usize / 8;
    let mut memory = Memory::default();
    let buffer = memory.allocate(vec![0; 4 * WORDS]);
    let mut block = vec![0; kernel.signature.arguments_size as usize];
    block[..pointer_size].copy_from_slice(&buffer.to_le_bytes()[..pointer_size]);
    for (parameter, bytes) in kernel.signature.parameters[1..].iter().zip(others) {
        block[parameter.offset as usize..][..parameter.size as usize].copy_from_slice(bytes);
    }

    let mut launch = Launch::new(block, [items, 1, 1], [items, 1, 1]);
    launch.sub_group_size = 8;
    let mut data = module.data.bytes.clone();
    let address = memory.clone().allocate(Vec::new()) as u32;
    for &offset in &module.data.relocations {
        let low = data[offset as usize..].first_chunk_mut().unwrap();
        *low = (u32::from_le_bytes(*low) + address).to_le_bytes();
    }
    launch.program_data = memory.allocate(data);
    let header = [8_u32, 128].map(u32::to_le_bytes).concat();
    launch.print_buffer = memory.allocate([header, vec![0; 120]].concat());
    interpret::run(&kernel.function, &launch, &mut memory)
        .unwrap_or_else(|fault| panic!("{fault}\n{}", kernel.function));
    let words = memory.bytes(buffer).as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    Outcome { words, printed: memory.bytes(launch.print_buffer).into() }
}
