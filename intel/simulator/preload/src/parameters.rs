//! What the device says about itself. It plays a recent kernel.

use std::sync::LazyLock;
use std::time::Instant;

use cruller_intel_hardware::i915::{GemGetAperture, GetParam, RegRead, Version, param};
use cruller_intel_hardware::{Model, register};
use cruller_intel_simulator::{CLOCK_HERTZ, Streamer};
use cruller_program::{Chip, Generation};
use rustix::io::{Errno, Result};

use crate::user::{Caller, check};

pub fn version(caller: &Caller, version: &mut Version) -> Result<()> {
    (version.version_major, version.version_minor, version.version_patchlevel) = (1, 6, 0);
    for (text, address, length) in [
        ("i915", version.name, &mut version.name_len),
        ("20201103", version.date, &mut version.date_len),
        ("Simulated Intel Graphics", version.desc, &mut version.desc_len),
    ] {
        let fits = if address == 0 { 0 } else { text.len().min(*length as usize) };
        caller.bytes(address, fits)?.copy_from_slice(&text.as_bytes()[..fits]);
        *length = text.len() as u64;
    }
    Ok(())
}

/// The size of a context's address space.
pub fn address_space(model: &Model) -> u64 {
    match model.chip {
        Chip::Ivb | Chip::Byt | Chip::Hsw => 1 << 31,
        Chip::Chv => 1 << 32,
        _ => 1 << 48,
    }
}

pub fn get(model: &Model, caller: &Caller, request: &GetParam) -> Result<()> {
    let generation = model.chip.generation();
    let value = match request.param {
        param::SUBSLICE_TOTAL | param::EU_TOTAL if generation == Generation::Gen7 => return Err(Errno::NODEV),
        param::CHIPSET_ID => model.pci_ids[0].into(),
        param::SUBSLICE_TOTAL => model.subslices,
        param::EU_TOTAL => model.eus,
        param::HAS_LLC => (!model.chip.is_low_power()).into(),
        param::CS_TIMESTAMP_FREQUENCY => model.timestamp_frequency(),
        // One means that all processes share an address space, and two that each has its own.
        param::HAS_ALIASING_PPGTT => 1 + u32::from(generation >= Generation::Gen8),
        param::CMD_PARSER_VERSION if generation < Generation::Gen8 => 10,
        param::NUM_FENCES_AVAIL => 32,
        param::MMAP_GTT_VERSION => 4,
        // Late enough that drivers leave out their workarounds for prototypes.
        param::REVISION => 9,
        param::CMD_PARSER_VERSION | param::HAS_POOLED_EU | param::MIN_EU_IN_POOL | param::HAS_SCHEDULER => 0,
        param::HAS_EXECBUF2
        | param::HAS_RELAXED_FENCING
        | param::HAS_WAIT_TIMEOUT
        | param::HAS_EXEC_NO_RELOC
        | param::HAS_EXEC_HANDLE_LUT
        | param::HAS_EXEC_SOFTPIN
        | param::HAS_EXEC_ASYNC
        | param::HAS_EXEC_BATCH_FIRST
        | param::HAS_GPU_RESET
        | param::HAS_USERPTR_PROBE
        | param::MMAP_VERSION => 1,
        _ => return Err(Errno::INVAL),
    };
    caller.array(request.value, 1).map(|answer| answer[0] = value)
}

pub fn aperture(model: &Model, aperture: &mut GemGetAperture) -> Result<()> {
    aperture.aper_size = address_space(model).min(1 << 32);
    aperture.aper_available_size = aperture.aper_size;
    Ok(())
}

/// The time in cycles. It follows the host's clock, except that a batch takes the time that the cycle model gives it.
pub fn clock() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    // A GPU has been on for a while, and drivers take a timestamp of zero for one that has not been written.
    ((1.0 + START.elapsed().as_secs_f64()) * CLOCK_HERTZ as f64) as u64
}

pub fn read_register(model: &Model, read: &mut RegRead) -> Result<()> {
    check(read.offset & !1 == u64::from(register::TIMESTAMP))?;
    read.val = Streamer::timestamp(model, clock());
    Ok(())
}
