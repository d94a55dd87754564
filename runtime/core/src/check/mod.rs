//! The driver's half of `cruller check`: it gives a checked kernel its bounds, and reports what the kernel found.

mod fault;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use cruller_program::Signature;
use cruller_program::check::{self, Bounds, Header, Table};
pub use fault::Fault;
use serde::{Deserialize, Serialize};

use crate::device::NdRange;
use crate::journal::Journal;
use crate::settings::report;
use crate::sync::Lock;

/// Where findings go, besides standard error.
pub static FINDINGS: Journal<Finding> = Journal::new("CRULLER_CHECK_JOURNAL");

/// What a process tells once for each kernel, and once for each place in its source.
#[derive(Debug, Serialize, Deserialize)]
pub enum Finding {
    /// A kernel of this name ran with checks.
    Checked(String),
    /// One failed.
    Fault(Box<Fault>),
}

/// What has been told: kernels by their names, and faults by [`Fault::identity`].
static TOLD: Lock<BTreeSet<String>> = Lock::new(BTreeSet::new());

static FAULTS: AtomicU64 = AtomicU64::new(0);

/// The number of faults that this process has reported.
pub fn fault_count() -> u64 {
    FAULTS.load(Ordering::Relaxed)
}

/// The memory that a launch may touch.
pub(crate) struct Reach {
    /// The size of the program's variables.
    pub program_data: u64,
    /// One for each parameter.
    pub arguments: Vec<Bounds>,
    /// The addresses of all global memory.
    pub spans: Vec<Range<u64>>,
}

/// What a checked launch needs while it runs.
pub(crate) struct Watch<'a> {
    table: &'a Table,
    signature: &'a Signature,
    reach: Reach,
    records: Vec<[AtomicU64; 2]>,
    _spans: Vec<[u64; 2]>,
}

impl<'a> Watch<'a> {
    /// Adds the bounds to the argument block.
    pub fn new(table: &'a Table, signature: &'a Signature, reach: Reach, block: &mut Vec<u8>) -> Self {
        let records: Vec<_> = table.sites.iter().map(|_| [u64::MAX; 2].map(AtomicU64::new)).collect();
        let spans: rangemap::RangeSet<u64> = reach.spans.iter().filter(|span| !span.is_empty()).cloned().collect();
        let spans: Vec<_> = std::iter::once([0, 0]).chain(spans.iter().map(|span| [span.start, span.end])).collect();
        let header = Header {
            records: records.as_ptr().expose_provenance() as u64,
            spans: spans.as_ptr().expose_provenance() as u64,
            span_count: spans.len() as u64,
        };
        block.resize(check::start(signature) as usize, 0);
        block.extend(bytemuck::bytes_of(&header));
        block.extend(bytemuck::bytes_of(&Bounds::whole(reach.program_data)));
        block.extend(bytemuck::cast_slice::<_, u8>(&reach.arguments));
        Self { table, signature, reach, records, _spans: spans }
    }

    /// Tells of the faults of a launch that has ended, unless earlier launches had them.
    pub fn report(self, range: &NdRange) {
        let name = &self.signature.name;
        if TOLD.lock().insert(name.clone()) {
            FINDINGS.note(|| Finding::Checked(name.clone()));
        }
        for (site, record) in self.table.sites.iter().zip(&self.records) {
            let record = record.each_ref().map(|word| word.load(Ordering::Relaxed));
            let fault = (record[0] != u64::MAX).then(|| Fault::new(&self, range, site, record));
            if let Some(mut fault) = fault.filter(|fault| TOLD.lock().insert(fault.identity())) {
                FAULTS.fetch_add(1, Ordering::Relaxed);
                fault.quote_source();
                report(format_args!("{fault}"));
                FINDINGS.note(|| Finding::Fault(fault.into()));
            }
        }
    }
}
