//! Runs a case with the CPU back end, on one thread, with guard pages around all memory.

use cruller_cpu::Settings;
use cruller_cpu_device::Image;
use cruller_frontend::Kernel;
use cruller_program::Module;
use cruller_program::cpu::{ALIGNMENT, ENTRY, Launch, Span, TileShape, WORKSPACE_SLACK};

use super::guarded::Guarded;
use super::{Buffers, argument_block, show};
use crate::case::Setup;
use crate::check::Failure;
use crate::variant::CpuVariant;

type Entry = unsafe extern "C" fn(&Launch, &Span, u64);

pub fn run(setup: &Setup, module: &Module, kernel: &Kernel, variant: &CpuVariant) -> Result<Buffers, Failure> {
    let lanes = variant.lanes.unwrap_or(variant.simd.lanes());
    let (range, tile) = (setup.range, variant.tiling.map(|(parts, rows)| TileShape { lanes, parts, rows }));
    let settings = Settings {
        simd: variant.simd,
        sub_group_size: kernel.signature.required_sub_group_size.unwrap_or(variant.simd.lanes()),
        facts: &variant.facts(setup),
        effort: variant.effort,
        tile,
    };
    let output = cruller_cpu::compile(kernel.function.clone(), settings, &mut show);
    let output = output.map_err(|error| Failure::Refused(error.to_string()))?;
    let image = Image::load(&output.kernel.object, ENTRY).map_err(|error| Failure::Refused(error.to_string()))?;

    let contents = setup.arguments.iter().enumerate().map(|(index, argument)| argument.bytes(index));
    let buffers: Vec<Guarded> = contents.map(|bytes| Guarded::new(&bytes, variant.aligned)).collect();
    let (block, local_end) =
        argument_block(setup, &kernel.signature, output.local_size as usize, |index| buffers[index].address());
    let [block, data] = [&block, &module.data.bytes].map(|bytes| Guarded::new(bytes, true));
    let launch = Launch {
        arguments: block.address(),
        program_data: data.address(),
        local_memory_size: local_end.next_multiple_of(ALIGNMENT) as u64,
        dimensions: range.dimensions as u64,
        global_offset: range.offset,
        global_size: range.global,
        local_size: range.local,
        group_count: range.groups(),
        ..Launch::default()
    };
    let size = (launch.local_memory_size + output.kernel.private_workspace(range.local)) as usize + WORKSPACE_SLACK;
    let workspace = Guarded::new(&vec![0x5a; size.next_multiple_of(ALIGNMENT)], variant.aligned);
    // SAFETY: the back end gives the entry point this signature.
    let entry = unsafe { std::mem::transmute::<*const u8, Entry>(image.entry()) };
    for span in spans(output.kernel.units(&launch)) {
        // SAFETY: the launch is as `program::cpu` demands. Wrong code may still do anything, but only to a worker.
        unsafe { entry(&launch, &span, workspace.address()) };
    }

    if let Some(index) = buffers.iter().chain([&workspace]).position(|memory| !memory.is_intact()) {
        return Err(Failure::WrongCode(format!(
            "a write went outside argument {index}, or the workspace after the last"
        )));
    }
    Ok(Buffers::collect(setup, |index| buffers[index].bytes().into()))
}

/// Boxes that cover the units, last first, as threads might take them.
fn spans(units: [u64; 3]) -> impl Iterator<Item = Span> {
    let corner =
        move |bits: u8, upper: u8| [0, 1, 2].map(|d| [0, units[d] / 3, units[d]][usize::from((bits >> d & 1) + upper)]);
    let boxes = (0..8).rev().map(move |bits| Span { start: corner(bits, 0), end: corner(bits, 1) });
    boxes.filter(|span| (0..3).all(|d| span.start[d] < span.end[d]))
}
