//! Memory on the GPU, and memory that it shares with the host.

use std::any::Any;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr;

use cruller_program::ImageKind;
use cruller_runtime::device::{Affinity, Allocation, HostPointer, Memory, Pitches};
use cruller_runtime::image::ImageLayout;
use cruller_runtime::sync::Lock;
use cruller_runtime::{Error, Result, ensure};
use cudarc::driver::sys::CUpointer_attribute::{self, *};
use cudarc::driver::sys::{self, CUdevice, CUdeviceptr, CUmem_advise, CUmemAttach_flags, CUmemorytype};

use crate::cuda::{Context, Current, Owned, Stream};
use crate::image::{Description, PITCH_ALIGNMENT};

/// Stands for the host where CUDA wants a device.
pub const HOST: CUdevice = -1;

/// Kernels may read all of the aligned word that a buffer's last byte is in.
const WORD: usize = 4;

pub struct GpuMemory {
    /// The images that kernels have seen in this memory. Their textures end before it does.
    pub images: Lock<Vec<Description>>,
    address: CUdeviceptr,
    backing: Backing,
    /// The 2D image that fills it, as operations address it, and the pitches that it has here for the texture units.
    padded: Option<(ImageLayout, Pitches)>,
    /// Pinned bytes for the mappings of a buffer that the application wants the host to reach.
    shadow: Option<Owned<*mut c_void>>,
}

#[expect(dead_code, reason = "the fields are there to be dropped")]
enum Backing {
    Device(Owned<CUdeviceptr>),
    /// Its pages move to whichever processor touches them.
    Managed(Owned<CUdeviceptr>),
    /// The host's memory, which the GPU reaches over the bus.
    Pinned(Owned<*mut c_void>),
    /// Shared virtual memory that is in use as a buffer, or that another GPU allocated.
    Borrowed,
}

impl GpuMemory {
    pub fn new(context: Context, request: &Allocation) -> Result<Self> {
        let (current, size, mut padded) = (context.enter()?, request.size, None);
        let pinned = |bytes: Owned<*mut c_void>| (bytes.raw().expose_provenance() as u64, Backing::Pinned(bytes));
        let (address, backing) = match request.host {
            Some(start) if is_reached(start, &current) => (start.address() as u64, Backing::Borrowed),
            Some(start) if request.shared => pinned(register(&current, start, size)?),
            None if request.shared && request.affinity == Affinity::Host => pinned(pin(&current, size)?),
            None if request.shared => {
                let owned = manage(&current, size, request.affinity)?;
                (owned.raw(), Backing::Managed(owned))
            }
            _ => {
                padded = request.image.filter(|image| image.kind == ImageKind::Plane).map(|image| {
                    let [width, height, _] = image.extent();
                    (image, Pitches::tight([width.next_multiple_of(PITCH_ALIGNMENT), height, 1]))
                });
                let (size, mask) = (padded.map_or(size, |(_, pitches)| pitches.slice), request.alignment_mask);
                let owned = allocate(&current, size + mask)?;
                (owned.raw().next_multiple_of(mask as u64 + 1), Backing::Device(owned))
            }
        };
        let wants_shadow = request.affinity == Affinity::Host && !request.shared;
        let shadow = wants_shadow.then(|| pin(&current, size)).transpose()?;
        Ok(Self { images: Lock::default(), address, backing, padded, shadow })
    }

    pub fn of(memory: &dyn Memory) -> &Self {
        (memory as &dyn Any).downcast_ref().expect("the memory is this driver's")
    }

    /// The address and the pitches on the GPU of a box that an operation names.
    pub fn locate(&self, offset: usize, pitches: Pitches) -> (CUdeviceptr, Pitches) {
        let (offset, pitches) =
            self.padded.map_or((offset, pitches), |(image, own)| (own.offset(image.position(offset)), own));
        (self.address + offset as u64, pitches)
    }

    /// Moves managed bytes to a processor at once, which is much faster than a fault for each page.
    pub fn prefetch(&self, bytes: &Range<usize>, to: CUdevice, stream: &Stream) -> Result {
        let Backing::Managed(_) = self.backing else { return Ok(()) };
        // SAFETY: the bytes are within the memory, and their contents stay as they are.
        unsafe { cu!(cuMemPrefetchAsync(self.address + bytes.start as u64, bytes.len(), to, stream.raw())) }
    }
}

pub fn allocate(current: &Current, size: usize) -> Result<Owned<CUdeviceptr>> {
    // SAFETY: the memory is new.
    unsafe { Ok(current.own(cu_get!(cuMemAlloc_v2(size.next_multiple_of(WORD)))?, sys::cuMemFree_v2)) }
}

/// Memory of the host's that every GPU finds at the same address.
pub fn pin(current: &Current, size: usize) -> Result<Owned<*mut c_void>> {
    let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
    // SAFETY: the memory is new.
    unsafe { Ok(current.own(cu_get!(cuMemHostAlloc(size, flags))?, sys::cuMemFreeHost)) }
}

fn manage(current: &Current, size: usize, affinity: Affinity) -> Result<Owned<CUdeviceptr>> {
    // SAFETY: the calls only write their products, and the memory is new.
    unsafe {
        // CUDA would grant more than fits, and then page it in and out for ever.
        let mut total = 0;
        ensure(size <= cu_get!(cuMemGetInfo_v2(&raw mut total))?, Error::MemObjectAllocationFailure)?;
        let address =
            cu_get!(cuMemAllocManaged(size.next_multiple_of(WORD), CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32))?;
        let owned = current.own(address, sys::cuMemFree_v2);
        if affinity == Affinity::Device {
            let (device, stream) = (current.context().device, current.stream()?);
            cu!(cuMemAdvise(address, size, CUmem_advise::CU_MEM_ADVISE_SET_PREFERRED_LOCATION, device))?;
            cu!(cuMemPrefetchAsync(address, size, device, stream.raw()))?;
            stream.wait(current)?;
        }
        Ok(owned)
    }
}

/// An attribute of at most eight bytes, or zero for memory that CUDA does not know.
fn attribute(which: CUpointer_attribute, address: CUdeviceptr, _: &Current) -> u64 {
    let mut value = 0_u64;
    // SAFETY: the attribute fits, and a call that fails writes nothing.
    unsafe { sys::cuPointerGetAttribute((&raw mut value).cast(), which, address) };
    value
}

/// Whether the GPU can copy to and from these bytes of the host's by itself.
pub fn is_pinned(bytes: Range<u64>, current: &Current) -> bool {
    let get = |which, address| attribute(which, address, current);
    get(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, bytes.start) == CUmemorytype::CU_MEMORYTYPE_HOST as u64
        && get(CU_POINTER_ATTRIBUTE_BUFFER_ID, bytes.start) == get(CU_POINTER_ATTRIBUTE_BUFFER_ID, bytes.end - 1)
}

/// Whether kernels find the host's bytes at the same address already.
fn is_reached(start: HostPointer, current: &Current) -> bool {
    attribute(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, start.address() as u64, current) == start.address() as u64
}

/// Makes them do so.
fn register(current: &Current, start: HostPointer, size: usize) -> Result<Owned<*mut c_void>> {
    let (address, pointer) = (start.address() as CUdeviceptr, start.get().cast());
    // SAFETY: the bytes outlive the memory object.
    unsafe {
        cu!(cuMemHostRegister_v2(pointer, size, sys::CU_MEMHOSTREGISTER_PORTABLE | sys::CU_MEMHOSTREGISTER_DEVICEMAP))?;
        let registered = current.own(pointer, sys::cuMemHostUnregister);
        ensure(cu_get!(cuMemHostGetDevicePointer_v2(pointer, 0))? == address, Error::MemObjectAllocationFailure)?;
        Ok(registered)
    }
}

impl Memory for GpuMemory {
    fn address(&self) -> u64 {
        self.address
    }

    fn host(&self) -> Option<HostPointer> {
        let start = ptr::with_exposed_provenance::<u8>(self.address as usize);
        // SAFETY: shared memory has the same address on the host, for as long as this lives.
        (!matches!(self.backing, Backing::Device(_))).then(|| unsafe { HostPointer::new(start) })
    }

    fn shadow(&self) -> Option<HostPointer> {
        // SAFETY: the bytes live as long as this.
        self.shadow.as_ref().map(|bytes| unsafe { HostPointer::new(bytes.raw()) })
    }
}
