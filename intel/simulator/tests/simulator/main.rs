//! Small kernels whose results the manuals decide. Outside drivers judge the simulator in the preload library's tests.

mod arithmetic;
mod faults;
mod flow;
mod memory;
mod rig;
mod timing;

use cruller_program::Chip;
use rig::Rig;

/// Writes r6 to the offsets in r4, from Haswell on.
const STORE: &str = "\n send (16|M0) null:ud r4 0xC 0x08025E00 \n";

/// Signals the barrier and waits for it.
const BARRIER: &str = "
    (W) and (8|M0) r9.0<1>:ud r0.2<0;1,0>:ud 0x0F000000:ud
    (W) send (1|M0) null:ud r9 0x3 0x02000004
    (W) wait n0.0<0;1,0>:ud
";

/// What each lane has in r6 after `body`. It starts as zero.
fn lanes_on(chip: Chip, body: &str) -> [u32; 16] {
    let mut rig = Rig::new(chip);
    rig.run(&format!("mov (16|M0) r6.0<1>:d 0:d \n {body} {STORE}")).unwrap_or_else(|fault| panic!("{fault}"));
    rig.buffer[..16].try_into().unwrap()
}

fn lanes(body: &str) -> [u32; 16] {
    lanes_on(Chip::Skl, body)
}

/// A value for each lane.
fn each(value: impl Fn(u32) -> u32) -> [u32; 16] {
    std::array::from_fn(|lane| value(lane as u32))
}
