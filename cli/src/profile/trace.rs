//! Spans in Chrome's Trace Event Format, which Perfetto reads. Each queue and each thread that builds has a track.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use cruller_runtime::profile::{Span, Work};
use serde_json::json;

/// `origin` is the time that the trace starts at.
pub fn write(mut out: impl Write, spans: &[Span], origin: u64) -> io::Result<()> {
    let mut separator = "";
    write!(out, r#"{{"displayTimeUnit":"ns","traceEvents":["#)?;
    let mut event = |event: serde_json::Value| write!(out, "{}\n{event}", std::mem::replace(&mut separator, ","));
    let (mut processes, mut tracks) = (HashSet::new(), HashMap::new());
    for Span { process, program, device, track, name, work, time } in spans {
        if processes.insert(process) {
            event(json!({ "ph": "M", "name": "process_name", "pid": process, "args": { "name": program } }))?;
        }
        let next = tracks.len() + 1;
        let (id, free_from) = tracks.entry((process, device, track)).or_insert((next, origin));
        if *id == next {
            let name = device.as_ref().map_or("Builds".into(), |device| format!("Queue on {device}"));
            event(json!({ "ph": "M", "name": "thread_name", "pid": process, "tid": id, "args": { "name": name } }))?;
        }
        let (category, details) = match work {
            Work::Kernel { global_size, local_size, specialised } => {
                let (global_size, local_size) = (format!("{global_size:?}"), format!("{local_size:?}"));
                ("kernel", json!({ "global_size": global_size, "local_size": local_size, "specialised": specialised }))
            }
            Work::Transfer { bytes } => ("transfer", json!({ "bytes": bytes })),
            Work::Build { cached } => ("build", json!({ "cached": cached })),
        };
        // A GPU's clock is only close to the host's, and a viewer drops events that overlap.
        let start = time.start.max(*free_from);
        *free_from = time.end.max(start);
        let [start, length] = [start - origin, *free_from - start].map(|nanoseconds| nanoseconds as f64 / 1e3);
        event(json!({
            "ph": "X", "name": name, "cat": category, "pid": process, "tid": id, "ts": start, "dur": length,
            "args": details,
        }))?;
    }
    writeln!(out, "\n]}}")?;
    out.flush()
}
