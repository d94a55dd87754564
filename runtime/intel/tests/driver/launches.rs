//! Launches: on every chip, many in a batch, and one in many batches.

use cruller_program::Chip;
use cruller_runtime::device::now;
use strum::IntoEnumIterator;

use crate::rig::{Rig, lazy, on};

#[test]
fn a_range_with_an_offset_and_an_edge_runs_on_every_chip() {
    on(Chip::iter().map(lazy), |device| {
        let mut rig = Rig::new(device, 100).unwrap();
        rig.add(7..90, 5).unwrap();
        let expected: Vec<_> = (0..100).map(|index| if (7..90).contains(&index) { 5 } else { 0 }).collect();
        assert_eq!(rig.read().unwrap(), expected);
        assert_eq!(rig.finish().unwrap().len(), 1);
    });
}

#[test]
fn many_launches_run_in_order_and_each_has_its_times() {
    on([Chip::Ivb, Chip::Skl].map(lazy), |device| {
        let mut rig = Rig::new(device, 40).unwrap();
        let before = now();
        // More than all the batches that may be in flight can hold.
        (1..=1000).for_each(|amount| rig.add(0..40, amount).unwrap());
        let times = rig.finish().unwrap();
        assert_eq!(rig.read().unwrap(), [500_500; 40]);
        assert_eq!(times.len(), 1000);
        assert!(times.iter().all(|time| before <= time.start && time.start < time.end), "{times:?}");
        assert!(times.is_sorted_by(|earlier, later| earlier.end <= later.start));
    });
}

#[test]
fn a_long_launch_reaches_each_item_once() {
    on([Chip::Byt, Chip::Skl].map(lazy), |device| {
        let mut rig = Rig::new(device, 200_003).unwrap();
        rig.add(0..200_003, 3).unwrap();
        assert_eq!(rig.finish().unwrap().len(), 1);
        assert!(rig.read().unwrap().iter().all(|&dword| dword == 3));
    });
}
