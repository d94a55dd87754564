//! The memory of buffers and images, and the host's copies and fills of it.

use std::any::Any;
use std::io;
use std::ops::Range;
use std::os::fd::OwnedFd;
use std::sync::{Arc, OnceLock};

use cruller_program::ImageKind;
use cruller_runtime::device::{Allocation, HostPointer, Memory, Pitches, Place, Source, Start, Transfer};
use cruller_runtime::{Error, Result, ensure};

use crate::gpu::{DRIVER_ADDRESSES, Gpu};
use crate::image::Storage;
use crate::object::{CACHE_LINE, Object, PAGE};

/// What [`Memory::address`] says where the kernel places objects. Only distances from it mean anything.
const NOMINAL_ADDRESS: u64 = DRIVER_ADDRESSES.start;

/// The bytes of a buffer or an image.
pub struct GenMemory {
    pub object: Arc<Object>,
    /// Where they start in the object.
    pub offset: usize,
    /// How an image with memory of its own lies there.
    pub storage: Option<Storage>,
    /// Where the kernel places objects: the offset of each pointer from the memory into itself, and of its target.
    pub pointers: OnceLock<Vec<(usize, u32)>>,
}

impl GenMemory {
    pub fn new(gpu: &Arc<Gpu>, request: &Allocation) -> io::Result<Self> {
        if let Some(layout) = request.image.filter(|layout| layout.kind != ImageKind::Buffer) {
            let storage = Storage::new(gpu.generation, layout);
            return Ok(Self { storage: Some(storage), ..Self::at(Object::new(gpu, storage.size())?, 0) });
        }
        let borrow = |host: HostPointer| {
            let object = Object::borrowing(gpu, host, request.size, request.shared)?;
            Ok(Self::at(object, host.address() % PAGE))
        };
        let create = || Ok(Self::at(Object::create(gpu, request.size, request.shared)?, 0));
        match request.host {
            // Another device of the context has made this shared memory.
            Some(host) if request.shared => borrow(host),
            // The GPU writes whole cache lines back, so it must not share one with the application's other data.
            Some(host) if (host.address() | request.size).is_multiple_of(CACHE_LINE) => {
                borrow(host).or_else(|_| create())
            }
            _ => create(),
        }
    }

    /// A buffer that starts at an offset in an object.
    pub fn at(object: Arc<Object>, offset: usize) -> Self {
        Self { object, offset, storage: None, pointers: OnceLock::new() }
    }

    /// The driver's own type behind the trait.
    pub fn of(memory: &dyn Memory) -> &Self {
        (memory as &dyn Any).downcast_ref().expect("a driver is handed only its own memory")
    }

    /// See [`Object::synchronise`].
    pub fn synchronise(&self, bytes: Range<usize>) {
        self.object.synchronise(self.offset + bytes.start..self.offset + bytes.end);
    }
}

impl Memory for GenMemory {
    fn address(&self) -> u64 {
        self.object.address().unwrap_or(NOMINAL_ADDRESS) + self.offset as u64
    }

    fn host(&self) -> Option<HostPointer> {
        // SAFETY: the mapping lives as long as the memory.
        self.storage.is_none().then(|| unsafe { HostPointer::new(self.object.pointer(self.offset..self.offset)) })
    }

    fn note_pointers(&self, offsets: &[u64]) {
        let target = |&offset: &u64| {
            let mut pointer = [0; 4];
            self.object.read(offset as usize, &mut pointer);
            (offset as usize, u32::from_le_bytes(pointer).wrapping_sub(NOMINAL_ADDRESS as u32))
        };
        if self.object.address().is_none() {
            self.pointers.get_or_init(|| offsets.iter().map(target).collect());
        }
    }

    fn export(&self) -> Result<OwnedFd> {
        // Another device would not know an image's layout, and the application's own pages are not ours to give.
        ensure(self.storage.is_none() && !self.object.is_borrowed(), Error::InvalidOperation)?;
        self.object.export().map_err(|_| Error::OutOfResources)
    }
}

/// Carries out a transfer whose bytes the GPU has finished with.
pub fn transfer(transfer: &Transfer) {
    let places = || source_of(transfer).into_iter().chain([&transfer.to]);
    // The destination too: a stale line that is partly written would later overwrite the GPU's bytes.
    places().for_each(|place| synchronise(place, transfer));
    if places().all(|place| place.host().is_some()) {
        // SAFETY: the transfer was submitted to a stream, which has waited for the GPU.
        unsafe { transfer.run_on_host(0..transfer.size()) };
    } else {
        transfer_by_runs(transfer);
    }
    synchronise(&transfer.to, transfer);
}

fn source_of<'a>(transfer: &'a Transfer) -> Option<&'a Place<'a>> {
    if let Source::Place(place) = &transfer.from { Some(place) } else { None }
}

fn synchronise(place: &Place, transfer: &Transfer) {
    let Start::Device(memory, start) = place.start else { return };
    let memory = GenMemory::of(memory);
    let bytes = start..start + place.pitches.span(transfer.extent);
    memory.synchronise(memory.storage.map_or(bytes.clone(), |storage| storage.enclosing(bytes)));
}

/// Gives, for each byte of one row of a place, where the host finds it and how many bytes follow it in memory.
fn row_of(place: &Place, row: usize, slice: usize) -> impl Fn(usize) -> (*mut u8, usize) {
    let offset = place.pitches.offset([0, row, slice]);
    let (start, image_row) = match place.start {
        Start::Device(memory, start)
            if let GenMemory { object, storage: Some(storage), .. } = GenMemory::of(memory) =>
        {
            (object.pointer(0..storage.size()), Some(storage.row_at(start + offset)))
        }
        _ => (place.host().expect("only an image is out of the host's reach").get().wrapping_add(offset), None),
    };
    move |byte| {
        let run = image_row.as_ref().map_or(byte..usize::MAX, |row| row(byte));
        (start.wrapping_add(run.start), run.len())
    }
}

/// Cuts a transfer into the runs that are contiguous at both ends.
fn transfer_by_runs(transfer: &Transfer) {
    let on_host = |pointer: *mut u8| {
        // SAFETY: the pointer is to a run of a place of the transfer, and is used only for that run.
        Place { start: Start::Host(unsafe { HostPointer::new(pointer) }), pitches: Pitches::default() }
    };
    for ([_, row, slice], width) in transfer.runs(0..transfer.size()) {
        let destination = row_of(&transfer.to, row, slice);
        let source = source_of(transfer).map(|place| row_of(place, row, slice));
        let mut byte = 0;
        while byte < width {
            let (to, room) = destination(byte);
            // A pattern is a pixel, and no run ends within one.
            let (from, available) = source.as_ref().map_or((transfer.from, usize::MAX), |source| {
                let (from, available) = source(byte);
                (Source::Place(on_host(from)), available)
            });
            let length = (width - byte).min(room).min(available);
            // SAFETY: this is a part of a transfer that was submitted to a stream, which has waited for the GPU.
            unsafe { Transfer { from, to: on_host(to), extent: [length, 1, 1] }.run_on_host(0..length) };
            byte += length;
        }
    }
}
