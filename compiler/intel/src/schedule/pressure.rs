//! Follows the bytes of registers in use while a block's instructions are put in some order.

use std::ops::Range;

use smallvec::SmallVec;

use super::graph::Resources;
use crate::allocate::Lives;
use crate::machine::{Program, ROW};

/// A register or a row whose life starts or ends within a block.
#[derive(Clone, Copy)]
struct Item {
    bytes: i32,
    /// How many references are still to come; for a birth, 1 until it has happened.
    left: u32,
}

/// What an instruction may give birth to, and the rows that it may be the last to refer to.
#[derive(Clone, Default)]
struct Effect {
    birth: Option<u32>,
    deaths: SmallVec<u32, 8>,
}

/// The bytes in use at one point of a block.
#[derive(Clone)]
pub struct Gauge {
    items: Vec<Item>,
    effects: std::rc::Rc<[Effect]>,
    /// The bytes now.
    pub used: i32,
}

impl Gauge {
    /// Starts before the instructions in `block`, with `used` bytes in use. `slots` is room to work in: an element for
    /// each birth and each row, all `None` before and after.
    pub fn new(
        program: &Program,
        lives: &Lives,
        resources: &Resources,
        block: Range<usize>,
        used: u32,
        slots: &mut [[Option<u32>; 2]],
    ) -> Self {
        let (mut items, mut taken) = (Vec::<Item>::new(), Vec::new());
        let mut item = |resource: usize, is_birth: bool, bytes: u32| {
            let index = *slots[resource][usize::from(is_birth)].get_or_insert_with(|| {
                taken.push(resource);
                items.push(Item { bytes: bytes as i32, left: is_birth.into() });
                items.len() as u32 - 1
            });
            items[index as usize].left += u32::from(!is_birth);
            index
        };
        let is_within = |index: u32| block.contains(&(index as usize));
        let effects = program.insts[block.clone()].iter().map(|inst| {
            let mut effect = Effect::default();
            for (reg, bytes) in inst.references() {
                let (life, size, first) = (&lives[reg], program.regs[reg].bytes, resources.rows(reg, &(0..1)).start);
                if inst.destination.reg() == Some(reg) && is_within(life.start) && !life.is_early {
                    effect.birth = Some(item(first, true, size));
                }
                let dying = resources.rows(reg, &bytes).filter(|row| is_within(life.ends[row - first]));
                effect.deaths.extend(dying.map(|row| item(row, false, size.min(ROW))));
            }
            effect
        });
        let effects = effects.collect();
        taken.into_iter().for_each(|resource| slots[resource] = [None; 2]);
        Self { items, effects, used: used as i32 }
    }

    /// By how much an instruction would change the bytes in use.
    pub fn change(&self, index: usize) -> i32 {
        let effect = &self.effects[index];
        let due =
            |&item: &u32| Some(self.items[item as usize]).filter(|item| item.left == 1).map_or(0, |item| item.bytes);
        effect.birth.iter().map(due).sum::<i32>() - effect.deaths.iter().map(due).sum::<i32>()
    }

    /// Takes an instruction as the next.
    pub fn advance(&mut self, index: usize) {
        let effect = &self.effects[index];
        for (&item, sign) in
            effect.birth.iter().map(|item| (item, 1)).chain(effect.deaths.iter().map(|item| (item, -1)))
        {
            let item = &mut self.items[item as usize];
            self.used += if item.left == 1 { sign * item.bytes } else { 0 };
            item.left = item.left.saturating_sub(1);
        }
    }

    /// The bytes in use before each instruction of an order, and at its end.
    pub fn profile(mut self, order: &[u32]) -> Vec<i32> {
        let start = self.used;
        let later = order.iter().map(|&index| {
            self.advance(index as usize);
            self.used
        });
        [start].into_iter().chain(later).collect()
    }
}
