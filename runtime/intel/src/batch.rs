//! A batch under construction: its commands, the state that they point at, and the objects that it uses.
//!
//! The commands fill one object. A second holds the surface heap, then the slots that the GPU writes timestamps to,
//! then the dynamic heap.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use cruller_intel_hardware::i915::{self, ExecObject2, Relocation};
use cruller_intel_hardware::{Field, Structure};
use rustc_hash::FxHashMap;

use crate::gpu::Gpu;
use crate::object::Object;

const COMMAND_BYTES: usize = 64 << 10;
/// A binding table's offset has 16 bits.
const SURFACE_HEAP: Range<usize> = 0..64 << 10;
const SLOTS: Range<usize> = SURFACE_HEAP.end..SURFACE_HEAP.end + (4 << 10);
const DYNAMIC_HEAP: Range<usize> = SLOTS.end..512 << 10;

/// Room enough for the commands of one slice and for those that end the batch.
const SLICE_COMMAND_BYTES: usize = 2 << 10;

/// The slots that a slice writes, and the one that ends the batch.
const SLICE_SLOTS: usize = 3;

/// Tells the kernel that no address has been filled in yet.
const UNKNOWN_ADDRESS: u64 = u64::MAX;

/// The two objects of a batch. Another batch may use them once the GPU has finished.
pub struct Buffers {
    pub commands: Arc<Object>,
    state: Arc<Object>,
}

impl Buffers {
    pub fn new(gpu: &Arc<Gpu>) -> io::Result<Self> {
        Ok(Self { commands: Object::new(gpu, COMMAND_BYTES)?, state: Object::new(gpu, DYNAMIC_HEAP.end)? })
    }

    /// What the GPU has written to the first slots.
    pub fn read_slots(&self, count: usize) -> Vec<u64> {
        let mut slots = vec![0; count];
        self.state.read(SLOTS.start, bytemuck::cast_slice_mut(&mut slots));
        slots
    }
}

/// A place in an object.
#[derive(Clone)]
pub struct Pointer {
    pub object: Arc<Object>,
    pub offset: usize,
    /// Whether the GPU writes there.
    pub written: bool,
}

impl Pointer {
    pub fn to(object: &Arc<Object>, written: bool) -> Self {
        Self { object: object.clone(), offset: 0, written }
    }

    /// What to put in the batch: the address, or the offset to which the kernel adds the object's.
    pub fn address(&self) -> u64 {
        self.object.address().unwrap_or(0) + self.offset as u64
    }
}

/// The parts of a batch that are written as dwords.
#[derive(Clone, Copy)]
pub enum Section {
    Commands,
    Surfaces,
    Dynamic,
}

impl Section {
    /// Its place in its object.
    fn bytes(self) -> Range<usize> {
        match self {
            Self::Commands => 0..COMMAND_BYTES,
            Self::Surfaces => SURFACE_HEAP,
            Self::Dynamic => DYNAMIC_HEAP,
        }
    }
}

/// An object that the batch uses.
struct Use {
    object: Arc<Object>,
    written: bool,
    /// The addresses in it that the kernel fills in.
    relocations: Vec<Relocation>,
}

/// A batch that has not been submitted.
pub struct Batch {
    pub gpu: Arc<Gpu>,
    buffers: Buffers,
    sections: [Vec<u32>; 3],
    slots: usize,
    uses: FxHashMap<u32, Use>,
}

impl Batch {
    pub fn new(gpu: &Arc<Gpu>, buffers: Buffers) -> Self {
        Self { gpu: gpu.clone(), buffers, sections: Default::default(), slots: 0, uses: FxHashMap::default() }
    }

    /// Whether a slice with this many bytes of state in each heap fits.
    pub fn has_room(&self, surfaces: usize, dynamic: usize) -> bool {
        let needs =
            [(Section::Commands, SLICE_COMMAND_BYTES), (Section::Surfaces, surfaces), (Section::Dynamic, dynamic)];
        let fits = |(section, bytes): (Section, usize)| {
            self.sections[section as usize].len() * 4 + bytes <= section.bytes().len()
        };
        needs.into_iter().all(fits) && (self.slots + SLICE_SLOTS) * 8 <= SLOTS.len()
    }

    /// The base of a section.
    pub fn base(&self, section: Section) -> Pointer {
        let object = if let Section::Commands = section { &self.buffers.commands } else { &self.buffers.state };
        Pointer { offset: section.bytes().start, ..Pointer::to(object, false) }
    }

    /// A new slot of 64 bits, which starts as zero, and its index.
    pub fn slot(&mut self) -> (Pointer, usize) {
        self.slots += 1;
        (
            Pointer { offset: SLOTS.start + (self.slots - 1) * 8, ..Pointer::to(&self.buffers.state, true) },
            self.slots - 1,
        )
    }

    pub fn uses(&self, object: &Object) -> bool {
        self.uses.contains_key(&object.handle)
    }

    /// Makes an object resident while the batch runs.
    pub fn keep(&mut self, object: &Arc<Object>, written: bool) {
        let new = || Use { object: object.clone(), written, relocations: Vec::new() };
        self.uses.entry(object.handle).or_insert_with(new).written |= written;
    }

    /// Pads a section to a multiple of some bytes, and gives the offset of its end.
    pub fn align(&mut self, section: Section, bytes: usize) -> u32 {
        let dwords = &mut self.sections[section as usize];
        dwords.resize(dwords.len().next_multiple_of(bytes / 4), 0);
        dwords.len() as u32 * 4
    }

    pub fn extend(&mut self, section: Section, dwords: impl IntoIterator<Item = u32>) {
        self.sections[section as usize].extend(dwords);
    }

    /// Appends the low dword of an address.
    pub fn push_address(&mut self, section: Section, target: &Pointer) {
        self.extend(section, [target.address() as u32]);
        self.refer(section, self.sections[section as usize].len() - 1, target);
    }

    /// Appends a structure, some of whose fields hold the [`Pointer::address`] of targets.
    pub fn push(&mut self, section: Section, structure: &impl Structure, targets: &[(Field, &Pointer)]) {
        let generation = self.gpu.generation;
        let start = self.sections[section as usize].len();
        structure.pack(generation, &mut self.sections[section as usize]);
        for (field, target) in targets {
            self.refer(section, start + field.dword(generation).expect("every generation has the address"), target);
        }
    }

    /// Appends a command without addresses.
    pub fn emit(&mut self, command: impl Structure) {
        self.push(Section::Commands, &command, &[]);
    }

    /// Notes that a dword of a section holds the address of a target, perhaps with flags in its low bits.
    fn refer(&mut self, section: Section, dword: usize, target: &Pointer) {
        let Pointer { object, offset, .. } = self.base(section);
        self.relocate(&object, offset + dword * 4, target, self.sections[section as usize][dword]);
    }

    /// Notes that a place in an object holds the address of the target's object plus `delta`.
    pub fn relocate(&mut self, holder: &Arc<Object>, offset: usize, target: &Pointer, delta: u32) {
        self.keep(&target.object, target.written);
        if target.object.address().is_some() {
            return;
        }
        self.keep(holder, false);
        let relocation = Relocation {
            target_handle: target.object.handle,
            delta,
            offset: offset as u64,
            presumed_offset: UNKNOWN_ADDRESS,
            read_domains: i915::domain::RENDER,
            write_domain: if target.written { i915::domain::RENDER } else { 0 },
        };
        self.uses.entry(holder.handle).and_modify(|holder| holder.relocations.push(relocation));
    }

    /// Hands the batch, which its last command ends, to the kernel. Gives its buffers and all that it uses.
    pub fn execute(mut self, context: u32) -> io::Result<(Buffers, Vec<Arc<Object>>)> {
        let length = self.align(Section::Commands, 8);
        for section in [Section::Commands, Section::Surfaces, Section::Dynamic] {
            let Pointer { object, offset, .. } = self.base(section);
            object.write(offset, bytemuck::cast_slice(&self.sections[section as usize]));
            self.keep(&object, false);
        }
        self.buffers.state.write(SLOTS.start, &vec![0; self.slots * 8]);
        let mut uses: Vec<_> = self.uses.into_values().collect();
        uses.sort_by_key(|used| (used.object.handle == self.buffers.commands.handle, used.object.handle));
        let mut objects: Vec<_> = uses.iter_mut().map(Use::describe).collect();
        let request = i915::Execbuffer2 {
            buffers_ptr: objects.as_mut_ptr().expose_provenance() as u64,
            buffer_count: objects.len() as u32,
            batch_len: length,
            flags: i915::exec::RENDER,
            context: context.into(),
            ..Default::default()
        };
        // SAFETY: the kernel reads and updates `objects` and the relocations in `uses`, during the call only.
        unsafe { self.gpu.node.ioctl(request) }?;
        Ok((self.buffers, uses.into_iter().map(|used| used.object).collect()))
    }
}

impl Use {
    fn describe(&mut self) -> ExecObject2 {
        use i915::exec_object::{PINNED, SUPPORTS_48B_ADDRESS, WRITE};
        let address = self.object.address();
        ExecObject2 {
            handle: self.object.handle,
            relocation_count: self.relocations.len() as u32,
            relocs_ptr: self.relocations.as_mut_ptr().expose_provenance() as u64,
            offset: address.map_or(0, i915::canonical),
            flags: address.map_or(0, |_| PINNED | SUPPORTS_48B_ADDRESS) | if self.written { WRITE } else { 0 },
            ..Default::default()
        }
    }
}
