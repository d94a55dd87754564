//! Messages to memory.

use cruller_program::Chip;

use crate::{Rig, STORE, each, lanes};

#[test]
fn beyond_a_surface_reads_are_zero_and_writes_are_dropped() {
    let mut rig = Rig { buffer: vec![7; 8], ..Rig::new(Chip::Skl) };
    let sum_of_halves = "
        send (16|M0) r6:ud r4 0xC 0x04205E00
        add (8|M0) r6.0<1>:d r6.0<8;8,1>:d r7.0<8;8,1>:d";
    rig.run(&format!("{sum_of_halves} {STORE}")).unwrap();
    assert_eq!(rig.buffer, [7; 8]);
}

#[test]
fn groups_on_several_cores_share_memory() {
    let mut rig = Rig { groups: 500, threads: 2, workers: 4, ..Rig::new(Chip::Skl) };
    rig.run("send (16|M0) null:ud r4 0xC 0x04008500 // atomic increment").unwrap();
    assert_eq!(rig.buffer[..16], [1000; 16]);
}

#[test]
fn bytes_are_written_alone() {
    let mut rig = Rig { buffer: vec![u32::MAX; 16], ..Rig::new(Chip::Skl) };
    let store_bytes = "
        add (16|M0) r4.0<1>:d r4.0<8;8,1>:d 1:d
        mov (16|M0) r6.0<1>:d r2.0<8;8,1>:d
        send (16|M0) null:ud r4 0xA 0x08030100";
    rig.run(store_bytes).unwrap();
    assert_eq!(rig.buffer, each(|lane| 0xffff_00ff | lane << 8));
}

#[test]
fn what_was_never_written_is_not_zero() {
    assert!(!lanes("mov (16|M0) r6.0<1>:d r50.0<8;8,1>:d").contains(&0));
    assert!(!lanes("send (16|M0) r6:ud r4 0xC 0x04205EFE // local memory").contains(&0));
}
