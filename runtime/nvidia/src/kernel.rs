//! Launching kernels.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;
use std::time::Instant;

use cruller_program::{Signature, nvidia};
use cruller_runtime::device::{Executable, Launch, Memory, NdRange};
use cruller_runtime::{Result, settings};
use cudarc::driver::sys::CUfunction_attribute::{CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, CU_FUNC_ATTRIBUTE_NUM_REGS};
use smallvec::SmallVec;

use crate::cuda::{Context, Current, Stream};
use crate::entries::{Entries, Pick};
use crate::grid::for_each_grid;
use crate::image;

pub struct Kernel {
    pub entries: Arc<Entries>,
    /// The offset of each parameter in the argument block.
    offsets: Vec<usize>,
}

impl Executable for Kernel {
    /// In the words of NVIDIA's driver, which programs look for.
    fn describe(&self) -> String {
        let get = |which| self.entries.plain().attribute(which).unwrap_or_default();
        let (registers, stack) = (get(CU_FUNC_ATTRIBUTE_NUM_REGS), get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
        format!(
            "ptxas info    : Function properties for {}\n    {stack} bytes stack frame\n\
             ptxas info    : Used {registers} registers\n",
            self.entries.name
        )
    }
}

impl Kernel {
    pub fn load(context: Context, signature: &Signature, kernel: &nvidia::Kernel) -> Result<Self> {
        let started = Instant::now();
        let entries = Entries::load(context, &signature.name, kernel)?;
        settings::log(format_args!("kernel {} loaded in {:.1?}", signature.name, started.elapsed()));
        Ok(Self { entries, offsets: signature.parameters.iter().map(|parameter| parameter.offset as usize).collect() })
    }

    pub fn launch(&self, launch: &Launch, pick: &Pick, stream: &Stream, current: &Current) -> Result {
        let mut arguments = SmallVec::<u8, 256>::from(launch.arguments);
        for binding in launch.bindings {
            if let Some(parameter) = binding.image.and(binding.parameter) {
                let handle = image::handle(binding, current)?.to_le_bytes();
                arguments[self.offsets[parameter]..][..handle.len()].copy_from_slice(&handle);
            }
        }
        let Pick { entry: chosen, unfused, .. } = pick;
        let range = chosen.range.map_or(launch.range, |nvidia::Range { global_size, local_size }| NdRange {
            global_size,
            local_size,
            ..launch.range
        });
        let address = |memory: Option<&Arc<dyn Memory>>| memory.map_or(0, |memory| memory.address());
        for_each_grid(&range, chosen.groups, |grid| {
            let mut frame = nvidia::Launch {
                program_data: address(launch.program_data),
                print_buffer: address(launch.print_buffer),
                global_offset: range.offset,
                global_size: range.global_size,
                group_count: range.group_count(),
                first_block: grid.first,
                local_size: range.local_size,
                dimensions: range.dimensions,
            };
            let mut parameters: [*mut c_void; 2] = [(&raw mut frame).cast(), arguments.as_mut_ptr().cast()];
            let entry = if grid.is_fused { chosen } else { unfused };
            let (function, shared) = (entry.function, entry.shared_size(launch.local_memory_size)?);
            let ([x, y, z], [width, height, depth]) = (grid.blocks, grid.threads);
            let (stream, parameters) = (stream.raw(), parameters.as_mut_ptr());
            // SAFETY: the parameters are those that the compiler declared, and the call copies them.
            unsafe {
                cu!(cuLaunchKernel(
                    function,
                    x,
                    y,
                    z,
                    width,
                    height,
                    depth,
                    shared,
                    stream,
                    parameters,
                    ptr::null_mut()
                ))
            }
        })
    }
}
