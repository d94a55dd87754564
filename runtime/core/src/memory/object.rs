//! Buffers and images as applications know them.

use std::ops::Range;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::Arc;

use opencl_sys as cl;

use super::{Mapping, Storage};
use crate::device::{Affinity, Allocation, HostPointer, MEMORY_ALIGNMENT, Pitches, Svm};
use crate::image::ImageLayout;
use crate::sync::Lock;
use crate::{Context, Destructors, Error, Header, Result, ensure};

/// A `cl_mem`.
#[repr(C)]
pub struct MemoryObject {
    /// For the C interface.
    pub header: Header,
    /// Its context.
    pub context: Arc<Context>,
    /// What the application said of it.
    pub attributes: MemoryAttributes,
    /// Its pixels, if it is an image.
    pub image: Option<ImageLayout>,
    /// Its state when it was made, if it is a pipe.
    pub pipe: Option<cruller_program::pipe::Header>,
    /// What to call when it ends.
    pub destructors: Destructors,
    /// Its part of the storage.
    pub(crate) bytes: Range<usize>,
    pub(crate) storage: Arc<Storage>,
    pub(super) mappings: Lock<Vec<Mapping>>,
    /// The buffer or image whose bytes it shares.
    pub parent: Option<Arc<MemoryObject>>,
}

/// What the application said of a memory object.
#[derive(Clone, Debug, Default)]
pub struct MemoryAttributes {
    /// Its `cl_mem_flags`, with those that it inherits.
    pub flags: u64,
    /// Its properties, as they were given.
    pub properties: Vec<u64>,
}

/// What a new memory object starts with.
#[derive(Clone, Copy, Debug)]
pub enum Contents {
    /// Nothing in particular.
    Undefined,
    /// A copy of these bytes. An image's have the pitches of the layout that it is made with.
    Copy(HostPointer),
    /// These bytes, which it is mapped to from now on.
    Use(HostPointer),
}

impl MemoryObject {
    /// Makes a buffer.
    pub fn buffer(
        context: &Arc<Context>,
        attributes: MemoryAttributes,
        size: usize,
        contents: Contents,
    ) -> Result<Arc<Self>> {
        ensure(size > 0 && context.can_allocate(size), Error::InvalidBufferSize)?;
        // Over shared virtual memory it is those very bytes, where a device might take a copy of any others.
        if let Contents::Use(pointer) = contents
            && let Some((shared, offset)) = context.heap.find(pointer.address())
            && size <= shared.size - offset
            && context.domains.iter().all(|domain| domain.info().svm > Svm::None)
        {
            return Ok(Self::sharing(context, attributes, shared.storage.clone(), offset..offset + size, None));
        }
        Self::allocate(context, attributes, Allocation { size, ..Allocation::default() }, contents, Pitches::default())
    }

    /// Makes an image.
    pub fn image(
        context: &Arc<Context>,
        attributes: MemoryAttributes,
        given: ImageLayout,
        contents: Contents,
    ) -> Result<Arc<Self>> {
        let layout = match contents {
            Contents::Use(_) => given,
            _ => ImageLayout { pitches: Pitches::tight(given.extent()), ..given },
        };
        let size = layout.pitches.span(layout.extent());
        ensure(context.can_allocate(size), Error::MemObjectAllocationFailure)?;
        let request = Allocation { size, image: Some(layout), ..Allocation::default() };
        Self::allocate(context, attributes, request, contents, given.pitches)
    }

    fn allocate(
        context: &Arc<Context>,
        attributes: MemoryAttributes,
        request: Allocation,
        contents: Contents,
        pitches: Pitches,
    ) -> Result<Arc<Self>> {
        let (host, first) = match contents {
            Contents::Undefined => (None, None),
            Contents::Copy(pointer) => (None, Some((pointer, pitches))),
            Contents::Use(pointer) => (Some(pointer), Some((pointer, pitches))),
        };
        let affinity =
            if attributes.flags & cl::CL_MEM_ALLOC_HOST_PTR != 0 { Affinity::Host } else { Affinity::Unknown };
        let storage = Storage::new(&context.domains, Allocation { host, affinity, ..request }, first)?;
        Ok(Self::owning(context, attributes, storage, request.image))
    }

    /// Makes a buffer, or an image of one slice, of the first bytes of a dma-buf.
    pub fn import(
        context: &Arc<Context>,
        attributes: MemoryAttributes,
        dma_buf: BorrowedFd,
        size: usize,
        image: Option<ImageLayout>,
    ) -> Result<Arc<Self>> {
        ensure(size > 0 && context.can_allocate(size), Error::InvalidBufferSize)?;
        Ok(Self::owning(context, attributes, Storage::import(&context.domains, dma_buf, size)?, image))
    }

    /// A dma-buf that starts with its bytes, as the context's first device has them.
    pub fn export(&self) -> Result<OwnedFd> {
        ensure(self.bytes.start == 0, Error::InvalidOperation)?;
        self.storage.export()
    }

    fn owning(
        context: &Arc<Context>,
        attributes: MemoryAttributes,
        storage: Storage,
        image: Option<ImageLayout>,
    ) -> Arc<Self> {
        let bytes = 0..storage.size();
        Self::sharing(context, attributes, Arc::new(storage), bytes, image)
    }

    fn sharing(
        context: &Arc<Context>,
        attributes: MemoryAttributes,
        storage: Arc<Storage>,
        bytes: Range<usize>,
        image: Option<ImageLayout>,
    ) -> Arc<Self> {
        Arc::new(Self {
            header: Header::default(),
            context: context.clone(),
            attributes,
            image,
            pipe: None,
            destructors: Destructors::default(),
            bytes,
            storage,
            mappings: Lock::default(),
            parent: None,
        })
    }

    /// Makes a sub-buffer or an image over some of this object's bytes.
    pub fn view(
        self: &Arc<Self>,
        attributes: MemoryAttributes,
        bytes: Range<usize>,
        image: Option<ImageLayout>,
    ) -> Result<Arc<Self>> {
        ensure(!bytes.is_empty() && bytes.end <= self.size(), Error::InvalidValue)?;
        // A buffer over shared virtual memory may start anywhere, but a GPU's image cannot.
        let is_aligned = |pixel_size| (self.bytes.start % MEMORY_ALIGNMENT).is_multiple_of(pixel_size);
        ensure(image.is_none_or(|image| is_aligned(image.format.pixel_size())), Error::InvalidImageFormatDescriptor)?;
        Ok(Arc::new(Self {
            header: Header::default(),
            context: self.context.clone(),
            attributes,
            image,
            pipe: None,
            destructors: Destructors::default(),
            bytes: self.bytes.start + bytes.start..self.bytes.start + bytes.end,
            storage: self.storage.clone(),
            mappings: Lock::default(),
            parent: Some(self.clone()),
        }))
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Where it starts in its parent.
    pub fn offset(&self) -> usize {
        self.parent.as_ref().map_or(0, |parent| self.bytes.start - parent.bytes.start)
    }

    /// The application's bytes, if it was made with [`Contents::Use`].
    pub fn host_pointer(&self) -> Option<HostPointer> {
        self.storage.host().map(|pointer| pointer.at(self.bytes.start))
    }

    /// Whether it has any of these `cl_mem_flags`.
    pub fn has(&self, flags: u64) -> bool {
        self.attributes.flags & flags != 0
    }

    /// Whether kernels may write it.
    pub(crate) fn is_writable(&self) -> bool {
        !self.has(cl::CL_MEM_READ_ONLY)
    }
}

impl Drop for MemoryObject {
    fn drop(&mut self) {
        self.destructors.run();
    }
}
