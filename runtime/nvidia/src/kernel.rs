//! Loading and launching kernels.

use std::ffi::{CString, c_void};
use std::sync::Arc;
use std::time::Instant;
use std::{ptr, thread};

use cruller_program::Signature;
use cruller_program::nvidia::{self, LOCAL_MEMORY_SIZE, SharedSize};
use cruller_runtime::device::{Executable, Launch, Memory, NdRange};
use cruller_runtime::sync::Lock;
use cruller_runtime::tuner::Tuner;
use cruller_runtime::{Error, Result, settings};
use cudarc::driver::sys::{CUfunction, CUfunction_attribute, CUmodule};
use smallvec::SmallVec;

use crate::cuda::{Context, Current, Owned, Stream};
use crate::grid::for_each_grid;
use crate::{assembler, image};

pub struct Kernel {
    /// The plain one first.
    entries: Vec<Entry>,
    /// The offset of each parameter in the argument block.
    offsets: Vec<usize>,
    pub tuning: Arc<Tuning>,
}

/// What must outlive a kernel until its trials have ended.
pub struct Tuning {
    pub tuner: Lock<Tuner>,
    name: String,
    /// What the log calls each entry.
    labels: Vec<String>,
}

struct Entry {
    module: Owned<CUmodule>,
    function: CUfunction,
    range: Option<nvidia::Range>,
    groups: [u32; 3],
    shared_size: SharedSize,
}

// SAFETY: a function belongs to its module, which belongs to no thread.
unsafe impl Send for Entry {}
// SAFETY: as above.
unsafe impl Sync for Entry {}

impl Executable for Kernel {
    /// In the words of NVIDIA's driver, which programs look for.
    fn describe(&self) -> String {
        use CUfunction_attribute::{CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, CU_FUNC_ATTRIBUTE_NUM_REGS};
        let plain = &self.entries[0];
        let _current = plain.module.enter();
        // SAFETY: the function lives, and the call only writes its product.
        let get = |which| unsafe { cu_get!(cuFuncGetAttribute(which, plain.function)) }.unwrap_or_default();
        let (registers, stack) = (get(CU_FUNC_ATTRIBUTE_NUM_REGS), get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
        format!(
            "ptxas info    : Function properties for {}\n    {stack} bytes stack frame\n\
             ptxas info    : Used {registers} registers\n",
            self.tuning.name
        )
    }
}

impl Kernel {
    /// Assembles all entries at once. If any but the plain one fails, that serves alone.
    pub fn load(context: Context, signature: &Signature, kernel: &nvidia::Kernel) -> Result<Self> {
        let started = Instant::now();
        let load = |entry| Entry::load(&context.enter()?, kernel, entry);
        let entries = thread::scope(|scope| {
            let start = |entry| thread::Builder::new().spawn_scoped(scope, move || load(entry)).ok();
            let others: Vec<_> = kernel.others.iter().map(start).collect();
            let plain = load(&kernel.plain)?;
            let others: Option<Vec<_>> = others.into_iter().map(|other| other?.join().ok()?.ok()).collect();
            Ok::<Vec<_>, Error>([plain].into_iter().chain(others.into_iter().flatten()).collect())
        })?;
        settings::log(format_args!("kernel {} loaded in {:.1?}", signature.name, started.elapsed()));
        let labels = entries.iter().map(Entry::label).collect();
        let tuning = Tuning { tuner: Lock::new(Tuner::new(entries.len())), name: signature.name.clone(), labels };
        let offsets = signature.parameters.iter().map(|parameter| parameter.offset as usize).collect();
        Ok(Self { entries, offsets, tuning: Arc::new(tuning) })
    }

    /// Starts a launch as one of the entries.
    pub fn launch(&self, launch: &Launch, entry: usize, stream: &Stream, current: &Current) -> Result {
        let mut arguments = SmallVec::<[u8; 256]>::from_slice(launch.arguments);
        for binding in launch.bindings {
            if let Some(parameter) = binding.image.and(binding.parameter) {
                let handle = image::handle(binding, current)?.to_le_bytes();
                arguments[self.offsets[parameter]..][..handle.len()].copy_from_slice(&handle);
            }
        }
        let chosen = &self.entries[entry];
        let range = chosen.range.map_or(launch.range, |nvidia::Range { global_size, local_size }| NdRange {
            global_size,
            local_size,
            ..launch.range
        });
        let unfused = match chosen.groups {
            [1, 1, 1] => chosen,
            _ => self.entries.iter().find(|other| other.range == chosen.range).expect("at least the chosen one has it"),
        };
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

impl Tuning {
    /// Notes the nanoseconds that a trial of an entry took.
    pub fn record(&self, entry: usize, time: u64) {
        if let Some(times) = self.tuner.lock().record(entry, time) {
            let line = |(label, time): (&String, u64)| format!("{label} {} us", time / 1000);
            let lines: Vec<_> = self.labels.iter().zip(times).map(line).collect();
            settings::log(format_args!("kernel {}, by groups in a block: {}", self.name, lines.join(", ")));
        }
    }
}

impl Entry {
    fn load(current: &Current, kernel: &nvidia::Kernel, entry: &nvidia::Entry) -> Result<Self> {
        let symbol = CString::new(&*kernel.symbol).map_err(|_| Error::InvalidBinary)?;
        let module = assembler::load(current, &entry.ptx, kernel.level)?;
        // SAFETY: the module lives, and the name is terminated.
        let function = unsafe { cu_get!(cuModuleGetFunction(module.raw(), symbol.as_ptr())) }?;
        Ok(Self { module, function, range: entry.range, groups: entry.groups, shared_size: entry.shared_size })
    }

    fn label(&self) -> String {
        let sides = |[x, y, z]: [u32; 3]| format!("{x}x{y}x{z}");
        let regrouped = self.range.map(|range| format!(" of size {}", sides(range.local_size)));
        sides(self.groups) + &regrouped.unwrap_or_default()
    }

    /// Padding may take a block just past the usual limit. GPUs since Volta allow that on request.
    fn shared_size(&self, local_memory_size: u32) -> Result<u32> {
        let size = match self.shared_size {
            SharedSize::Exactly(size) => size,
            SharedSize::Extra(size) => local_memory_size + size,
        };
        if size > LOCAL_MEMORY_SIZE {
            let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            let most = size.max(LOCAL_MEMORY_SIZE + LOCAL_MEMORY_SIZE / 3);
            // SAFETY: the function lives.
            unsafe { cu!(cuFuncSetAttribute(self.function, attribute, most as i32)) }?;
        }
        Ok(size)
    }
}
