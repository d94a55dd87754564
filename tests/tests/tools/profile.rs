//! `cruller profile`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{Folder, SCALE, assert_has};

const RUN: &str = "cruller run k.cl out=zeros:100 in=zeros:100 factor=2 --repeat 2 >/dev/null";

fn row<'a>(summary: &'a Value, table: &str, name: &str) -> &'a Value {
    summary[table].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()
}

#[test]
fn the_summary_and_the_trace_cover_all_children() {
    let folder = Folder::with(SCALE);
    let summary = folder.json(&format!("cruller profile --json -o s --trace t -- sh -c '{RUN}; {RUN}' && cat s"));
    assert_eq!(row(&summary, "kernels", "scale")["count"], 6);
    assert_eq!(row(&summary, "transfers", "write")["bytes"], 6 * 800);
    assert_eq!(row(&summary, "transfers", "read")["bytes"], 2 * 800);
    assert_eq!([&row(&summary, "builds", "build")["count"], &row(&summary, "builds", "build")["cached"]], [2, 1]);

    let trace = folder.json("cat t");
    let launches: Vec<_> = trace["traceEvents"].as_array().unwrap().iter().filter(|it| it["cat"] == "kernel").collect();
    assert_eq!(launches.iter().map(|event| event["pid"].as_u64()).collect::<BTreeSet<_>>().len(), 2);
    let traced: f64 = launches.iter().map(|event| event["dur"].as_f64().unwrap() * 1e3).sum();
    assert_eq!(traced.round(), row(&summary, "kernels", "scale")["total_ns"].as_f64().unwrap());
}

#[test]
fn it_sees_a_client_of_the_loader_and_a_gpu() {
    let folder = Folder::with(SCALE);
    assert_has(&folder.run("cruller profile -- clinfo").errors, "\nbuild ");
    let on_gpu = "CRULLER_SELF_TEST=0 cruller simulate --chip skl -- cruller profile --devices gen --json -o s --";
    let summary = folder.json(&format!("{on_gpu} {RUN} && cat s"));
    assert_eq!(row(&summary, "kernels", "scale")["count"], 3);
    assert_has(row(&summary, "kernels", "scale")["device"].as_str().unwrap(), "Intel");
}

#[test]
fn a_program_that_fails_or_is_killed_keeps_its_status_and_its_report() {
    let folder = Folder::with(SCALE);
    folder.refuses("cruller profile -- sh -c 'exit 7'", 7, "ran nothing on Cruller");
    folder.refuses(&format!("cruller profile -- sh -c '{RUN}; kill -9 $$'"), 137, "\nscale ");
    folder.refuses("cruller profile -- no-such-program", 1, "cannot run no-such-program");
    folder.refuses("cruller profile --trace no/folder -- touch ran", 1, "cannot write no/folder");
    assert!(!folder.path("ran").exists());
    folder.refuses("cruller profile", 2, "required");
}
