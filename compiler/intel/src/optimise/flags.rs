//! Gives the virtual flags hardware ones. Selection never has more alive than there are.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::machine::{Flag, Program};

/// Takes the flag that has been free the longest, which leaves the scheduler the most room.
pub fn assign(program: &mut Program) {
    let mut last_use = SecondaryMap::<Flag, usize>::new();
    for (index, inst) in program.insts.iter().enumerate() {
        inst.flag.into_iter().for_each(|flag| last_use[flag] = index);
    }
    let mut busy_until = vec![None; program.flag_count()];
    let mut assigned = SecondaryMap::<Flag, Option<Flag>>::new();
    for (index, inst) in program.insts.iter_mut().enumerate() {
        inst.flag = inst.flag.map(|flag| {
            *assigned[flag].get_or_insert_with(|| {
                let (number, until) =
                    busy_until.iter_mut().enumerate().min_by_key(|(_, until)| **until).expect("flags exist");
                assert!(*until < Some(index), "too many flags are alive");
                *until = Some(last_use[flag]);
                Flag::new(number)
            })
        });
    }
}
