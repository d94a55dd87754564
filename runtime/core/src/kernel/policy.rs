//! When to compile another variant of a kernel, and for which facts.
//!
//! Launches are watched in windows of run time. The facts that hold throughout a window become a variant, unless they
//! have one. Each variant makes the next window longer, so a fact that keeps changing soon fails to last for one, and
//! the time spent on compiling stays in proportion to the time that the kernel runs.

use cruller_program::Facts;

use super::facts::Observation;

/// The nanoseconds of run time that make a kernel hot.
const FIRST_WINDOW: u64 = 2_000_000;

/// How many times longer each window is than the one before.
const WINDOW_GROWTH: u64 = 4;

/// After the first, a window has at least this many launches, so that it can show which facts change.
const MIN_LAUNCHES: u32 = 3;

/// A first launch with this many work-items makes its kernel hot before it runs.
const LARGE_LAUNCH: u64 = 1 << 20;

/// The nanoseconds of compiling up to which code that is only a little better needs as much run time to pay for it.
const CHEAP: u64 = 300_000_000;

/// How many times as much it needs beyond that.
const PATIENCE: u64 = 20;

/// The most variants that are compiled for one kernel.
const MAX_VARIANTS: usize = 8;

/// The run time that earns a refinement of code that took `spent` to compile, if that will take `next` more.
pub(super) fn price(spent: u64, next: u64) -> u64 {
    spent * if spent + next <= CHEAP { 1 } else { PATIENCE }
}

#[derive(Default)]
pub(super) struct Policy {
    /// What has held throughout the window.
    held: Option<Facts>,
    launches: u32,
    time: u64,
    /// A launch in the window has had only generic code.
    is_needy: bool,
    /// The nanoseconds that the last variant took to compile.
    pub compile_time: u64,
    /// All facts that a variant has been asked for.
    tried: Vec<Facts>,
}

impl Policy {
    /// Notes a launch that is about to run.
    pub fn observe(&mut self, seen: &Observation) {
        if self.tried.len() == MAX_VARIANTS {
            return;
        }
        match &mut self.held {
            Some(held) => seen.weaken(held),
            None => self.held = Some(seen.facts()),
        }
        self.launches = self.launches.saturating_add(1);
        if self.tried.is_empty() && seen.items >= LARGE_LAUNCH {
            self.time = FIRST_WINDOW;
        }
    }

    /// Notes the nanoseconds that a launch took, and whether it ran as generic code.
    pub fn record(&mut self, time: u64, is_generic: bool) {
        self.is_needy |= is_generic;
        self.time = self.time.saturating_add(time);
    }

    /// Ends the window if it is long enough, and gives the facts to compile for if they are new.
    pub fn next(&mut self) -> Option<Facts> {
        let enough_launches = self.tried.is_empty() || self.launches >= MIN_LAUNCHES;
        let price = if self.is_needy { 0 } else { price(self.compile_time, self.compile_time) };
        if self.time < price.max(FIRST_WINDOW * WINDOW_GROWTH.pow(self.tried.len() as u32)) || !enough_launches {
            return None;
        }
        (self.time, self.launches, self.is_needy) = (0, 0, false);
        let held = self.held.take()?;
        self.claim(held)
    }

    /// Gives the facts to compile for in order to serve these, if they are new and the bound allows it.
    pub fn claim(&mut self, facts: Facts) -> Option<Facts> {
        if self.tried.contains(&facts) || self.tried.len() == MAX_VARIANTS {
            return None;
        }
        // The last variant serves whatever comes later.
        let is_last = self.tried.len() + 1 == MAX_VARIANTS;
        let facts = if is_last { Facts { huge: facts.huge, ..Facts::default() } } else { facts };
        self.tried.push(facts.clone());
        Some(facts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The variants that launches of 1 ms each lead to, given each one's integer argument.
    fn variants(values: impl Iterator<Item = u64>) -> Vec<Facts> {
        let mut policy = Policy::default();
        let launch = |value| {
            policy.observe(&Observation::of_integer(64, value));
            policy.record(1_000_000, true);
            policy.next()
        };
        values.filter_map(launch).collect()
    }

    #[test]
    fn a_cold_kernel_gets_no_variant_and_a_steady_one_gets_one() {
        assert_eq!(variants([5].into_iter()), []);
        assert_eq!(variants([5; 1000].into_iter()), [Observation::of_integer(64, 5).facts()]);
    }

    #[test]
    fn a_value_that_keeps_changing_is_dropped_and_the_rest_is_kept() {
        let found = variants((0..1000).map(|launch| launch / 2));
        assert_eq!(found.len(), 2);
        assert!(found[1].arguments.is_empty());
        assert_eq!(found[1].global_size, Some([64, 1, 1]));
    }

    #[test]
    fn a_new_phase_gets_a_variant_of_its_own() {
        let found = variants((0..1000).map(|launch| launch / 500));
        assert!(found.contains(&Observation::of_integer(64, 1).facts()));
    }

    #[test]
    fn code_that_is_slow_to_compile_is_refined_only_once_it_has_paid_for_that() {
        let mut policy = Policy { compile_time: CHEAP, ..Policy::default() };
        let is_refined = |_: &u64| {
            policy.observe(&Observation::of_integer(64, 1));
            policy.record(CHEAP, false);
            policy.next().is_some()
        };
        assert_eq!((1..).find(is_refined), Some(PATIENCE));
    }

    #[test]
    fn variants_are_bounded_and_the_last_serves_any_launch() {
        let mut policy = Policy::default();
        let found: Vec<_> =
            (0..100).filter_map(|value| policy.claim(Observation::of_integer(64, value).facts())).collect();
        assert_eq!(found.len(), MAX_VARIANTS);
        assert!(Observation::of_integer(7, 1234).keeps(&found[MAX_VARIANTS - 1]));
        assert!(!Observation::of_integer(64, 1).keeps(&found[0]));
    }

    #[test]
    fn a_large_first_launch_does_not_wait_to_be_timed() {
        let mut policy = Policy::default();
        policy.observe(&Observation::of_integer(LARGE_LAUNCH, 0));
        assert!(policy.next().is_some());
    }
}
