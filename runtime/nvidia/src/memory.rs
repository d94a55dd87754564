//! Memory on the GPU, and memory that it shares with the host.

use std::any::Any;
use std::ffi::c_void;
use std::ptr;

use cruller_program::cpu::Image;
use cruller_runtime::device::{Allocation, HostPointer, Memory};
use cruller_runtime::sync::Lock;
use cruller_runtime::{Error, Result, ensure};
use cudarc::driver::sys::{self, CUdeviceptr, CUmemAttach_flags, CUpointer_attribute};

use crate::cuda::{Context, Current, Owned, Stream};

pub struct GpuMemory {
    address: CUdeviceptr,
    is_shared: bool,
    _backing: Backing,
    /// The images that kernels have seen in this memory, each with its copy on the GPU.
    images: Lock<Vec<(Image, Owned<CUdeviceptr>)>>,
}

#[expect(dead_code, reason = "the fields are there to be dropped")]
enum Backing {
    Allocated(Owned<CUdeviceptr>),
    /// The host's memory, which another device of the context allocated.
    Registered(Owned<*mut c_void>),
    /// Shared virtual memory that is in use as a buffer, or that another GPU allocated.
    Borrowed,
}

impl GpuMemory {
    pub fn new(context: Context, request: &Allocation) -> Result<Self> {
        let current = context.enter()?;
        let (address, backing) = match request.host {
            Some(start) if is_reached(start, &current) => (start.address() as u64, Backing::Borrowed),
            Some(start) if request.shared => (start.address() as u64, register(&current, start, request.size)?),
            _ => {
                let owned = allocate(&current, request.size, request.shared)?;
                (owned.raw(), Backing::Allocated(owned))
            }
        };
        let is_shared = request.shared || matches!(backing, Backing::Borrowed);
        Ok(Self { address, is_shared, _backing: backing, images: Lock::default() })
    }

    /// The handle of an image in this memory. Any stream may use it at once.
    pub fn image_handle(memory: &dyn Memory, image: Image, current: &Current) -> Result<CUdeviceptr> {
        let this: &Self = (memory as &dyn Any).downcast_ref().expect("the memory is this driver's");
        let mut images = this.images.lock();
        if let Some((_, handle)) = images.iter().find(|(known, _)| *known == image) {
            return Ok(handle.raw());
        }
        let (handle, stream): (_, Stream) = (allocate(current, size_of::<Image>(), false)?, current.stream()?);
        // SAFETY: both sides have this size, and `image` lives until the copy has ended.
        unsafe {
            cu!(cuMemcpyHtoDAsync_v2(handle.raw(), ptr::from_ref(&image).cast(), size_of::<Image>(), stream.raw()))
        }?;
        stream.wait(current)?;
        Ok(images.push_mut((image, handle)).1.raw())
    }
}

fn allocate(current: &Current, size: usize, managed: bool) -> Result<Owned<CUdeviceptr>> {
    // SAFETY: the calls only write their products, and the memory is new.
    unsafe {
        let address = if managed {
            // CUDA would grant more than fits, and then page it in and out for ever.
            let mut total = 0;
            ensure(size <= cu_get!(cuMemGetInfo_v2(&raw mut total))?, Error::MemObjectAllocationFailure)?;
            cu_get!(cuMemAllocManaged(size, CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32))?
        } else {
            cu_get!(cuMemAlloc_v2(size))?
        };
        Ok(current.own(address, sys::cuMemFree_v2))
    }
}

/// Whether kernels find the host's bytes at the same address already.
fn is_reached(start: HostPointer, _: &Current) -> bool {
    let (address, mut reached) = (start.address() as CUdeviceptr, 0);
    let attribute = CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
    // SAFETY: the attribute is an address. The call fails, and writes nothing, for memory that CUDA does not know.
    unsafe { sys::cuPointerGetAttribute((&raw mut reached).cast(), attribute, address) };
    reached == address
}

/// Makes them do so.
fn register(current: &Current, start: HostPointer, size: usize) -> Result<Backing> {
    let (address, pointer) = (start.address() as CUdeviceptr, start.get().cast());
    // SAFETY: the bytes outlive the memory object.
    unsafe {
        cu!(cuMemHostRegister_v2(pointer, size, sys::CU_MEMHOSTREGISTER_PORTABLE | sys::CU_MEMHOSTREGISTER_DEVICEMAP))?;
        let registered = current.own(pointer, sys::cuMemHostUnregister);
        ensure(cu_get!(cuMemHostGetDevicePointer_v2(pointer, 0))? == address, Error::MemObjectAllocationFailure)?;
        Ok(Backing::Registered(registered))
    }
}

impl Memory for GpuMemory {
    fn address(&self) -> u64 {
        self.address
    }

    fn host(&self) -> Option<HostPointer> {
        // SAFETY: shared memory has the same address on the host, for as long as this lives.
        self.is_shared.then(|| unsafe { HostPointer::new(ptr::with_exposed_provenance::<u8>(self.address as usize)) })
    }
}
