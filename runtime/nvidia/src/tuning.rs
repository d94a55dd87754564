//! Chooses among a kernel's entries by timing them on the application's own launches.
//!
//! Each launch runs once, as one entry or another, and all entries give the same bits.

/// How often an entry is timed. Its least time counts, since others may have shared the GPU with it.
const TRIALS: u32 = 3;

/// An entry that takes so many times as long as the best is not timed again.
const HOPELESS: u64 = 2;

pub struct Tuner {
    entries: Vec<Record>,
}

#[derive(Clone, Copy, Default)]
struct Record {
    started: u32,
    finished: u32,
    least: Option<u64>,
}

/// What to launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    pub entry: usize,
    /// The tuner wants to [`Tuner::record`] its time.
    pub is_trial: bool,
}

impl Tuner {
    pub fn new(entries: usize) -> Self {
        Self { entries: vec![Record::default(); entries] }
    }

    pub fn choose(&mut self) -> Choice {
        let wanted = (0..self.entries.len()).filter(|&entry| self.wants_trial(entry));
        match wanted.min_by_key(|&entry| self.entries[entry].started) {
            Some(entry) => {
                self.entries[entry].started += 1;
                Choice { entry, is_trial: true }
            }
            None => Choice { entry: self.best(), is_trial: false },
        }
    }

    /// Notes the nanoseconds of a trial. After the last, gives the least time of each entry.
    pub fn record(&mut self, entry: usize, time: u64) -> Option<Vec<u64>> {
        let record = &mut self.entries[entry];
        record.finished += 1;
        record.least = Some(record.least.map_or(time, |least| least.min(time)));
        let is_settled =
            |(entry, record): (usize, &Record)| !self.wants_trial(entry) && record.finished == record.started;
        self.entries
            .iter()
            .enumerate()
            .all(is_settled)
            .then(|| self.entries.iter().map(|record| record.least).collect())?
    }

    fn best(&self) -> usize {
        (0..self.entries.len()).min_by_key(|&entry| self.entries[entry].least.unwrap_or(u64::MAX)).unwrap_or(0)
    }

    fn wants_trial(&self, entry: usize) -> bool {
        let Record { started, finished, least } = self.entries[entry];
        // A first launch also pays for loading the code.
        let is_hopeless =
            finished > 1 && least > self.entries[self.best()].least.map(|best| best.saturating_mul(HOPELESS));
        self.entries.len() > 1 && started < TRIALS && !is_hopeless
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fastest_entry_wins_and_a_hopeless_one_is_dropped_early() {
        let (times, mut tuner, mut trials, mut report) = ([100, 60, 500], Tuner::new(3), [0; 3], None);
        while let Choice { entry, is_trial: true } = tuner.choose() {
            trials[entry] += 1;
            let disturbance = if trials[entry] == 1 { 1000 } else { 0 };
            assert_eq!(std::mem::replace(&mut report, tuner.record(entry, times[entry] + disturbance)), None);
        }
        assert_eq!((trials, report), ([3, 3, 2], Some(times.into())));
        assert_eq!(tuner.choose().entry, 1);
    }

    #[test]
    fn launches_that_are_far_ahead_of_their_times_take_the_plain_entry() {
        let mut tuner = Tuner::new(2);
        assert!((0..2 * TRIALS).all(|_| tuner.choose().is_trial));
        assert_eq!(tuner.choose(), Choice { entry: 0, is_trial: false });
    }

    #[test]
    fn a_lone_entry_is_never_timed() {
        assert!(!Tuner::new(1).choose().is_trial);
    }
}
