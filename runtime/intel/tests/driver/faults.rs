//! What the kernel and the GPU can do to the driver: refuse memory, interrupt a call, and reset.

use std::num::NonZeroU32;

use cruller_intel_simulator::{Injections, Settings};
use cruller_program::Chip;
use cruller_runtime::Error;

use crate::rig::{Rig, lazy, on};

/// One chip with relocations and one without, each with these faults.
fn with(inject: Injections) -> [Settings; 2] {
    [Chip::Hsw, Chip::Skl].map(|chip| Settings { inject, ..lazy(chip) })
}

fn resetting(batch: u32) -> [Settings; 2] {
    with(Injections { reset: NonZeroU32::new(batch), ..Default::default() })
}

#[test]
fn each_failed_allocation_fails_one_call_and_a_second_try_works() {
    // The buffer, the code, the scratch space, and the two objects of the batch.
    let gpus =
        (1..=5).flat_map(|nth| with(Injections { failed_allocation: NonZeroU32::new(nth), ..Default::default() }));
    on(gpus, |device| {
        let mut errors = Vec::new();
        let mut rig =
            Rig::new(device, 8).inspect_err(|&error| errors.push(error)).or_else(|_| Rig::new(device, 8)).unwrap();
        rig.add(0..8, 1).inspect_err(|&error| errors.push(error)).or_else(|_| rig.add(0..8, 1)).unwrap();
        assert_eq!(rig.finish().unwrap().len(), 1);
        assert_eq!(rig.read().unwrap(), [1; 8]);
        std::assert_matches!(errors[..], [Error::MemObjectAllocationFailure | Error::OutOfResources], "{errors:?}");
    });
}

#[test]
fn interrupted_calls_are_repeated() {
    on(with(Injections { interrupt_every: NonZeroU32::new(1), ..Default::default() }), |device| {
        let mut rig = Rig::new(device, 8).unwrap();
        rig.add(0..8, 1).unwrap();
        assert_eq!(rig.finish().unwrap().len(), 1);
        assert_eq!(rig.read().unwrap(), [1; 8]);
    });
}

#[test]
fn a_reset_fails_the_fence_and_the_stream_recovers() {
    on(resetting(1), |device| {
        let mut rig = Rig::new(device, 8).unwrap();
        rig.add(0..8, 1).unwrap();
        assert_eq!(rig.finish(), Err(Error::OutOfResources));
        rig.add(0..8, 2).unwrap();
        rig.finish().unwrap();
        assert_eq!(rig.read().unwrap(), [2; 8]);
    });
}

#[test]
fn a_read_after_a_lost_launch_fails() {
    on(resetting(1), |device| {
        let mut rig = Rig::new(device, 8).unwrap();
        rig.add(0..8, 1).unwrap();
        assert_eq!(rig.read(), Err(Error::OutOfResources));
        assert_eq!(rig.finish(), Err(Error::OutOfResources));
    });
}

#[test]
fn a_reset_fails_the_batches_behind_it_but_not_another_stream() {
    on(resetting(1), |device| {
        let (mut victim, mut other) = (Rig::new(device, 8).unwrap(), Rig::new(device, 8).unwrap());
        let fences = [1, 2].map(|amount| victim.add(0..8, amount).and_then(|()| victim.stream.flush()).unwrap());
        other.add(0..8, 7).unwrap();
        assert_eq!(other.read().unwrap(), [7; 8]);
        assert!(fences.into_iter().all(|fence| fence.wait().is_err()));
    });
}

/// The second batch exists only if the launch was split.
#[test]
fn a_reset_within_a_long_launch_fails_it() {
    on(resetting(2), |device| {
        let mut rig = Rig::new(device, 200_000).unwrap();
        assert_eq!(rig.add(0..200_000, 1).and_then(|()| rig.finish()), Err(Error::OutOfResources));
        rig.add(0..8, 1).unwrap();
        assert_eq!(rig.finish().unwrap().len(), 1);
    });
}
