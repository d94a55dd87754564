//! The memory that a checked launch may touch.

use cruller_program::check::Bounds;

use super::launch::Slot;
use super::variants::Variants;
use crate::check::Reach;
use crate::device::Binding;

pub(super) fn reach(variants: &Variants, slots: &[Slot], bindings: &[Binding]) -> Reach {
    let bounds = |(index, slot): (usize, &Slot)| match slot {
        Slot::Memory(_, offset) => {
            let binding = bindings.iter().find(|binding| binding.parameter == Some(index))?;
            let (offset, readable) = (*offset as u64, binding.bytes.len() as u64);
            Some(Bounds { offset, readable, writable: if binding.writable { readable } else { 0 } })
        }
        Slot::Local(size) => Some(Bounds::whole(*size as u64)),
        Slot::Unbounded => Some(Bounds::NONE),
        _ => None,
    };
    let span = |binding: &Binding| {
        let start = binding.memory.address() + binding.bytes.start as u64;
        start..start + binding.bytes.len() as u64
    };
    let mut spans: Vec<_> = bindings.iter().map(span).collect();
    let program_data = variants.program_data_size as u64;
    spans.extend(variants.program_data.iter().map(|data| data.address()..data.address() + program_data));
    // A kernel that is handed the application's own memory may follow pointers to any of it.
    spans.extend(slots.iter().any(|slot| matches!(slot, Slot::Unbounded)).then_some(4096..u64::MAX));
    let arguments = slots.iter().enumerate().map(|slot| bounds(slot).unwrap_or_default()).collect();
    Reach { program_data, arguments, spans }
}
