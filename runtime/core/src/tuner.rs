//! Chooses among entries, which are ways to run one kernel, by timing them on the application's own launches.
//!
//! Each launch runs once, as one entry or another, and all entries give the same bits.

/// How often an entry is timed. Its least times count, since other work may have shared the device with it.
const TRIALS: u32 = 4;

/// An entry whose two trials both took so many times as long as the best is not timed again.
const HOPELESS: f64 = 1.15;

/// The nanoseconds that a first launch may spend on loading the code. One that is slow beyond that is the last.
const LOADING: u64 = 5_000_000;

/// The times of some entries so far. The first stays the choice unless another beats it twice.
pub struct Tuner {
    entries: Vec<Record>,
}

#[derive(Clone, Default)]
struct Record {
    started: u32,
    /// The least first.
    times: Vec<u64>,
}

/// What to launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    /// Which entry.
    pub entry: usize,
    /// The tuner wants to [`Tuner::record`] its time.
    pub is_trial: bool,
}

impl Tuner {
    /// A tuner for so many entries.
    pub fn new(entries: usize) -> Self {
        Self { entries: vec![Record::default(); entries] }
    }

    /// Makes one more entry, after the others.
    pub fn add_entry(&mut self) {
        self.entries.push(Record::default());
    }

    /// What the next launch is to run as.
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
        self.entries[entry].times.push(time);
        self.entries[entry].times.sort_unstable();
        let least = |(entry, record): (usize, &Record)| {
            let is_settled = !self.wants_trial(entry) && record.times.len() == record.started as usize;
            record.times.first().copied().filter(|_| is_settled)
        };
        self.entries.iter().enumerate().map(least).collect()
    }

    /// The fastest entry so far. Launches may differ in their work, so one lucky time is not enough.
    pub fn best(&self) -> usize {
        let time = |entry: usize| self.entries[entry].times.get(entry.min(1)).copied().unwrap_or(u64::MAX);
        (0..self.entries.len()).min_by_key(|&entry| time(entry)).unwrap_or(0)
    }

    fn wants_trial(&self, entry: usize) -> bool {
        let Record { started, times } = &self.entries[entry];
        let best = self.entries.iter().filter_map(|record| record.times.first()).min().map_or(0.0, |&time| time as f64);
        let is_hopeless = match times[..] {
            [] => false,
            [first] => first.saturating_sub(LOADING) as f64 > 2.0 * best,
            [least, ..] => least as f64 > HOPELESS * best,
        };
        self.entries.len() > 1 && *started < TRIALS && !is_hopeless
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fastest_entry_wins_and_a_hopeless_one_is_dropped_early() {
        let (times, mut tuner, mut trials, mut report) = ([100, 95, 500], Tuner::new(3), [0; 3], None);
        while let Choice { entry, is_trial: true } = tuner.choose() {
            trials[entry] += 1;
            let disturbance = if trials[entry] == 1 { 1000 } else { 0 };
            assert_eq!(std::mem::replace(&mut report, tuner.record(entry, times[entry] + disturbance)), None);
        }
        assert_eq!((trials, report), ([TRIALS, TRIALS, 2], Some(times.into())));
        assert_eq!(tuner.choose().entry, 1);
    }

    #[test]
    fn launches_that_are_far_ahead_of_their_times_take_the_plain_entry() {
        let mut tuner = Tuner::new(2);
        assert!((0..2 * TRIALS).all(|_| tuner.choose().is_trial));
        assert_eq!(tuner.choose(), Choice { entry: 0, is_trial: false });
    }

    #[test]
    fn one_short_launch_does_not_unseat_the_first_entry() {
        let (mut tuner, mut times) = (Tuner::new(2), [vec![100; 4], vec![300, 300, 300, 10]]);
        while let Choice { entry, is_trial: true } = tuner.choose() {
            tuner.record(entry, times[entry].pop().unwrap());
        }
        assert_eq!(tuner.best(), 0);
    }

    #[test]
    fn a_lone_entry_is_never_timed() {
        assert!(!Tuner::new(1).choose().is_trial);
    }
}
