//! The spans of a run, added up by name.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use cruller_runtime::profile::{Span, Work};
use serde::Serialize;

use crate::output::{size, time};

#[derive(Default, Serialize)]
pub struct Summary<'a> {
    elapsed_ns: u64,
    kernels: Vec<Row<'a>>,
    transfers: Vec<Row<'a>>,
    builds: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    device: Option<&'a str>,
    count: u64,
    total_ns: u64,
    min_ns: u64,
    median_ns: u64,
    max_ns: u64,
    #[serde(flatten)]
    tally: Tally,
}

/// What else is added up for each kind of span.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Tally {
    Specialised(u64),
    Bytes(u64),
    Cached(u64),
}

impl<'a> Summary<'a> {
    pub fn new(spans: &'a [Span], elapsed_ns: u64) -> Self {
        let mut groups = BTreeMap::<_, (Vec<u64>, u64)>::new();
        for span in spans {
            let (kind, amount) = match span.work {
                Work::Kernel { specialised, .. } => (Tally::Specialised(0), specialised.into()),
                Work::Transfer { bytes } => (Tally::Bytes(0), bytes),
                Work::Build { cached } => (Tally::Cached(0), cached.into()),
            };
            let (times, sum) = groups.entry((kind, span.name.as_str(), span.device.as_deref())).or_default();
            times.push(span.time.end.saturating_sub(span.time.start));
            *sum += amount;
        }
        let mut summary = Self { elapsed_ns, ..Self::default() };
        for ((kind, name, device), (mut times, sum)) in groups {
            let (rows, tally) = match kind {
                Tally::Specialised(_) => (&mut summary.kernels, Tally::Specialised(sum)),
                Tally::Bytes(_) => (&mut summary.transfers, Tally::Bytes(sum)),
                Tally::Cached(_) => (&mut summary.builds, Tally::Cached(sum)),
            };
            times.sort_unstable();
            let [min_ns, median_ns, max_ns] = [0, times.len() / 2, times.len() - 1].map(|index| times[index]);
            let (count, total_ns) = (times.len() as u64, times.iter().sum());
            rows.push(Row { name, device, count, total_ns, min_ns, median_ns, max_ns, tally });
        }
        for rows in [&mut summary.kernels, &mut summary.transfers, &mut summary.builds] {
            rows.sort_by_key(|row| Reverse(row.total_ns));
        }
        summary
    }
}

impl Display for Summary<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let tables = [("Kernel", &self.kernels), ("Transfer", &self.transfers), ("Build", &self.builds)];
        let rows = || tables.iter().flat_map(|(_, rows)| rows.iter());
        let Some(width) = rows().map(|row| row.name.chars().count().max("Transfer".len())).max() else {
            return writeln!(out, "cruller: the program built and ran nothing on Cruller; see `cruller devices`");
        };
        let mut devices = rows().filter_map(|row| row.device);
        let has_several_devices = devices.next().is_some_and(|first| devices.any(|other| other != first));
        for (title, rows) in tables.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            let heads = ["count", "total", "median", "least", "most"].map(|head| format!("{head:>10}"));
            writeln!(out, "\n{title:width$}{}", heads.concat())?;
            for row in rows {
                let times = [row.total_ns, row.median_ns, row.min_ns, row.max_ns].map(|ns| format!("{:>10}", time(ns)));
                let tally = match row.tally {
                    Tally::Specialised(count) => format!("{count} specialised"),
                    Tally::Bytes(bytes) => size(bytes),
                    Tally::Cached(count) => format!("{count} from the cache"),
                };
                let device = row.device.filter(|_| has_several_devices).map_or_default(|name| format!(", on {name}"));
                writeln!(out, "{:width$}{:>10}{}  {tally}{device}", row.name, row.count, times.concat())?;
            }
        }
        let [kernels, transfers, builds] = tables.map(|(_, rows)| time(rows.iter().map(|row| row.total_ns).sum()));
        let elapsed = time(self.elapsed_ns);
        writeln!(out, "\nIn {elapsed}: {kernels} of kernels, {transfers} of transfers and {builds} of builds.")
    }
}
