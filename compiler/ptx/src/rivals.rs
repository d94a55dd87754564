//! The ways to run a kernel. All give the same bits, and the driver times them.
//!
//! The plain one keeps the kernel's own groups and memory. The others stake something on an estimate.

use std::{fmt, panic, thread};

use cruller_ir::Function;
use cruller_ir::passes::{merge_accesses, run};
use cruller_program::{Effort, Facts, nvidia};

use crate::fuse::{Fusion, Fusions};
use crate::{passes, regroup};

/// Where a kernel is regrouped, each of its two ranges gets so many fusions at most.
const SHARED_FUSIONS: usize = 2;

/// The passes recurse as deeply as a kernel nests. Only the pages that are touched take memory.
const STACK_SIZE: usize = 256 << 20;

/// One way to run a kernel, ready to be written out.
pub struct Rival {
    /// Its code.
    pub function: Function,
    /// What holds of the range of its blocks.
    pub facts: Facts,
    /// The range that it runs in place of the launch's.
    pub range: Option<nvidia::Range>,
    /// How it fuses the groups of that range.
    pub fusion: Fusion,
}

impl Rival {
    /// A block is a group. The function must be [prepared](crate::prepare).
    pub fn plain(mut function: Function, facts: &Facts, effort: Effort) -> Self {
        if effort == Effort::Full {
            run(&mut function, |function| passes::unroll_loading_loops(function, facts, false));
            run(&mut function, |function| passes::forward_accesses(function, facts));
        }
        run(&mut function, |function| passes::widen_accesses(function, facts));
        Self { function, facts: facts.clone(), range: None, fusion: Fusion::NONE }
    }

    /// Fuses a kernel, and rearranges its memory wherever that promises to pay.
    pub fn bold(fusions: &Fusions, fusion: Fusion, range: Option<nvidia::Range>) -> Self {
        let (mut whole, facts) = (fusions.apply(fusion), fusion.facts(fusions.facts));
        let (function, known) = (&mut whole, &facts);
        run(function, passes::flatten_branches);
        run(function, |function| passes::bypass_local_memory(function, known, fusion == Fusion::NONE));
        run(function, |function| passes::weaken_barriers(function, known));
        run(function, |function| passes::unroll_loading_loops(function, known, true));
        run(function, |function| passes::forward_accesses(function, known));
        run(function, |function| passes::stage_private_arrays(function, known));
        run(function, |function| merge_accesses(function, known, |_| true));
        run(function, |function| passes::store_records_together(function, known));
        run(function, |function| passes::load_bytes_as_words(function, known));
        run(function, passes::promote_arithmetic);
        run(function, |function| passes::widen_accesses(function, known));
        run(function, |function| passes::spread_over_banks(function, known));
        Self { function: whole, facts, range, fusion }
    }

    /// Makes those that are worth timing against this plain one, each on a thread of its own, and gives what `finish`
    /// makes of them there. Of each range, one that is not fused comes first.
    pub fn with_others<T: Send>(&self, prepared: &Function, finish: &(dyn Fn(Self) -> T + Sync)) -> Vec<T> {
        let regrouped = regroup::promising(prepared, &self.facts);
        let most = if regrouped.is_some() { SHARED_FUSIONS } else { usize::MAX };
        let mut families = vec![(Fusions::new(prepared, &self.facts), None)];
        families.extend(regrouped.iter().map(|new| (Fusions::new(&new.function, &new.facts), Some(new.range))));
        let is_new = |rival: &Self| {
            (rival.range, rival.fusion) != (None, Fusion::NONE)
                || rival.function.to_string() != self.function.to_string()
        };
        thread::scope(|scope| {
            let mut threads = Vec::new();
            for (fusions, range) in &families {
                for fusion in [Fusion::NONE].into_iter().chain(fusions.promising(most)) {
                    let make = move || Some(Self::bold(fusions, fusion, *range)).filter(is_new).map(finish);
                    // A rival that gets no thread is done without.
                    threads.extend(thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, make));
                }
            }
            threads
                .into_iter()
                .filter_map(|thread| thread.join().unwrap_or_else(|fault| panic::resume_unwind(fault)))
                .collect()
        })
    }
}

impl fmt::Display for Rival {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.fusion)?;
        self.range.map_or(Ok(()), |range| write!(out, ", regrouped as {:?}", range.local_size))
    }
}
