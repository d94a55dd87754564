//! Runs a case on the IR's interpreter.

use cruller_frontend::Kernel;
use cruller_ir::Space;
use cruller_ir::interpret::{self, Launch, Memory};
use cruller_program::{Module, Target};

use super::{Buffers, argument_block};
use crate::case::Setup;
use crate::check::Failure;

pub fn run(setup: &Setup, module: &Module, kernel: &Kernel, target: &Target) -> Result<Buffers, Failure> {
    let (mut memory, range) = (Memory::default(), setup.range);
    let contents = setup.arguments.iter().enumerate().map(|(index, argument)| argument.bytes(index));
    let addresses: Vec<u64> = contents.map(|bytes| memory.allocate(bytes)).collect();
    let declared = kernel.function.layout(Space::Local).size as usize;
    let (block, local_end) = argument_block(setup, &kernel.signature, declared, |index| addresses[index]);
    let mut launch = Launch {
        dimensions: range.dimensions as u32,
        global_offset: range.offset,
        local_arguments_size: (local_end - declared) as u64,
        program_data: memory.allocate(module.data.bytes.clone()),
        ..Launch::new(block, range.global, range.local)
    };
    if let Target::Cpu(simd) = target {
        launch.sub_group_size = kernel.signature.required_sub_group_size.unwrap_or(simd.lanes());
    }
    interpret::run(&kernel.function, &launch, &mut memory).map_err(|fault| Failure::Interpreter(fault.to_string()))?;
    Ok(Buffers::collect(setup, |index| memory.bytes(addresses[index]).into()))
}
