//! Finds the fastest code for one set of facts.
//!
//! The compiler names a few other tiles that may beat its own choice. Each is compiled in turn, once the kernel has run
//! long enough to pay for that, and takes turns with the best so far until their times tell them apart.

use cruller_program::cpu::TileShape;

use super::policy::price;
use crate::tuner::Tuner;

/// A rival may be far slower, so the kernel must have run for this many times the length of a launch.
const LAUNCHES: u64 = 8;

/// A kernel that has not run for so many nanoseconds gets no rival, even from the cache.
const LEAST_RUN_TIME: u64 = 100_000_000;

/// The nanoseconds below which a launch's time says more about the runtime than about its code.
const LEAST_LAUNCH_TIME: u64 = 5_000;

pub(super) struct Contest<V> {
    champion: V,
    duel: Option<Duel<V>>,
    /// The likeliest first.
    rivals: Vec<TileShape>,
    /// How many of them have been asked for, and how many have come.
    asked: usize,
    met: usize,
    /// The nanoseconds that compiling the first champion and those took.
    compile_time: u64,
}

struct Duel<V> {
    rival: V,
    tuner: Tuner,
    /// The size of launch that times are scaled to.
    items: Option<u64>,
}

impl<V> Contest<V> {
    pub fn new(champion: V, rivals: &[TileShape], compile_time: u64) -> Self {
        Self { champion, duel: None, rivals: rivals.into(), asked: 0, met: 0, compile_time }
    }

    pub fn champion(&self) -> &V {
        &self.champion
    }

    pub fn is_over(&self) -> bool {
        self.met == self.rivals.len() && self.duel.is_none()
    }

    /// The code for a launch, and whether its time is to be recorded.
    pub fn choose(&mut self) -> (&V, bool) {
        let Some(Duel { rival, tuner, .. }) = &mut self.duel else { return (&self.champion, false) };
        let choice = tuner.choose();
        (if choice.entry == 0 { &self.champion } else { rival }, choice.is_trial)
    }

    /// Notes a trial. After a duel's last, gives the least times of the old champion and of its rival.
    pub fn record(&mut self, is_champion: bool, items: u64, time: u64) -> Option<Vec<u64>> {
        let duel = self.duel.as_mut()?;
        let scale = *duel.items.get_or_insert(items) as f64 / items as f64;
        let times = duel.tuner.record(usize::from(!is_champion), (time as f64 * scale) as u64)?;
        if let Some(duel) = self.duel.take().filter(|duel| duel.tuner.best() == 1) {
            self.champion = duel.rival;
        }
        Some(times)
    }

    /// The tile to compile now, given the nanoseconds that all of the kernel's launches and its last one took.
    pub fn next_rival(&mut self, run_time: u64, launch_time: u64) -> Option<TileShape> {
        let price = price(self.compile_time, self.compile_time / (self.met as u64 + 1));
        let is_earned = run_time >= price.max(LAUNCHES * launch_time).max(LEAST_RUN_TIME);
        let is_due = is_earned && launch_time >= LEAST_LAUNCH_TIME && self.duel.is_none();
        let tile = self.rivals.get(self.asked).copied().filter(|_| is_due)?;
        self.asked += 1;
        Some(tile)
    }

    /// Starts a duel with the code for the last tile that was asked for.
    pub fn challenge(&mut self, rival: V, compile_time: u64) {
        self.duel = Some(Duel { rival, tuner: Tuner::new(2), items: None });
        (self.met, self.compile_time) = (self.asked, self.compile_time + compile_time);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: u64 = 1_000_000;

    /// Launches code whose time in ms is its value, with rivals whose time is their `parts`. Gives each launch's code.
    fn launches(first: u64, rivals: &[usize], compile_time: u64, count: usize) -> Vec<u64> {
        let rivals: Vec<_> = rivals.iter().map(|&parts| TileShape { lanes: 8, parts, rows: 1 }).collect();
        let (mut contest, mut run_time) = (Contest::new(first, &rivals, compile_time), 0);
        let launch = |_| {
            let (&code, is_trial) = contest.choose();
            run_time += code * MS;
            if is_trial {
                contest.record(code == *contest.champion(), 100, code * MS);
            }
            if let Some(tile) = contest.next_rival(run_time, code * MS) {
                contest.challenge(tile.parts as u64, compile_time);
            }
            code
        };
        (0..count).map(launch).collect()
    }

    #[test]
    fn the_fastest_rival_wins_and_a_slow_one_runs_once() {
        let codes = launches(4, &[40, 2, 3], 10 * MS, 100);
        assert!(codes[80..].iter().all(|&code| code == 2));
        assert_eq!(codes.iter().filter(|&&code| code == 40).count(), 1);
    }

    #[test]
    fn a_rival_that_is_slow_to_compile_waits_until_the_kernel_has_paid_for_it() {
        let codes = launches(10, &[5], 1000 * MS, 3000);
        assert_eq!(codes.iter().position(|&code| code == 5), Some(2001));
    }
}
