//! Buffer objects: pages that the GPU and the process both reach.

use std::arch::x86_64::{_mm_clflush, _mm_mfence};
use std::ops::Range;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{io, ptr};

use cruller_intel_hardware::i915;
use cruller_runtime::device::HostPointer;

use crate::gpu::{DRIVER_ADDRESSES, Gpu};

pub const PAGE: usize = 4096;
pub const CACHE_LINE: usize = 64;

/// A buffer object that is mapped into the process.
pub struct Object {
    gpu: Arc<Gpu>,
    pub handle: u32,
    /// Its size in whole pages.
    pub size: usize,
    host: Host,
    place: Place,
    /// Another user, such as a display, may have told the GPU to bypass the processor's caches for it.
    is_dma_buf: AtomicBool,
}

/// Where the process finds an object.
#[derive(Clone, Copy)]
enum Host {
    Unmapped,
    Mapped(usize),
    /// In the application's own pages, which the GPU snoops on every chip.
    Borrowed(usize),
}

/// Where the GPU finds an object.
#[derive(Clone, Copy)]
enum Place {
    /// Wherever the kernel puts it for a batch.
    Relocated,
    /// At an address of the driver's choice.
    Chosen(u64),
    /// Where the process does.
    Shared,
}

impl Object {
    /// Takes charge of a handle, so that it is closed if a later step fails.
    fn adopt(gpu: &Arc<Gpu>, handle: u32, size: usize) -> Self {
        Self { gpu: gpu.clone(), handle, size, host: Host::Unmapped, place: Place::Relocated, is_dma_buf: false.into() }
    }

    /// An object of zeros, which if `shared` has one address for the GPU and for the process.
    pub fn create(gpu: &Arc<Gpu>, size: usize, shared: bool) -> io::Result<Arc<Self>> {
        let size = size.checked_next_multiple_of(PAGE).ok_or(io::ErrorKind::OutOfMemory)?;
        let handle = gpu.node.request(i915::GemCreate { size: size as u64, ..Default::default() })?.handle;
        let mut object = Self::adopt(gpu, handle, size);
        object.map()?;
        object.choose_place(shared)?;
        Ok(Arc::new(object))
    }

    fn map(&mut self) -> io::Result<()> {
        let request = i915::GemMmap { handle: self.handle, size: self.size as u64, ..Default::default() };
        self.host = Host::Mapped(self.gpu.node.request(request)?.addr_ptr as usize);
        Ok(())
    }

    /// Gives the object its address on the GPU: the one that it has in the process, if it is `shared`.
    fn choose_place(&mut self, shared: bool) -> io::Result<()> {
        if shared {
            if !self.gpu.spans_host_addresses() || (self.start() as u64) < DRIVER_ADDRESSES.end {
                return Err(io::ErrorKind::AddrNotAvailable.into());
            }
            self.place = Place::Shared;
        } else if let Some(addresses) = &self.gpu.addresses {
            let range = addresses.lock().allocate_range(self.size as u64).map_err(|_| io::ErrorKind::OutOfMemory)?;
            self.place = Place::Chosen(range.start);
        }
        Ok(())
    }

    /// An object of zeros.
    pub fn new(gpu: &Arc<Gpu>, size: usize) -> io::Result<Arc<Self>> {
        Self::create(gpu, size, false)
    }

    /// An object that starts with these bytes, and has at least `padding` zeros after them.
    pub fn holding(gpu: &Arc<Gpu>, bytes: &[u8], padding: usize) -> io::Result<Arc<Self>> {
        Self::new(gpu, bytes.len() + padding).inspect(|object| object.write(0, bytes))
    }

    /// An object of the application's pages around `size` bytes. They start `host.address() % PAGE` bytes into it.
    pub fn borrowing(gpu: &Arc<Gpu>, host: HostPointer, size: usize, shared: bool) -> io::Result<Arc<Self>> {
        let start = host.address() / PAGE * PAGE;
        let size = (host.address() + size).next_multiple_of(PAGE) - start;
        let request = i915::GemUserptr { user_ptr: start as u64, user_size: size as u64, ..Default::default() };
        // SAFETY: a `HostPointer` vouches for its bytes while the memory lives, and kernels are given no others.
        let mut object = Self::adopt(gpu, unsafe { gpu.node.ioctl(request) }?.handle, size);
        object.host = Host::Borrowed(start);
        // This makes the kernel find the pages now. It would otherwise refuse read-only ones only in the first batch.
        let domain = i915::GemSetDomain { handle: object.handle, read_domains: i915::domain::CPU, write_domain: 0 };
        gpu.node.request(domain)?;
        object.choose_place(shared)?;
        Ok(Arc::new(object))
    }

    /// The object of a dma-buf.
    pub fn import(gpu: &Arc<Gpu>, dma_buf: BorrowedFd) -> io::Result<Arc<Self>> {
        // SAFETY: the call takes no pointers. The end of a dma-buf is its size.
        let size = unsafe { libc::lseek(dma_buf.as_raw_fd(), 0, libc::SEEK_END) };
        let size = usize::try_from(size).map_err(|_| io::Error::last_os_error())?;
        loop {
            let mut known = gpu.dma_bufs.lock();
            let handle =
                gpu.node.request(i915::PrimeFdToHandle { fd: dma_buf.as_raw_fd(), ..Default::default() })?.handle;
            match known.get(&handle).map(|object| object.upgrade()) {
                Some(Some(object)) => return Ok(object),
                // Another thread is about to close this handle, after which the kernel gives a new one.
                Some(None) => drop(known),
                None => {
                    let mut object = Self::adopt(gpu, handle, size);
                    object.is_dma_buf = true.into();
                    let prepared =
                        object.map().or_else(|_| object.map_dma_buf(dma_buf)).and_then(|()| object.choose_place(false));
                    let object = Arc::new(object);
                    known.insert(handle, Arc::downgrade(&object));
                    drop(known);
                    return prepared.map(|()| object);
                }
            }
            std::thread::yield_now();
        }
    }

    /// Maps the pages of another driver, which i915 cannot.
    fn map_dma_buf(&mut self, dma_buf: BorrowedFd) -> io::Result<()> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new mapping replaces nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), self.size, access, libc::MAP_SHARED, dma_buf.as_raw_fd(), 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        self.host = Host::Mapped(start.expose_provenance());
        Ok(())
    }

    /// A dma-buf of the object.
    pub fn export(self: &Arc<Self>) -> io::Result<OwnedFd> {
        let mut known = self.gpu.dma_bufs.lock();
        let flags = (libc::O_CLOEXEC | libc::O_RDWR) as u32;
        let exported = self.gpu.node.request(i915::PrimeHandleToFd { handle: self.handle, flags, fd: -1 })?;
        self.is_dma_buf.store(true, Ordering::Relaxed);
        known.insert(self.handle, Arc::downgrade(self));
        // SAFETY: the kernel has just made this descriptor for us.
        Ok(unsafe { OwnedFd::from_raw_fd(exported.fd) })
    }

    /// Its address on the GPU, unless that changes from batch to batch.
    pub fn address(&self) -> Option<u64> {
        match self.place {
            Place::Relocated => None,
            Place::Chosen(address) => Some(address),
            Place::Shared => Some(self.start() as u64),
        }
    }

    /// Whether its pages are the application's.
    pub fn is_borrowed(&self) -> bool {
        matches!(self.host, Host::Borrowed(_))
    }

    fn start(&self) -> usize {
        match self.host {
            Host::Mapped(start) | Host::Borrowed(start) => start,
            Host::Unmapped => unreachable!("each constructor maps the object"),
        }
    }

    /// Where the process finds some of its bytes.
    pub fn pointer(&self, bytes: Range<usize>) -> *mut u8 {
        assert!(bytes.start <= bytes.end && bytes.end <= self.size, "{bytes:?} is outside an object of {}", self.size);
        ptr::with_exposed_provenance_mut(self.start() + bytes.start)
    }

    /// Writes bytes for the GPU, which is not using them.
    pub fn write(&self, offset: usize, bytes: &[u8]) {
        let range = offset..offset + bytes.len();
        // SAFETY: the range is within the mapping, which Rust knows only through raw pointers.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.pointer(range.clone()), bytes.len()) };
        self.synchronise(range);
    }

    /// Reads bytes that the GPU has finished writing.
    pub fn read(&self, offset: usize, bytes: &mut [u8]) {
        let range = offset..offset + bytes.len();
        self.synchronise(range.clone());
        // SAFETY: as for `write`.
        unsafe { ptr::copy_nonoverlapping(self.pointer(range), bytes.as_mut_ptr(), bytes.len()) };
    }

    /// Where the GPU does not see the processor's caches, empties them of these bytes. That both publishes the
    /// processor's writes and forgets what the GPU may have overwritten.
    pub fn synchronise(&self, bytes: Range<usize>) {
        let is_coherent = self.gpu.shares_cache && !self.is_dma_buf.load(Ordering::Relaxed);
        if is_coherent || self.is_borrowed() || bytes.is_empty() {
            return;
        }
        let lines = (bytes.start / CACHE_LINE * CACHE_LINE..bytes.end).step_by(CACHE_LINE);
        // SAFETY: every x86-64 has these instructions, and the lines are mapped.
        unsafe {
            _mm_mfence();
            // On Bay Trail a fence alone does not wait for the last flush, but a second flush of its line does.
            lines.chain([bytes.end - 1]).for_each(|offset| _mm_clflush(self.pointer(offset..offset + 1)));
            _mm_mfence();
        }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // The handle goes first, so that the kernel never finds two objects at one address. Closing a handle of our own
        // cannot fail.
        let mut dma_bufs = self.gpu.dma_bufs.lock();
        dma_bufs.remove(&self.handle);
        let _ = self.gpu.node.request(i915::GemClose { handle: self.handle, pad: 0 });
        drop(dma_bufs);
        if let Host::Mapped(start) = self.host {
            // SAFETY: the mapping is ours, and nothing can reach it without the object.
            unsafe { libc::munmap(ptr::with_exposed_provenance_mut(start), self.size) };
        }
        if let (Place::Chosen(address), Some(addresses)) = (self.place, &self.gpu.addresses) {
            addresses.lock().free_range(address..address + self.size as u64);
        }
    }
}
