//! The ways to run one kernel: loading them, and choosing among them by their times.
//!
//! The assembler may take a second over a bold entry, so each joins the contest as it becomes ready.

use std::ffi::CString;
use std::sync::{Arc, mpsc};

use cruller_program::nvidia::{self, LOCAL_MEMORY_SIZE, SharedSize};
use cruller_runtime::settings::{self, SETTINGS, Specialise};
use cruller_runtime::sync::Lock;
use cruller_runtime::tuner::{Choice, Tuner};
use cruller_runtime::{Error, Result, process};
use cudarc::driver::sys::{CUfunction, CUfunction_attribute, CUmodule};

use crate::assembler;
use crate::cuda::{Context, Owned};

pub struct Entries {
    pub name: String,
    state: Lock<State>,
}

struct State {
    tuner: Tuner,
    /// In the tuner's order. The plain one is first, and the first for any range is not fused.
    ready: Vec<Arc<Entry>>,
    /// Those that were loaded before one that must come first.
    early: Vec<Entry>,
}

pub struct Entry {
    module: Owned<CUmodule>,
    pub function: CUfunction,
    pub range: Option<nvidia::Range>,
    pub groups: [u32; 3],
    shared_size: SharedSize,
}

// SAFETY: a function belongs to its module, which belongs to no thread.
unsafe impl Send for Entry {}
// SAFETY: as above.
unsafe impl Sync for Entry {}

/// The code for one launch.
pub struct Pick {
    pub choice: Choice,
    pub entry: Arc<Entry>,
    /// For the groups that fill no box.
    pub unfused: Arc<Entry>,
}

impl Entries {
    /// Returns once the plain entry is loaded, unless launches are to wait for their best code. Any other that fails
    /// is done without.
    pub fn load(context: Context, name: &str, kernel: &nvidia::Kernel) -> Result<Arc<Self>> {
        let state = Lock::new(State { tuner: Tuner::new(0), ready: Vec::new(), early: Vec::new() });
        let (this, kernel) = (Arc::new(Self { name: name.into(), state }), Arc::new(kernel.clone()));
        let (running, all_ended) = mpsc::channel::<()>();
        for index in 0..kernel.others.len() {
            let (this, kernel, running) = (Arc::downgrade(&this), kernel.clone(), running.clone());
            let _ = process::spawn("cruller-assembler", move || {
                if let Some((entry, this)) =
                    Entry::load(context, &kernel, &kernel.others[index]).ok().zip(this.upgrade())
                {
                    this.state.lock().offer(entry);
                }
                drop(running);
            });
        }
        let plain = Entry::load(context, &kernel, &kernel.plain)?;
        this.state.lock().admit(plain);
        drop(running);
        if SETTINGS.specialise == Specialise::Always {
            let _ = all_ended.recv();
        }
        Ok(this)
    }

    pub fn plain(&self) -> Arc<Entry> {
        self.state.lock().ready[0].clone()
    }

    pub fn pick(&self) -> Pick {
        let mut state = self.state.lock();
        let choice = state.tuner.choose();
        let entry = state.ready[choice.entry].clone();
        let unfused = state.first_for(entry.range).filter(|_| entry.groups != [1; 3]).unwrap_or(&entry).clone();
        Pick { choice, entry, unfused }
    }

    /// Notes the nanoseconds that a trial of an entry took.
    pub fn record(&self, entry: usize, time: u64) {
        let mut state = self.state.lock();
        if let Some(times) = state.tuner.record(entry, time) {
            let line = |(entry, time): (&Arc<Entry>, u64)| format!("{} {} us", entry.label(), time / 1000);
            let lines: Vec<_> = state.ready.iter().zip(times).map(line).collect();
            settings::log(format_args!("kernel {}, by groups in a block: {}", self.name, lines.join(", ")));
        }
    }
}

impl State {
    fn first_for(&self, range: Option<nvidia::Range>) -> Option<&Arc<Entry>> {
        self.ready.iter().find(|entry| entry.range == range)
    }

    fn offer(&mut self, entry: Entry) {
        let may_lead = entry.groups == [1; 3] && !self.ready.is_empty();
        if may_lead || self.first_for(entry.range).is_some() { self.admit(entry) } else { self.early.push(entry) }
    }

    fn admit(&mut self, entry: Entry) {
        self.ready.push(Arc::new(entry));
        self.tuner.add_entry();
        std::mem::take(&mut self.early).into_iter().for_each(|entry| self.offer(entry));
    }
}

impl Entry {
    fn load(context: Context, kernel: &nvidia::Kernel, entry: &nvidia::Entry) -> Result<Self> {
        let (symbol, current) = (CString::new(&*kernel.symbol).map_err(|_| Error::InvalidBinary)?, context.enter()?);
        let module = assembler::load(&current, &entry.ptx, kernel.level)?;
        // SAFETY: the module lives, and the name is terminated.
        let function = unsafe { cu_get!(cuModuleGetFunction(module.raw(), symbol.as_ptr())) }?;
        Ok(Self { module, function, range: entry.range, groups: entry.groups, shared_size: entry.shared_size })
    }

    fn label(&self) -> String {
        let sides = |[x, y, z]: [u32; 3]| format!("{x}x{y}x{z}");
        let regrouped = self.range.map_or_default(|range| format!(" of size {}", sides(range.local_size)));
        sides(self.groups) + &regrouped
    }

    pub fn attribute(&self, which: CUfunction_attribute) -> Result<i32> {
        let _current = self.module.enter()?;
        // SAFETY: the function lives, and the call only writes its product.
        unsafe { cu_get!(cuFuncGetAttribute(which, self.function)) }
    }

    /// Padding may take a block just past the usual limit. GPUs since Volta allow that on request.
    pub fn shared_size(&self, local_memory_size: u32) -> Result<u32> {
        let size = match self.shared_size {
            SharedSize::Exactly(size) => size,
            SharedSize::Extra(size) => local_memory_size + size,
        };
        if size > LOCAL_MEMORY_SIZE {
            let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            let most = size.max(LOCAL_MEMORY_SIZE + LOCAL_MEMORY_SIZE / 3);
            // SAFETY: the function lives.
            unsafe { cu!(cuFuncSetAttribute(self.function, attribute, most as i32)) }?;
        }
        Ok(size)
    }
}
