//! Running a kernel's units, on one thread or on all.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use cruller_program::Signature;
use cruller_program::cpu::{self, ALIGNMENT, Span, Unit, WORKSPACE_SLACK};
use cruller_runtime::device::{Executable, Launch, Memory, now};
use cruller_runtime::{Error, Result};

use crate::loader::{Image, LoadError};
use crate::schedule::{Shares, boxes, handover};
use crate::scratch::Scratch;
use crate::{Threads, debug};

/// Less work than this, in nanoseconds of one thread, is done sooner alone than it is shared out.
const PARALLEL_WORK: f32 = 4_000.0;

/// The least work in one piece, in nanoseconds.
const GRAIN_WORK: f32 = 1_000.0;

/// A launch that is taken to be small first runs this fraction alone, and shares the rest if that took long after all.
const PROBE_DIVISOR: u64 = 8;

/// Pieces are whole rows if each thread has at least this many.
const ROWS_PER_THREAD: u64 = 16;

/// While a better variant is being compiled, a launch runs in stages of about this many nanoseconds.
const STAGE_TIME: f32 = 10_000_000.0;

type Entry = unsafe extern "C" fn(&cpu::Launch, &Span, *mut u8);

/// One variant of a kernel.
pub struct LoadedKernel {
    entry: Entry,
    /// Without its object.
    kernel: cpu::Kernel,
    /// The offset of each parameter in the argument block.
    offsets: Vec<usize>,
    /// The bits of an `f32`: the nanoseconds that a work-item has lately taken. It is zero before the first launch.
    item_time: AtomicU32,
    _registration: Option<debug::Registration>,
    _image: Image,
}

impl Executable for LoadedKernel {}

impl LoadedKernel {
    pub fn new(signature: &Signature, kernel: &cpu::Kernel) -> Result<Self, LoadError> {
        let image = Image::load(&kernel.object, cpu::ENTRY)?;
        Ok(Self {
            // SAFETY: the compiler gives the entry point this type, and the image lives as long as the pointer.
            entry: unsafe { std::mem::transmute::<*const u8, Entry>(image.entry()) },
            kernel: cpu::Kernel { object: Vec::new(), rivals: Vec::new(), ..*kernel },
            offsets: signature.parameters.iter().map(|parameter| parameter.offset as usize).collect(),
            item_time: AtomicU32::new(0),
            _registration: debug::publish(&kernel.object, &image, &signature.name),
            _image: image,
        })
    }

    fn of(executable: &dyn Executable) -> &Self {
        (executable as &dyn Any).downcast_ref().expect("the executable is this driver's")
    }
}

/// What a stream keeps between launches, so that a small one allocates nothing.
#[derive(Default)]
pub struct Launcher {
    scratch: Scratch,
    arguments: Vec<u8>,
    images: Vec<cpu::Image>,
}

impl Launcher {
    pub fn run(&mut self, launch: &Launch, threads: &Threads) -> Result {
        let first = LoadedKernel::of(launch.executable);
        let address = |memory: Option<&Arc<dyn Memory>>| memory.map_or(0, |memory| memory.address());
        let frame = cpu::Launch {
            arguments: self.place_arguments(launch, &first.offsets),
            program_data: address(launch.program_data),
            print_buffer: address(launch.print_buffer),
            local_memory_size: u64::from(launch.local_memory_size).next_multiple_of(ALIGNMENT as u64),
            dimensions: launch.range.dimensions.into(),
            global_offset: launch.range.offset,
            global_size: launch.range.global_size,
            local_size: launch.range.local_size.map(u64::from),
            group_count: launch.range.group_count(),
        };
        let grid = Grid::new(first, &frame, threads);
        let Some(successor) = launch.successor else { return grid.run(0..grid.count(), &mut self.scratch) };

        let mut done = 0;
        while done < grid.count() {
            let end = grid.stage_end(done);
            grid.run(done..end, &mut self.scratch)?;
            done = end;
            if let Some(better) = successor().filter(|_| done < grid.count()) {
                let next = Grid::new(LoadedKernel::of(&*better), &frame, threads);
                let [until, from] = handover(frame.global_size, [grid.unit_size, next.unit_size], done);
                grid.run(done..until, &mut self.scratch)?;
                return next.run(from..next.count(), &mut self.scratch);
            }
        }
        Ok(())
    }

    /// Copies the argument block to an aligned place, fills in the handles of images, and gives its address.
    fn place_arguments(&mut self, launch: &Launch, offsets: &[usize]) -> u64 {
        self.arguments.resize(launch.arguments.len() + ALIGNMENT, 0);
        let start = self.arguments.as_ptr().align_offset(ALIGNMENT);
        let block = &mut self.arguments[start..][..launch.arguments.len()];
        block.copy_from_slice(launch.arguments);

        let images = || launch.bindings.iter().filter_map(|binding| binding.software_image().zip(binding.parameter));
        self.images.clear();
        self.images.extend(images().map(|(image, _)| image));
        for (image, (_, parameter)) in self.images.iter().zip(images()) {
            let handle = std::ptr::from_ref(image).expose_provenance().to_le_bytes();
            block[offsets[parameter]..][..handle.len()].copy_from_slice(&handle);
        }
        block.as_ptr().expose_provenance() as u64
    }
}

/// The units that one variant divides a launch into, numbered in the order of rows.
struct Grid<'a> {
    loaded: &'a LoadedKernel,
    frame: &'a cpu::Launch,
    threads: &'a Threads,
    units: [u64; 3],
    /// The work-items of a unit along each dimension.
    unit_size: [u64; 3],
}

impl<'a> Grid<'a> {
    fn new(loaded: &'a LoadedKernel, frame: &'a cpu::Launch, threads: &'a Threads) -> Self {
        let unit_size = match loaded.kernel.unit {
            Unit::Groups => frame.local_size,
            Unit::Tiles => loaded.kernel.tile.map(u64::from),
        };
        Self { loaded, frame, threads, units: loaded.kernel.units(frame), unit_size }
    }

    fn count(&self) -> u64 {
        self.units.iter().product()
    }

    /// The nanoseconds that one thread has lately taken for a unit, or zero.
    fn unit_time(&self) -> f32 {
        f32::from_bits(self.loaded.item_time.load(Ordering::Relaxed)) * self.unit_items()
    }

    fn unit_items(&self) -> f32 {
        self.unit_size.iter().product::<u64>() as f32
    }

    /// Runs some units, and learns from the time that they take.
    fn run(&self, mut work: Range<u64>, scratch: &mut Scratch) -> Result {
        let count = work.end - work.start;
        if count <= 1 || self.threads.count == 1 {
            return self.call(std::iter::once(work), scratch);
        }
        let mut unit_time = self.unit_time();
        let mut started = now();
        if unit_time > 0.0 && unit_time * (count as f32) < PARALLEL_WORK {
            let probe = work.start..work.start + count.div_ceil(PROBE_DIVISOR);
            work.start = probe.end;
            self.call(std::iter::once(probe.clone()), scratch)?;
            let probed = now();
            if (probed - started) as f32 <= PARALLEL_WORK {
                self.call(std::iter::once(work), scratch)?;
                self.learn(now() - started, count);
                return Ok(());
            }
            (unit_time, started) = ((probed - started) as f32 / (probe.end - probe.start) as f32, probed);
        }
        let helpers = self.share(work.clone(), unit_time, scratch)?;
        self.learn((now() - started) * helpers, work.end - work.start);
        Ok(())
    }

    fn learn(&self, time: u64, units: u64) {
        let item_time = time.max(1) as f32 / (units as f32 * self.unit_items());
        self.loaded.item_time.store(item_time.to_bits(), Ordering::Relaxed);
    }

    /// Runs units on all threads, and gives the number that took part.
    fn share(&self, work: Range<u64>, unit_time: f32, scratch: &mut Scratch) -> Result<u64> {
        let (count, seats, row) = (work.end - work.start, self.threads.count as u64, self.units[0]);
        let least = if unit_time > 0.0 { (GRAIN_WORK / unit_time) as u64 } else { 1 }.min(count / seats).max(1);
        let grain = if count / row >= seats * ROWS_PER_THREAD { least.next_multiple_of(row) } else { least };
        let shares = Shares::new(work, grain, self.threads.count);
        // A thread that cannot get its workspace takes no piece, and leaves its run to the others.
        let workers = AtomicU32::new(0);
        self.threads.pool().run(scratch, &|seat, scratch| {
            workers.fetch_add(self.call(shares.pieces(seat), scratch).is_ok().into(), Ordering::Relaxed);
        });
        Some(workers.into_inner().into()).filter(|&workers| workers > 0).ok_or(Error::OutOfResources)
    }

    fn call(&self, pieces: impl Iterator<Item = Range<u64>>, scratch: &mut Scratch) -> Result {
        let size = self.frame.local_memory_size + self.loaded.kernel.private_workspace(self.frame.local_size);
        scratch.enter(size as usize + WORKSPACE_SLACK, |workspace| {
            for span in pieces.flat_map(|piece| boxes(self.units, piece)) {
                // SAFETY: the launch, the span and the workspace are as `cruller_program::cpu` lays down. What the
                // kernel does with its arguments is the application's business.
                unsafe { (self.loaded.entry)(self.frame, &span, workspace) };
            }
        })
    }

    /// Where the stage that starts at unit `start` ends. The first is short, because nothing is known of the time yet.
    fn stage_end(&self, start: u64) -> u64 {
        const FIRST_STAGE_DIVISOR: u64 = 64;
        const LEAST_UNITS_PER_THREAD: u64 = 16;
        let seats = self.threads.count as u64;
        let units = match self.unit_time() {
            0.0 => self.count() / FIRST_STAGE_DIVISOR,
            unit_time => (STAGE_TIME * seats as f32 / unit_time) as u64,
        };
        start.saturating_add(units.max(seats * LEAST_UNITS_PER_THREAD)).min(self.count())
    }
}
