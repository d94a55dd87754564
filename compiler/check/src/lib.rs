//! Makes a kernel check its own accesses and barriers, as `cruller_program::check` lays down.
//!
//! The checks are plain IR, so the CPU's back end runs them in lanes with the rest. An access that fails its check does
//! not happen, and gives zero. Generic pointers must be flat, and barriers must tolerate absent work-items.

#![forbid(unsafe_code)]

mod accesses;
mod barriers;
mod launch;
mod loops;
mod provenance;
mod report;

use cruller_ir::{Function, passes};
use cruller_program::check::Table;
use cruller_program::{Facts, Signature};

use self::launch::Launch;
use self::provenance::Provenance;
use self::report::Reporter;

/// Adds the checks to a kernel as the front end leaves it, and gives their description.
pub fn instrument(function: &mut Function, signature: &Signature, facts: &Facts) -> Table {
    let launch = Launch { signature, facts };
    let mut reporter = Reporter::new(function, launch);
    let provenance = Provenance::track(function, launch);
    passes::run(function, |function| {
        let guards = accesses::guard(function, launch, &provenance, &mut reporter);
        loops::end_on_faults(function, &guards);
    });
    passes::run(function, |function| barriers::count_arrivals(function, facts, &mut reporter));
    passes::run(function, passes::simplify);
    Table { files: function.files.clone(), objects: provenance.objects, sites: reporter.into_sites() }
}
