//! The code of one kernel on one device: generic, and specialised on launch facts.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use cruller_program::{Code, Effort, Facts, Job, Machine, Module, Output, Portable, Request, Signature, Target};

use super::backlog;
use super::contest::Contest;
use super::facts::{Observation, strength};
use super::policy::Policy;
use crate::device::{Executable, Memory, now};
use crate::process::{self, Generation};
use crate::settings::{SETTINGS, Specialise, log};
use crate::sync::{Lock, get_or_try_init};
use crate::{Error, Processor, Result, compiler};

/// A launch of at most this many nanoseconds takes less than waking another thread for it.
const BRIEF_LAUNCH: u64 = 10_000;

/// All the code of one kernel on one device. Kernel objects of the same name share it.
pub(crate) struct Variants {
    pub signature: Signature,
    pub(super) processor: Arc<Processor>,
    pub(super) program_data: Option<Arc<dyn Memory>>,
    pub(super) program_data_size: usize,
    portable: Portable,
    generic: OnceLock<Arc<Variant>>,
    /// The generic code for launches that are [`Facts::huge`].
    huge: OnceLock<Arc<Variant>>,
    /// The same for other launches that are [`Facts::checked`].
    checked: OnceLock<Arc<Variant>>,
    state: Lock<State>,
    /// The most work-items that would make a brief launch, going by the last one.
    brief_items: AtomicU64,
    /// The nanoseconds that all launches have taken.
    run_time: AtomicU64,
}

/// Loaded code, and what it takes for granted.
pub(crate) struct Variant {
    pub code: Code,
    pub(super) executable: Arc<dyn Executable>,
    facts: Facts,
}

/// Why there is no code.
pub(super) struct Refusal {
    pub error: Error,
    pub log: String,
}

/// The code for a launch.
pub(super) struct Choice {
    pub variant: Arc<Variant>,
    /// One for stronger facts is being compiled.
    pub awaits_better: bool,
    /// Its time goes to a contest.
    pub is_trial: bool,
}

#[derive(Default)]
struct State {
    /// The strongest first.
    specialised: Vec<Contest<Arc<Variant>>>,
    policy: Policy,
    /// The process whose backlog has a variant of this kernel, and which kind.
    compiling: Option<(Generation, Effort)>,
}

impl Variants {
    pub fn new(
        processor: Arc<Processor>,
        module: &Module,
        signature: Signature,
        program_data: Option<Arc<dyn Memory>>,
        generic: Option<Code>,
    ) -> Result<Arc<Self>> {
        let variants = Self {
            signature,
            processor,
            program_data,
            program_data_size: module.data.bytes.len(),
            portable: module.portable.clone(),
            generic: OnceLock::new(),
            huge: OnceLock::new(),
            checked: OnceLock::new(),
            state: Lock::default(),
            brief_items: AtomicU64::new(0),
            run_time: AtomicU64::new(0),
        };
        if let Some(code) = generic {
            get_or_try_init(&variants.generic, || variants.load(code, Facts::default()))?;
        }
        Ok(Arc::new(variants))
    }

    /// The generic code, if anything has needed it yet.
    pub fn generated(&self) -> Option<&Arc<Variant>> {
        self.generic.get()
    }

    /// What the driver says of the generic code, or why there is none.
    pub fn describe(&self) -> String {
        self.generic().map_or_else(|refusal| refusal.log, |variant| variant.executable.describe())
    }

    pub(super) fn generic(&self) -> Result<&Arc<Variant>, Refusal> {
        get_or_try_init(&self.generic, || self.compile(Facts::default(), Effort::Quick))
    }

    /// Gives the best code at hand for a launch, and starts on better if the kernel has earned it.
    pub(super) fn choose(self: &Arc<Self>, seen: &Observation) -> Result<Choice> {
        let mut state = self.state.lock();
        match SETTINGS.specialise {
            // With the size of a group known, most checks of the local arrays that a kernel declares fold away.
            _ if self.is_checked() && self.generated().is_some_and(|generic| generic.code.local_size > 0) => {
                let Facts { huge, local_size, .. } = seen.facts();
                if let Some(facts) = state.policy.claim(Facts { huge, local_size, ..Facts::default() }) {
                    let variant = self.compile(Facts { checked: true, ..facts }, Effort::Quick);
                    state.add(Contest::new(variant.map_err(Refusal::logged)?, &[], 0));
                }
            }
            Specialise::Off => {}
            Specialise::Background => {
                state.policy.observe(seen);
                self.specialise_if_hot(&mut state);
            }
            Specialise::Always => {
                if let Some(facts) = state.policy.claim(seen.facts()) {
                    state.add(Contest::new(self.compile(facts, Effort::Full).map_err(Refusal::logged)?, &[], 0));
                }
            }
        }
        let (best, is_trial) = state.best(seen).map(Contest::choose).map(|(best, trial)| (best.clone(), trial)).unzip();
        let awaits_better = matches!(state.compiling, Some((_, Effort::Full)));
        drop(state);
        let variant = match best {
            Some(variant) => Ok(variant),
            None if seen.is_huge() || self.is_checked() => {
                let facts = Facts { huge: seen.is_huge(), checked: self.is_checked(), ..Facts::default() };
                let cell = if facts.huge { &self.huge } else { &self.checked };
                get_or_try_init(cell, || self.compile(facts, Effort::Quick)).cloned()
            }
            None => self.generic().cloned(),
        };
        Ok(Choice { variant: variant.map_err(Refusal::logged)?, awaits_better, is_trial: is_trial == Some(true) })
    }

    /// Code that can take over from `running` in the middle of a launch.
    pub(super) fn successor(&self, running: &Arc<Variant>, seen: &Observation) -> Option<Arc<dyn Executable>> {
        let mut state = self.state.lock();
        let better = Some(state.best(seen)?.champion()).filter(|best| best.facts != running.facts)?;
        // The offsets of local arguments follow from the size of what the kernel declares.
        (better.code.local_size == running.code.local_size).then(|| better.executable.clone())
    }

    /// Notes that a launch of so many work-items took so many nanoseconds.
    pub(super) fn record(self: &Arc<Self>, variant: &Arc<Variant>, is_trial: bool, items: u64, time: u64) {
        self.brief_items.store(items.saturating_mul(BRIEF_LAUNCH) / time.max(1), Ordering::Relaxed);
        if SETTINGS.specialise != Specialise::Background {
            return;
        }
        let run_time = self.run_time.fetch_add(time, Ordering::Relaxed) + time;
        let mut state = self.state.lock();
        // While a variant is on its way, the launches that it will serve still run as generic code.
        let is_needy =
            state.compiling.is_none() && self.generated().is_some_and(|generic| Arc::ptr_eq(generic, variant));
        state.policy.record(time, is_needy);
        self.specialise_if_hot(&mut state);
        let Some(contest) = state.contest(&variant.facts) else { return };
        if is_trial && let Some(times) = contest.record(Arc::ptr_eq(variant, contest.champion()), items, time) {
            log(format_args!("kernel {}: its code and a rival took {times:?} ns", self.signature.name));
        }
        if backlog::is_idle()
            && let Some(tile) = contest.next_rival(run_time, time)
        {
            self.request(&mut state, variant.facts.clone(), Effort::Rival(tile));
        }
    }

    pub(super) fn run_time(&self) -> u64 {
        self.run_time.load(Ordering::Relaxed)
    }

    pub(super) fn is_checked(&self) -> bool {
        SETTINGS.check && matches!(self.processor.info().target, Target::Cpu(_))
    }

    pub(super) fn is_brief(&self, items: u64) -> bool {
        items <= self.brief_items.load(Ordering::Relaxed)
    }

    fn specialise_if_hot(self: &Arc<Self>, state: &mut State) {
        if state.compiling.is_some_and(|(owner, _)| owner == Generation::current()) {
            return;
        }
        state.compiling = None;
        if let Some(facts) = state.policy.next() {
            self.request(state, facts, Effort::Full);
        }
    }

    fn request(self: &Arc<Self>, state: &mut State, facts: Facts, effort: Effort) {
        state.compiling = backlog::push(self, facts, effort).is_ok().then(|| (Generation::current(), effort));
    }

    /// Compiles a variant that was put in the backlog. The code at hand goes on serving if that fails.
    pub(super) fn specialise(&self, facts: Facts, effort: Effort) {
        let started = now();
        let (variant, time) = (self.compile(facts, effort).map_err(Refusal::logged), now() - started);
        let _no_fork = process::delay_fork();
        let mut state = self.state.lock();
        state.compiling = None;
        let Ok(variant) = variant else { return };
        if effort == Effort::Full {
            state.policy.compile_time = time;
        }
        match (state.contest(&variant.facts), &variant.code.machine) {
            (Some(contest), _) => contest.challenge(variant, time),
            (None, Machine::Cpu(kernel)) => state.add(Contest::new(variant.clone(), &kernel.rivals, time)),
            (None, _) => state.add(Contest::new(variant, &[], time)),
        }
    }

    fn compile(&self, facts: Facts, effort: Effort) -> Result<Arc<Variant>, Refusal> {
        let (portable, kernel) = (self.portable.clone(), self.signature.name.clone());
        let job = Job::Generate { portable, kernel, facts: facts.clone(), effort };
        let reply = compiler::ask(&Request { target: self.processor.info().target.clone(), job })?;
        match reply.output {
            Ok(Output::Code(code)) => Ok(self.load(code, facts)?),
            _ => Err(Refusal { error: Error::InvalidProgramExecutable, log: reply.log }),
        }
    }

    fn load(&self, code: Code, facts: Facts) -> Result<Arc<Variant>> {
        Ok(Arc::new(Variant { executable: self.processor.driver.load(&self.signature, &code)?, code, facts }))
    }
}

impl Variant {
    pub(super) fn is_specialised(&self) -> bool {
        strength(&self.facts) > strength(&Facts { huge: self.facts.huge, ..Facts::default() })
    }
}

impl State {
    fn best(&mut self, seen: &Observation) -> Option<&mut Contest<Arc<Variant>>> {
        let suits = |variant: &Variant| seen.keeps(&variant.facts) && seen.group_size <= variant.code.max_group_size;
        self.specialised.iter_mut().find(|contest| suits(contest.champion()))
    }

    fn contest(&mut self, facts: &Facts) -> Option<&mut Contest<Arc<Variant>>> {
        self.specialised.iter_mut().find(|contest| !contest.is_over() && contest.champion().facts == *facts)
    }

    fn add(&mut self, contest: Contest<Arc<Variant>>) {
        self.specialised.push(contest);
        self.specialised.sort_by_key(|contest| Reverse(strength(&contest.champion().facts)));
    }
}

impl Refusal {
    fn logged(self) -> Error {
        log(format_args!("a variant failed to compile: {}", self.log));
        self.error
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { error, log: format!("error: {error}\n") }
    }
}
