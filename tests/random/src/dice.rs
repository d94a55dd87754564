//! Seeded choices. They need only a shared reference, so that they can nest in one expression.

use std::cell::RefCell;
use std::ops::RangeBounds;

pub struct Dice(RefCell<fastrand::Rng>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(RefCell::new(fastrand::Rng::with_seed(seed)))
    }

    pub fn roll(&self, range: impl RangeBounds<u64>) -> u64 {
        self.0.borrow_mut().u64(range)
    }

    pub fn one_in(&self, count: u64) -> bool {
        self.roll(..count) == 0
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.roll(..choices.len() as u64) as usize].clone()
    }

    /// One of the items, if there are any.
    pub fn any<T: Clone>(&self, items: impl Iterator<Item = T>) -> Option<T> {
        let items: Vec<T> = items.collect();
        (!items.is_empty()).then(|| self.pick(&items))
    }
}
