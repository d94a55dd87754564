//! Short forms of the calls that most tests make. Each panics on an error.

use std::ffi::CStr;
use std::{mem, ptr};

use bytemuck::Pod;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::event::Event;
use opencl3::kernel::{self, Kernel};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, ClMem, Image};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

/// A context with all devices, and a queue on the first.
pub struct Session {
    /// All devices.
    pub devices: Vec<Device>,
    /// Their context.
    pub context: Context,
    /// An in-order queue on the first.
    pub queue: CommandQueue,
}

impl Session {
    /// Opens the devices of the one platform.
    pub fn open() -> Self {
        let [platform] = get_platforms().unwrap()[..] else { panic!("the loader should offer one platform") };
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap();
        Self::on(ids.into_iter().map(Device::new).collect())
    }

    /// Opens some devices.
    pub fn on(devices: Vec<Device>) -> Self {
        let ids: Vec<_> = devices.iter().map(Device::id).collect();
        let context = Context::from_devices(&ids, &[], None, ptr::null_mut()).unwrap();
        Self { queue: new_queue(&context, &devices[0], 0), devices, context }
    }

    /// Looks an extension's function up.
    ///
    /// # Safety
    ///
    /// `F` must be the function's type, in an `Option`.
    pub unsafe fn extension<F>(&self, name: &CStr) -> F {
        // SAFETY: the loader is open, and has the function with that type.
        unsafe {
            let loader = libc::dlopen(c"libOpenCL.so.1".as_ptr(), libc::RTLD_NOW);
            let look_up: opencl_sys::cl_function_types::clGetExtensionFunctionAddressForPlatform_t =
                mem::transmute(libc::dlsym(loader, c"clGetExtensionFunctionAddressForPlatform".as_ptr()));
            mem::transmute_copy(&look_up.unwrap()(self.devices[0].platform().unwrap(), name.as_ptr()))
        }
    }

    /// Makes another queue, with these properties, on the device with this index.
    pub fn new_queue(&self, device: usize, flags: u64) -> CommandQueue {
        new_queue(&self.context, &self.devices[device], flags)
    }

    /// Builds a program, or gives the error and the log.
    pub fn build(&self, source: &str, options: &str) -> Result<Program, (i32, String)> {
        let mut program = Program::create_from_source(&self.context, source).unwrap();
        match program.build(self.context.devices(), options) {
            Ok(()) => Ok(program),
            Err(error) => Err((error.0, program.get_build_log(self.devices[0].id()).unwrap())),
        }
    }

    /// Builds a program, and gives its first kernel.
    pub fn kernel(&self, source: &str) -> Kernel {
        self.kernel_with(source, "")
    }

    /// Builds a program with options, and gives its first kernel.
    pub fn kernel_with(&self, source: &str, options: &str) -> Kernel {
        self.first_kernel(&self.build(source, options).unwrap_or_else(|(error, log)| panic!("error {error}:\n{log}")))
    }

    /// The first kernel of a program that is built.
    pub fn first_kernel(&self, program: &Program) -> Kernel {
        let names = program.get_kernel_names().unwrap();
        let kernel = Kernel::create(program, names.split(';').next().unwrap());
        kernel.unwrap_or_else(|error| panic!("{error}:\n{}", program.get_build_log(self.devices[0].id()).unwrap()))
    }

    /// Makes a buffer with a copy of `values`.
    pub fn buffer<T: Pod>(&self, values: &[T]) -> Buffer<T> {
        // SAFETY: the values are only read, and only during the call.
        unsafe { Buffer::create(&self.context, CL_MEM_COPY_HOST_PTR, values.len(), values.as_ptr().cast_mut().cast()) }
            .unwrap()
    }

    /// The contents of a buffer, after all commands so far.
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Vec<T> {
        read_on(&self.queue, buffer)
    }

    /// Enqueues a kernel. An empty `local` leaves the local size to the driver.
    pub fn launch(&self, kernel: &Kernel, arguments: &[&dyn Argument], global: &[usize], local: &[usize]) -> Event {
        set_arguments(kernel, arguments);
        enqueue(&self.queue, kernel, global, local, &[]).unwrap()
    }
}

fn new_queue(context: &Context, device: &Device, flags: u64) -> CommandQueue {
    // SAFETY: the device is the context's.
    unsafe { CommandQueue::create_with_properties(context, device.id(), flags, 0) }.unwrap()
}

/// The contents of a buffer, through any queue.
pub fn read_on<T: Pod>(queue: &CommandQueue, buffer: &Buffer<T>) -> Vec<T> {
    let mut values = vec![T::zeroed(); buffer.size().unwrap() / size_of::<T>()];
    // SAFETY: the call blocks, and the values fill the buffer.
    unsafe { queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut values, &[]) }.unwrap();
    values
}

/// Sets a kernel's arguments from the first on.
pub fn set_arguments(kernel: &Kernel, arguments: &[&dyn Argument]) {
    (0..).zip(arguments).for_each(|(index, argument)| argument.set(kernel, index).unwrap());
}

/// Enqueues a kernel whose arguments are set, after some events.
pub fn enqueue(
    queue: &CommandQueue,
    kernel: &Kernel,
    global: &[usize],
    local: &[usize],
    after: &[&Event],
) -> opencl3::Result<Event> {
    assert!(local.is_empty() || local.len() == global.len());
    let local = if local.is_empty() { ptr::null() } else { local.as_ptr() };
    let after: Vec<_> = after.iter().map(|event| event.get()).collect();
    // SAFETY: both sizes have an element for each dimension.
    unsafe {
        queue.enqueue_nd_range_kernel(kernel.get(), global.len() as u32, ptr::null(), global.as_ptr(), local, &after)
    }
}

/// What a kernel can be given.
pub trait Argument {
    /// Sets it as one of a kernel's arguments.
    fn set(&self, kernel: &Kernel, index: u32) -> opencl3::Result<()>;
}

/// This many bytes of local memory.
pub struct Local(pub usize);

/// A scalar, a vector or a structure.
pub struct Value<T>(pub T);

/// A pointer into shared virtual memory.
pub struct Shared<T>(pub *mut T);

impl Argument for Local {
    fn set(&self, kernel: &Kernel, index: u32) -> opencl3::Result<()> {
        // SAFETY: no pointer is passed.
        unsafe { kernel.set_arg_local_buffer(index, self.0) }
    }
}

impl<T> Argument for Value<T> {
    fn set(&self, kernel: &Kernel, index: u32) -> opencl3::Result<()> {
        // SAFETY: the driver copies the bytes of the value.
        Ok(unsafe { kernel::set_kernel_arg(kernel.get(), index, size_of::<T>(), ptr::from_ref(&self.0).cast()) }?)
    }
}

impl<T> Argument for Shared<T> {
    fn set(&self, kernel: &Kernel, index: u32) -> opencl3::Result<()> {
        // SAFETY: the driver only keeps the address.
        unsafe { kernel.set_arg_svm_pointer(index, self.0.cast()) }
    }
}

impl<T> Argument for Buffer<T> {
    fn set(&self, kernel: &Kernel, index: u32) -> opencl3::Result<()> {
        Value(self.get()).set(kernel, index)
    }
}

impl Argument for Image {
    fn set(&self, kernel: &Kernel, index: u32) -> opencl3::Result<()> {
        Value(self.get()).set(kernel, index)
    }
}
