//! Removes the instructions that nothing observable depends on.

use cranelift_entity::SecondaryMap;
use cruller_intel_isa::Opcode;
use smallvec::SmallVec;

use crate::machine::{Flag, Program, Reg};

/// Keeps each write of a register or flag that something kept reads. Flags must still be virtual.
pub fn remove(program: &mut Program) {
    let insts = &program.insts;
    let mut reg_writers = SecondaryMap::<Reg, SmallVec<usize, 2>>::new();
    let mut flag_writers = SecondaryMap::<Flag, SmallVec<usize, 2>>::new();
    for (index, inst) in insts.iter().enumerate() {
        if let Some(reg) = inst.destination.reg() {
            reg_writers[reg].push(index);
        }
        if let Some(flag) = inst.flag.filter(|_| inst.writes_flag()) {
            flag_writers[flag].push(index);
        }
    }
    let mut wanted: Vec<usize> = (0..insts.len()).filter(|&index| insts[index].is_observable()).collect();
    let mut kept = vec![false; insts.len()];
    while let Some(index) = wanted.pop() {
        if std::mem::replace(&mut kept[index], true) {
            continue;
        }
        let inst = &insts[index];
        inst.reads().for_each(|(reg, _)| wanted.extend(reg_writers[reg].drain(..)));
        if let Some(flag) = inst.flag.filter(|_| inst.reads_flag()) {
            wanted.extend(flag_writers[flag].drain(..));
        }
        // The `mul` before a `mach` fills the accumulator for it.
        wanted.extend(inst.is(Opcode::Mach).then(|| index - 1));
    }
    let mut kept = kept.into_iter();
    program.insts.retain(|_| kept.next() == Some(true));
}
