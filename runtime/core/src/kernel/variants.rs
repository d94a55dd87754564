//! The code of one kernel on one device: generic, and specialised on launch facts.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use cruller_program::{Code, Effort, Facts, Job, Output, Portable, Request, Signature};

use super::backlog;
use super::facts::{Observation, strength};
use super::policy::Policy;
use crate::device::{Executable, Memory};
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
    portable: Portable,
    generic: OnceLock<Arc<Variant>>,
    /// The generic code for launches that are [`Facts::huge`].
    huge: OnceLock<Arc<Variant>>,
    state: Lock<State>,
    /// The most work-items that would make a brief launch, going by the last one.
    brief_items: AtomicU64,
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
    /// Another is being compiled.
    pub awaits_better: bool,
}

#[derive(Default)]
struct State {
    /// The strongest first.
    specialised: Vec<Arc<Variant>>,
    policy: Policy,
    /// The process whose backlog has a variant of this kernel.
    compiling: Option<Generation>,
}

impl Variants {
    pub fn new(
        processor: Arc<Processor>,
        portable: Portable,
        signature: Signature,
        program_data: Option<Arc<dyn Memory>>,
        generic: Option<Code>,
    ) -> Result<Arc<Self>> {
        let variants = Self {
            signature,
            processor,
            program_data,
            portable,
            generic: OnceLock::new(),
            huge: OnceLock::new(),
            state: Lock::default(),
            brief_items: AtomicU64::new(0),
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

    pub(super) fn generic(&self) -> Result<&Arc<Variant>, Refusal> {
        get_or_try_init(&self.generic, || self.compile(Facts::default(), Effort::Quick))
    }

    /// Gives the best code at hand for a launch, and starts on better if the kernel has earned it.
    pub(super) fn choose(self: &Arc<Self>, seen: &Observation) -> Result<Choice> {
        let mut state = self.state.lock();
        match SETTINGS.specialise {
            Specialise::Off => {}
            Specialise::Background => {
                state.policy.observe(seen);
                self.specialise_if_hot(&mut state);
            }
            Specialise::Always => {
                if let Some(facts) = state.policy.claim(seen.facts()) {
                    state.add(self.compile(facts, Effort::Full).map_err(Refusal::logged)?);
                }
            }
        }
        let (best, awaits_better) = (state.best(seen).cloned(), state.compiling.is_some());
        drop(state);
        let variant = match best {
            Some(variant) => Ok(variant),
            None if seen.is_huge() => {
                get_or_try_init(&self.huge, || self.compile(Facts { huge: true, ..Facts::default() }, Effort::Quick))
                    .cloned()
            }
            None => self.generic().cloned(),
        };
        Ok(Choice { variant: variant.map_err(Refusal::logged)?, awaits_better })
    }

    /// Code that can take over from `running` in the middle of a launch.
    pub(super) fn successor(&self, running: &Arc<Variant>, seen: &Observation) -> Option<Arc<dyn Executable>> {
        let state = self.state.lock();
        let better = state.best(seen).filter(|best| !Arc::ptr_eq(best, running))?;
        // The offsets of local arguments follow from the size of what the kernel declares.
        (better.code.local_size == running.code.local_size).then(|| better.executable.clone())
    }

    /// Notes that a launch of so many work-items took so many nanoseconds.
    pub(super) fn record(self: &Arc<Self>, items: u64, time: u64) {
        self.brief_items.store(items.saturating_mul(BRIEF_LAUNCH) / time.max(1), Ordering::Relaxed);
        if SETTINGS.specialise == Specialise::Background {
            let mut state = self.state.lock();
            state.policy.record(time);
            self.specialise_if_hot(&mut state);
        }
    }

    pub(super) fn is_brief(&self, items: u64) -> bool {
        items <= self.brief_items.load(Ordering::Relaxed)
    }

    fn specialise_if_hot(self: &Arc<Self>, state: &mut State) {
        if state.compiling.is_some_and(|owner| owner == Generation::current()) {
            return;
        }
        state.compiling = None;
        let Some(facts) = state.policy.next() else { return };
        state.compiling = backlog::push(self, facts).is_ok().then(Generation::current);
    }

    /// Compiles a variant that was put in the backlog. The code at hand goes on serving if that fails.
    pub(super) fn specialise(&self, facts: Facts) {
        let variant = self.compile(facts, Effort::Full).map_err(Refusal::logged);
        let _no_fork = process::delay_fork();
        let mut state = self.state.lock();
        state.compiling = None;
        if let Ok(variant) = variant {
            state.add(variant);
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

impl State {
    fn best(&self, seen: &Observation) -> Option<&Arc<Variant>> {
        self.specialised
            .iter()
            .find(|variant| seen.keeps(&variant.facts) && seen.group_size <= variant.code.max_group_size)
    }

    fn add(&mut self, variant: Arc<Variant>) {
        self.specialised.push(variant);
        self.specialised.sort_by_key(|variant| Reverse(strength(&variant.facts)));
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
