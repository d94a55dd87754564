//! Times the calls that move, fill and map memory, and those that launch, each with the wait for its end.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::time::Duration;

use anyhow::{Result, anyhow};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::error_codes::ClError;
use opencl3::kernel::Kernel;
use opencl3::memory::{self, Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_READ_WRITE, ClMem, Image};
use opencl3::program::Program;

use crate::measure::{Measurement, image, median, open};

/// The sides of squares of four-byte pixels. Results are compared for the first.
const SIZES: [(usize, &str); 3] = [(32, "4 KiB"), (512, "1 MiB"), (4096, "64 MiB")];

const TIMING: Duration = Duration::from_millis(50);

const ORIGIN: *const usize = [0; 3].as_ptr();

pub struct Call {
    pub name: &'static str,
    /// Its time depends on the size of the memory.
    is_sized: bool,
    /// The rig's memory must outlive the commands.
    enqueue: unsafe fn(&mut Rig) -> opencl3::Result<()>,
}

macro_rules! calls {
    ($rig:ident; $($is_sized:literal { $($name:ident => $body:expr;)* })*) => {
        pub const ALL: &[Call] = &[$($(Call {
            name: stringify!($name),
            is_sized: $is_sized,
            // SAFETY: each region lies within the rig's objects, which all have one size.
            enqueue: |$rig| unsafe { $body }.map(drop),
        },)*)*];
    };
}

calls! {
    rig;
    false {
        launch => rig.launch();
        launch_1000 => (0..1000).try_for_each(|_| rig.launch());
    }
    true {
        write_buffer => rig.queue.enqueue_write_buffer(&mut rig.to, 1, 0, &rig.host, &[]);
        read_buffer => rig.queue.enqueue_read_buffer(&rig.from, 1, 0, &mut rig.host, &[]);
        copy_buffer => rig.queue.enqueue_copy_buffer(&rig.from, &mut rig.to, 0, 0, rig.size, &[]);
        fill_bytes => rig.queue.enqueue_fill_buffer(&mut rig.to, &[7], 0, rig.size, &[]);
        fill_words => rig.queue.enqueue_fill_buffer(&mut rig.to, &rig.host[..4], 0, rig.size, &[]);
        fill_vectors => rig.queue.enqueue_fill_buffer(&mut rig.to, &rig.host[..128], 0, rig.size, &[]);
        write_rect => {
            let (host, half, pitch) = (rig.host(), rig.half.as_ptr(), 4 * rig.whole[0]);
            rig.queue.enqueue_write_buffer_rect(&mut rig.to, 1, ORIGIN, ORIGIN, half, pitch, 0, 0, 0, host, &[])
        };
        read_rect => {
            let (host, half, pitch) = (rig.host(), rig.half.as_ptr(), 4 * rig.whole[0]);
            rig.queue.enqueue_read_buffer_rect(&rig.from, 1, ORIGIN, ORIGIN, half, pitch, 0, 0, 0, host, &[])
        };
        copy_column => {
            let (column, pitch) = ([4, rig.whole[1], 1], 4 * rig.whole[0]);
            let (from, to) = (&rig.from, &mut rig.to);
            rig.queue.enqueue_copy_buffer_rect(from, to, ORIGIN, ORIGIN, column.as_ptr(), pitch, 0, pitch, 0, &[])
        };
        map_buffer => {
            let mut mapped = null_mut();
            rig.queue.enqueue_map_buffer(&rig.to, 1, CL_MAP_READ | CL_MAP_WRITE, 0, rig.size, &mut mapped, &[])?;
            rig.queue.enqueue_unmap_mem_object(rig.to.get(), mapped, &[])
        };
        create_buffer => {
            let (flags, host) = (memory::CL_MEM_COPY_HOST_PTR, rig.host());
            Buffer::create(&rig.context, flags, rig.size, host).map(|new| rig.to = new)
        };
        write_image => {
            let host = rig.host();
            rig.queue.enqueue_write_image(&mut rig.canvas, 1, ORIGIN, rig.whole.as_ptr(), 0, 0, host, &[])
        };
        read_image => {
            let host = rig.host();
            rig.queue.enqueue_read_image(&rig.picture, 1, ORIGIN, rig.whole.as_ptr(), 0, 0, host, &[])
        };
        copy_image =>
            rig.queue.enqueue_copy_image(&rig.picture, &mut rig.canvas, ORIGIN, ORIGIN, rig.whole.as_ptr(), &[]);
        fill_image => {
            let colour = [0.2_f32, 0.4, 0.6, 1.0];
            rig.queue.enqueue_fill_image(&mut rig.canvas, colour.as_ptr().cast(), ORIGIN, rig.whole.as_ptr(), &[])
        };
        image_to_buffer =>
            rig.queue.enqueue_copy_image_to_buffer(&rig.picture, &mut rig.to, ORIGIN, rig.whole.as_ptr(), 0, &[]);
        buffer_to_image =>
            rig.queue.enqueue_copy_buffer_to_image(&rig.from, &mut rig.canvas, 0, ORIGIN, rig.whole.as_ptr(), &[]);
        map_image => {
            let (mut mapped, mut pitch, whole) = (null_mut(), 0, rig.whole.as_ptr());
            let flags = CL_MAP_READ | CL_MAP_WRITE;
            rig.queue.enqueue_map_image(&rig.canvas, 1, flags, ORIGIN, whole, &mut pitch, null_mut(), &mut mapped, &[])?;
            rig.queue.enqueue_unmap_mem_object(rig.canvas.get(), mapped, &[])
        };
        copy_to_svm => rig.queue.enqueue_svm_mem_cpy(1, rig.shared, rig.host.as_ptr().cast(), rig.size, &[]);
        fill_svm => rig.queue.enqueue_svm_mem_fill(rig.shared, &rig.host[..16], rig.size, &[]);
    }
}

/// Memory of each kind to copy from and to. It lives as long as its process.
struct Rig {
    context: Context,
    queue: CommandQueue,
    kernel: Kernel,
    size: usize,
    /// The whole square in pixels, and its left half in bytes.
    whole: [usize; 3],
    half: [usize; 3],
    host: Vec<u8>,
    from: Buffer<u8>,
    to: Buffer<u8>,
    picture: Image,
    canvas: Image,
    shared: *mut c_void,
}

impl Call {
    pub fn measure(&self) -> Result<Measurement> {
        let mut report = Measurement::default();
        for (side, label) in SIZES.into_iter().take(if self.is_sized { SIZES.len() } else { 1 }) {
            let mut rig = Rig::new(side)?;
            let run = |rig: &mut Rig| {
                // SAFETY: the queue is finished before the rig goes.
                unsafe { (self.enqueue)(rig) }?;
                Ok(rig.queue.finish()?)
            };
            run(&mut rig)?;
            if report.outputs.is_empty() {
                report.outputs.push(vec![rig.contents()?.into()]);
            }
            let label = if self.is_sized { label } else { "launches" };
            report.figures.push((format!("{label}, µs"), 1e3 * median(TIMING, || run(&mut rig))?));
        }
        Ok(report)
    }
}

impl Rig {
    fn new(side: usize) -> Result<Self> {
        let ((context, queue), size) = (open()?, 4 * side * side);
        let noise = |seed: u64| {
            let mut bytes = vec![0; size];
            fastrand::Rng::with_seed(seed).fill(&mut bytes);
            bytes
        };
        let flags = CL_MEM_READ_WRITE | memory::CL_MEM_COPY_HOST_PTR;
        // SAFETY: the bytes are as many as it says, and are copied during the call.
        let buffer = |seed| unsafe { Buffer::create(&context, flags, size, noise(seed).as_mut_ptr().cast()) };
        let (from, to) = (buffer(1)?, buffer(2)?);
        let (picture, canvas) = (image(&context, side, &noise(3))?, image(&context, side, &noise(4))?);
        let source = "kernel void bump(global int *counts) { counts[get_global_id(0)] += 1; }";
        let program = Program::create_and_build_from_source(&context, source, "").map_err(|log| anyhow!(log))?;
        let (kernel, host) = (Kernel::create(&program, "bump")?, noise(5));
        // SAFETY: the argument is a buffer, and the copy blocks.
        let shared = unsafe {
            kernel.set_arg(0, &to)?;
            let shared = memory::svm_alloc(context.get(), CL_MEM_READ_WRITE, size, 0).map_err(ClError)?;
            queue.enqueue_svm_mem_cpy(1, shared, noise(6).as_ptr().cast(), size, &[])?;
            shared
        };
        let (whole, half) = ([side, side, 1], [2 * side, side, 1]);
        Ok(Self { context, queue, kernel, size, whole, half, host, from, to, picture, canvas, shared })
    }

    fn host(&mut self) -> *mut c_void {
        self.host.as_mut_ptr().cast()
    }

    /// The buffer must outlive the launch.
    unsafe fn launch(&self) -> opencl3::Result<()> {
        // SAFETY: the smallest buffer has room for the range.
        unsafe { self.queue.enqueue_nd_range_kernel(self.kernel.get(), 1, null(), &64, &64, &[]) }.map(drop)
    }

    /// All that a call may have written.
    fn contents(&mut self) -> Result<Vec<u8>> {
        let [mut buffer, mut image, mut shared] = [(); 3].map(|()| vec![0_u8; self.size]);
        let (queue, whole) = (&self.queue, self.whole.as_ptr());
        // SAFETY: the reads block, and each has room for its object.
        unsafe {
            queue.enqueue_read_buffer(&self.to, 1, 0, &mut buffer, &[])?;
            queue.enqueue_read_image(&self.canvas, 1, ORIGIN, whole, 0, 0, image.as_mut_ptr().cast(), &[])?;
            queue.enqueue_svm_mem_cpy(1, shared.as_mut_ptr().cast(), self.shared, self.size, &[])?;
        }
        Ok([buffer, image, shared, self.host.clone()].concat())
    }
}
