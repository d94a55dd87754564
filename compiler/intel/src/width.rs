//! Compiles a lowered function at the SIMD widths that it may have, and keeps the best.

use cruller_intel_isa::message::Request;
use cruller_ir::{Function, Leaf, System};
use cruller_program::intel::SUB_GROUP_SIZE;
use cruller_program::{Effort, Generation};

use crate::allocate::{self, Payload};
use crate::lower::{Declared, INTERLEAVE};
use crate::machine::{Program, ROW, ROWS};
use crate::optimise::optimise;
use crate::schedule::schedule;
use crate::select::{Selected, select};
use crate::{Error, Settings, cost};

/// The rows that the scheduler may fill, at each try. The rest are for the gaps that allocation leaves.
const SCHEDULING_CAPACITIES: [u32; 2] = [108, 88];

/// The most instructions of a kernel that a waiting program has compiled at more widths than it needs.
const MAX_QUICK_SEARCH: usize = 1000;

/// A kernel at one width, with its registers allocated.
pub struct Candidate {
    /// The program and its tables.
    pub selected: Selected,
    /// Its inputs.
    pub payload: Payload,
    /// The bytes of a thread's scratch space.
    pub scratch_size: u32,
    /// The bytes of a thread's private memory.
    pub private_size: u32,
}

impl Candidate {
    /// Whether it waits at a barrier.
    pub fn has_barrier(&self) -> bool {
        self.selected.program.insts.iter().filter_map(|inst| inst.send()).any(|send| send.request == Request::Barrier)
    }
}

/// Whether a function can tell how its work-items are divided into sub-groups.
pub fn sees_sub_groups(function: &Function) -> bool {
    function.uses_sub_groups()
        || function.used_leaves().iter().any(|&(_, leaf)| leaf == Leaf::System(System::SubGroupSize))
}

/// The best candidate. `fixed` is the only width allowed, if there is one. Gives nothing if arrays in registers are
/// in the way.
pub fn choose(
    function: &Function,
    declared: &Declared,
    settings: &Settings,
    fixed: Option<u32>,
) -> Result<Option<Candidate>, Error> {
    let build = |lanes: u32, may_spill: bool| build(function, declared, settings, lanes, may_spill);
    if let Some(lanes) = fixed {
        return build(lanes, !declared.has_arrays);
    }
    let Some(middle) = build(SUB_GROUP_SIZE, false)? else { return build(8, !declared.has_arrays) };
    let mut candidates = Vec::new();
    if settings.effort == Effort::Full || middle.selected.program.insts.len() <= MAX_QUICK_SEARCH {
        candidates.extend(build(32, false)?);
        // Only a launch that is known to be small can gain from the narrowest threads.
        if settings.facts.global_size.is_some()
            || settings.facts.local_size.is_some_and(|size| size.iter().product::<u32>() <= 8)
        {
            candidates.extend(build(8, false)?);
        }
    }
    let cost = |candidate: &Candidate| cost::estimate(&candidate.selected.program, settings.facts);
    Ok(Some(candidates.into_iter().fold(middle, |best, other| if cost(&other) < cost(&best) { other } else { best })))
}

fn build(
    function: &Function,
    declared: &Declared,
    settings: &Settings,
    lanes: u32,
    may_spill: bool,
) -> Result<Option<Candidate>, Error> {
    let private_size = declared.private_size as u32 * lanes.max(INTERLEAVE);
    let mut selected = select(function, settings.chip, settings.facts, lanes, private_size)?;
    optimise(&mut selected.program);
    let payload = allocate::lay_out(&mut selected.program);
    let Some(scratch_rows) = place_registers(&mut selected.program, settings, may_spill)? else { return Ok(None) };
    let (scratch_size, limit) = (scratch_rows * ROW, max_scratch_size(settings.chip.generation()));
    if scratch_size > limit {
        return Err(Error::Limit(format!("a thread spills {scratch_size} bytes, and the limit is {limit}")));
    }
    Ok(Some(Candidate { selected, payload, scratch_size, private_size }))
}

/// What a thread can have on Gen7, and what a scratch message can reach later.
fn max_scratch_size(generation: Generation) -> u32 {
    if generation == Generation::Gen7 { 12 << 10 } else { 128 << 10 }
}

/// Schedules and allocates, and gives the rows of scratch space; or nothing if it would have to spill and may not.
fn place_registers(program: &mut Program, settings: &Settings, may_spill: bool) -> Result<Option<u32>, Error> {
    let (unscheduled, limit) = (program.insts.clone(), settings.overrides.registers);
    let mut fitted = None;
    for capacity in SCHEDULING_CAPACITIES {
        program.insts.clone_from(&unscheduled);
        schedule(program, capacity);
        let peak = allocate::pressure(program, &allocate::lives(program)).into_iter().max().unwrap_or(0);
        if peak > limit.unwrap_or(ROWS) * ROW {
            break;
        }
        fitted = allocate::fit(program).map(|insts| (insts, 0));
        if fitted.is_some() {
            break;
        }
    }
    let (allocated, scratch_rows) = match fitted {
        Some(fitted) => fitted,
        None if may_spill || limit.is_some() => allocate::fit_with_spills(program, limit.unwrap_or(ROWS))?,
        None => return Ok(None),
    };
    if settings.overrides.verify {
        allocate::verify(program, &allocated, scratch_rows)?;
    }
    *program = Program { insts: allocated, ..Program::new(program.chip, program.lanes) };
    if scratch_rows > 0 {
        schedule(program, u16::MAX.into());
    }
    Ok(Some(scratch_rows))
}
