//! Guesses how long a launch takes, in order to choose among SIMD widths.
//!
//! A wide thread spreads its latencies and its scalar work over more lanes. A narrow one finishes sooner, which is what
//! counts when a launch has too few work-items to fill the GPU.

use cruller_intel_hardware::Model;
use cruller_program::Facts;

use crate::machine::{Flow, Program, ROWS, rows};
use crate::schedule::timing;

/// How many times a loop is taken to repeat.
const TRIPS: f64 = 16.0;

/// The work-items that a launch of unknown size is taken to have: too few to fill the GPU, enough, and plenty.
const LIKELY_SIZES: [f64; 3] = [256.0, 4096.0, 65536.0];

/// The cycles of one thread.
#[derive(Default)]
struct Thread {
    /// From its start to its end, if it runs alone.
    latency: f64,
    /// In which it keeps an FPU busy.
    issue: f64,
    /// In which it keeps a shared function busy.
    messages: f64,
}

fn thread(program: &Program) -> Thread {
    let (mut thread, mut weight) = (Thread::default(), 1.0);
    let (mut clock, mut rows_ready, mut flag_ready) = (0, [0; ROWS as usize], 0);
    for inst in &program.insts {
        let awaited = inst.references().flat_map(|(_, bytes)| rows(&bytes)).map(|row| rows_ready[row as usize]);
        let start = awaited.chain(inst.flow().and(inst.predicate).map(|_| flag_ready)).fold(clock, u32::max);
        let (issue, before) = (timing::issue(inst), clock);
        clock = start + issue;
        let ready = clock + timing::latency(inst);
        inst.write().into_iter().flat_map(|(_, bytes)| rows(&bytes)).for_each(|row| rows_ready[row as usize] = ready);
        flag_ready = if inst.writes_flag() { ready } else { flag_ready };
        thread.latency += weight * f64::from(clock - before);
        thread.issue += weight * f64::from(issue);
        let moved = inst.send().map_or(0, |send| send.response.max(send.payloads[0] + send.payloads[1]).div_ceil(2));
        thread.messages += weight * f64::from(moved);
        match inst.flow() {
            Some(Flow::Do) => weight *= TRIPS,
            Some(Flow::While) => weight /= TRIPS,
            _ => {}
        }
    }
    thread
}

/// The cycles of a launch of an allocated program, on the commonest model of its chip.
pub fn estimate(program: &Program, facts: &Facts) -> f64 {
    let (model, thread) = (Model::typical(program.chip), thread(program));
    let group = facts.local_size.map_or(64, |size| size.iter().product());
    let cycles = |items: f64| launch(model, &thread, program.lanes, group, items);
    match facts.global_size {
        Some(size) => cycles(size.iter().map(|&extent| extent as f64).product()),
        None => LIKELY_SIZES.map(cycles).iter().product::<f64>().cbrt(),
    }
}

fn launch(model: &Model, thread: &Thread, lanes: u32, group: u32, items: f64) -> f64 {
    let groups = (items / f64::from(group)).ceil();
    let threads = groups * f64::from(group.div_ceil(lanes));
    let subslices = groups.min(model.subslices.into());
    let eus = threads.min(subslices * f64::from(model.eus / model.subslices));
    let waves = (threads / (eus * f64::from(model.threads_per_eu))).max(1.0);
    let busy = threads * (thread.issue / (2.0 * eus)).max(thread.messages / subslices);
    // The two overlap in part.
    (waves * thread.latency).hypot(busy)
}
