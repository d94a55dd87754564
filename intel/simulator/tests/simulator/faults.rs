//! What the hardware would get wrong stops the simulation.

use std::sync::atomic::AtomicU32;

use cruller_intel_hardware::Model;
use cruller_intel_simulator::{Cause, Memory, Streamer};
use cruller_program::Chip;

use crate::{BARRIER, Rig};

const READ_LOCAL: &str = "send (16|M0) r6:ud r4 0xC 0x04205EFE";

fn message(mut rig: Rig, body: &str) -> String {
    rig.run(body).unwrap_err().to_string()
}

#[test]
fn a_fault_names_the_kernel_the_offset_and_the_instruction() {
    let text = message(Rig::new(Chip::Skl), "send (16|M0) r6:ud r4 0xC 0x04205EFF");
    let (first, second) = text.split_once('\n').unwrap();
    assert_eq!(first, "the kernel at 0x30000, offset 0x40, group [0, 0, 0], thread 0: nothing is bound at 0x0");
    assert!(second.contains("send (16|M0)") && second.contains("untyped read"), "{second}");
}

#[test]
fn kernels_that_break_rules_are_stopped() {
    let at = |address: u32| format!("add (16|M0) r4.0<1>:d r4.0<8;8,1>:d {address}:d \n");
    for (chip, body, complaint) in [
        (Chip::Skl, "illegal".into(), "illegal"),
        (Chip::Skl, "mov (16|M0) r6.0<1>:d r2.0<16;8,2>:d".into(), "mov (16|M0)"),
        (Chip::Skl, at(2) + "send (16|M0) r6:ud r4 0xC 0x04205E00", "0x2 is not a multiple of 4"),
        (Chip::Skl, at(0x2_0000) + "send (16|M0) null:ud r4 0xC 0x08025EFF", "0x20000 is read-only"),
        (Chip::Skl, at(4096) + "send (16|M0) null:ud r4 0xC 0x08025EFE", "beyond the group's local memory"),
        (Chip::Skl, "send (16|M0) r6:ud r4 0xC 0x04105E00".into(), "response"),
        (Chip::Skl, "(W) send (1|M0) null:ud r4 0x3 0x02000004".into(), "does not name the barrier"),
        (
            Chip::Skl,
            "mov (1|M0) a0.0<1>:uw 5000:uw \n mov (1|M0) r6.0<1>:d r[a0.0]<0;1,0>:d".into(),
            "indirect address",
        ),
        (Chip::Skl, "(f0.0) goto (16|M0) 16 4096".into(), "channels wait at offset 0x1040"),
        (Chip::Skl, "send (16|M0) r6:ud r4 0x2 0x03060000".into(), "sampling in 32 lanes is not simulated"),
        (Chip::Hsw, READ_LOCAL.into(), "sr0.1"),
    ] {
        let text = message(Rig::new(chip), &body);
        assert!(text.contains(complaint), "{body}\n{text}");
    }
    assert!(message(Rig { local_memory: false, ..Rig::new(Chip::Skl) }, READ_LOCAL).contains("L3"));
}

#[test]
fn a_barrier_that_a_thread_skips_is_a_deadlock() {
    let odd_slots_skip = "
        (W) and (1|M0) (ne)f0.0 null<1>:ud r0.5<0;1,0>:ud 1:ud
        (W&f0.0) jmpi after";
    let mut rig = Rig { threads: 4, ..Rig::new(Chip::Skl) };
    let fault = rig.run(&format!("{odd_slots_skip} {BARRIER} after:")).unwrap_err();
    assert_eq!(*fault.cause(), Cause::Deadlock { arrived: 2, threads: 4 });
    rig.run(BARRIER).unwrap();
}

#[test]
fn bad_batches_are_stopped() {
    for (dwords, complaint) in [
        (&[0, 0x7b00_0005][..], "the command at 0x1004: unknown command 0x7b000005"),
        (&[0], "the command at 0x1004: nothing is bound at 0x1004"),
        (&[0x7001_0002, 0, 32, 0], "the command at 0x1000: no MEDIA_VFE_STATE came before"),
        (&[0x0e00_0002, u32::MAX, 0x1000, 0], "the command at 0x1000: the GPU hangs"),
    ] {
        let batch: Vec<_> = dwords.iter().copied().map(AtomicU32::new).collect();
        let mut memory = Memory::default();
        assert!(memory.bind(0x1000, &batch, false));
        let fault = Streamer::new(Model::typical(Chip::Skl)).run(&memory, 0x1000, &mut drop).unwrap_err();
        assert_eq!(fault.to_string(), complaint);
    }
}
