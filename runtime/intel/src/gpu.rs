//! One GPU: what it is, and what all of its objects and streams share.

use std::ops::Range;
use std::sync::{Arc, Weak};

use cruller_intel_hardware::i915::{self, param};
use cruller_intel_hardware::{Model, register};
use cruller_program::Generation;
use cruller_runtime::device::now;
use cruller_runtime::sync::Lock;
use range_alloc::RangeAllocator;
use rustc_hash::FxHashMap;

use crate::node::Node;
use crate::object::Object;

/// The addresses that the driver hands out. Null and what lies near it stay unmapped, and the addresses above are left
/// to shared virtual memory, which Linux maps near the top of the process.
pub const DRIVER_ADDRESSES: Range<u64> = 1 << 20..1 << 40;

/// The size of the address space that a process can use.
const HOST_ADDRESSES: u64 = 1 << 47;

/// The timestamp counts in this many bits.
const TIMESTAMP_BITS: u32 = 36;

/// A supported GPU.
pub struct Gpu {
    pub node: Node,
    pub pci_id: u16,
    pub model: &'static Model,
    pub generation: Generation,
    /// The number of EUs that work.
    pub eus: u32,
    /// The size of a context's address space.
    pub address_space: u64,
    /// Whether the GPU sees the processor's caches. If not, the driver flushes them.
    pub shares_cache: bool,
    /// The version of the kernel's filter on the commands of Gen7 and Gen7.5.
    pub command_parser: u32,
    /// From Gen8 on, the free addresses. Before, all processes share one address space, so the kernel places objects
    /// and fills in their addresses at each submission.
    pub addresses: Option<Lock<RangeAllocator<u64>>>,
    /// The objects that are dma-bufs, by their handles. The kernel gives each just one, however often it is imported.
    pub dma_bufs: Lock<FxHashMap<u32, Weak<Object>>>,
    timestamp_frequency: u32,
}

impl Gpu {
    /// The GPU behind a node, if the driver supports it and the kernel.
    pub fn new(node: Node) -> Result<Arc<Self>, String> {
        let pci_id = node.parameter(param::CHIPSET_ID).unwrap_or(0) as u16;
        let model = Model::from_pci_id(pci_id)
            .ok_or_else(|| format!("the Intel GPU with the PCI id {pci_id:#06x} is not one of Gen7 to Gen9"))?;
        Self::open(node, pci_id, model).ok_or_else(|| {
            format!("Linux's i915 lacks soft pinning or a usable address space for the GPU {pci_id:#06x}")
        })
    }

    fn open(node: Node, pci_id: u16, model: &'static Model) -> Option<Arc<Self>> {
        let generation = model.chip.generation();
        let has = |param| node.parameter(param).filter(|&value| value > 0);
        let (address_space, addresses) = if generation >= Generation::Gen8 {
            has(param::HAS_EXEC_SOFTPIN)?;
            let request = i915::ContextGetParam { param: i915::context_param::GTT_SIZE, ..Default::default() };
            let size = node.request(request).ok()?.value;
            // The prefetchers may read past the last object.
            let end = DRIVER_ADDRESSES.end.min(size.checked_sub(2 * DRIVER_ADDRESSES.start)?);
            (size, Some(Lock::new(RangeAllocator::new(DRIVER_ADDRESSES.start..end))))
        } else {
            (node.request(i915::GemGetAperture::default()).ok()?.aper_size, None)
        };
        Some(Arc::new(Self {
            pci_id,
            model,
            generation,
            eus: has(param::EU_TOTAL).unwrap_or(model.eus),
            address_space,
            shares_cache: has(param::HAS_LLC).is_some(),
            command_parser: has(param::CMD_PARSER_VERSION).unwrap_or(0),
            addresses,
            dma_bufs: Lock::default(),
            timestamp_frequency: has(param::CS_TIMESTAMP_FREQUENCY).unwrap_or(model.timestamp_frequency()),
            node,
        }))
    }

    /// How many threads run at once.
    pub fn threads(&self) -> u32 {
        self.eus * self.model.threads_per_eu
    }

    /// Whether an object can have the same address on the GPU as in the process.
    pub fn spans_host_addresses(&self) -> bool {
        self.addresses.is_some() && self.address_space >= HOST_ADDRESSES
    }

    /// The memory object control state: cache in L3, and beyond it as the page tables say. The kernel sets those to
    /// suit each object, which matters for one that a display shows.
    pub fn cache_control(&self) -> u32 {
        match self.generation {
            Generation::Gen7 | Generation::Gen75 => 0b1,
            Generation::Gen8 => 0b11 << 3,
            // The second entry of the kernel's table, `I915_MOCS_PTE`.
            Generation::Gen9 => 1 << 1,
        }
    }

    /// The nanoseconds from one timestamp to a later one.
    pub fn elapsed(&self, ticks: Range<u64>) -> u64 {
        let ticks = ticks.end.wrapping_sub(ticks.start) & ((1 << TIMESTAMP_BITS) - 1);
        (u128::from(ticks) * 1_000_000_000 / u128::from(self.timestamp_frequency)) as u64
    }

    /// Relates the GPU's clock to the host's, and gives a function from recent timestamps to the host's time.
    pub fn clock(&self) -> Option<impl Fn(u64) -> u64> {
        // The low bit asks the kernel to read the register in halves, which works on every chip.
        let ticks = self.node.request(i915::RegRead { offset: u64::from(register::TIMESTAMP) | 1, val: 0 }).ok()?.val;
        let time = now();
        // The counter wraps, so a timestamp lies on whichever side of the reading is nearer.
        Some(move |stamp| match (self.elapsed(stamp..ticks), self.elapsed(ticks..stamp)) {
            (before, after) if before <= after => time.saturating_sub(before),
            (_, after) => time + after,
        })
    }
}
