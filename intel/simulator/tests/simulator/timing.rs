//! The cycle model gives the figures that its documentation does.

use cruller_intel_simulator::{Bounds, Statistics};
use cruller_program::Chip;

use crate::{BARRIER, Rig};

fn statistics(groups: u32, workers: usize, body: &str) -> Statistics {
    Rig { groups, workers, ..Rig::new(Chip::Skl) }.run(body).unwrap()
}

/// What ten more copies of some instructions add to a bound of a lone thread, for each copy.
fn each_adds(instructions: &str, bound: fn(Bounds) -> u64) -> u64 {
    let [short, long] =
        [10, 20].map(|copies| bound(statistics(1, 1, &format!("{instructions}\n").repeat(copies)).bounds));
    (long - short) / 10
}

#[test]
fn a_thread_waits_for_its_own_results() {
    let add = |register: u32| format!("add (16|M0) r{register}.0<1>:f r{register}.0<8;8,1>:f 1.0:f \n");
    assert_eq!(each_adds(&add(10), |bounds| bounds.latency), 4 + 8);
    assert_eq!(each_adds(&[10, 12, 14, 16].map(add).concat(), |bounds| bounds.latency), 4 * 4);
}

#[test]
fn issue_goes_by_width_and_type() {
    let issue = |instruction| each_adds(instruction, |bounds| bounds.issue);
    assert_eq!(issue("add (8|M0) r10.0<1>:f r2.0<8;8,1>:f 1.0:f"), 1);
    assert_eq!(issue("add (16|M0) r10.0<1>:f r2.0<8;8,1>:f 1.0:f"), 2);
    assert_eq!(issue("add (16|M0) r10.0<1>:w r2.0<16;16,1>:w 1:w"), 1);
    assert_eq!(issue("mul (16|M0) r10.0<1>:d r2.0<8;8,1>:d r2.0<8;8,1>:d"), 4);
}

#[test]
fn a_message_costs_its_lines_or_its_bank_conflicts() {
    let read = |stride: u32, surface: u32| {
        let body = format!(
            "mul (16|M0) r4.0<1>:d r2.0<8;8,1>:d {stride}:w \n send (16|M0) r6:ud r4 0xC 0x04205E{surface:02X}"
        );
        statistics(1, 1, &body).bounds
    };
    assert_eq!([4, 16, 64].map(|stride| read(stride, 0).data_port), [1, 4, 16]);
    assert_eq!([0, 4, 8, 64, 68].map(|stride| read(stride, 254).local_memory), [1, 1, 2, 16, 1]);
}

#[test]
fn the_host_does_not_change_the_figures() {
    let body = format!("send (16|M0) r6:ud r4 0xC 0x04205E00 {BARRIER}");
    let alone = statistics(300, 1, &body);
    assert_eq!(statistics(300, 4, &body), alone);
    assert_eq!((alone.instructions, alone.sends, alone.threads), (300 * 10, 300 * 3, 300));
}
