//! `cruller devices`.

use crate::{Folder, assert_has};

#[test]
fn it_lists_what_programs_get_and_why_the_rest_is_missing() {
    let folder = Folder::with("");
    let report = folder.json("cruller devices --json");
    assert_has(&folder.output("clinfo --list"), report["devices"][0]["name"].as_str().unwrap());
    assert_eq!(report["missing"][1], serde_json::json!({ "kind": "gen", "reason": "CRULLER_DEVICES leaves it out" }));
    assert!(report["loader"]["registered_in"].as_str().unwrap().ends_with("vendors/cruller.icd"));

    let nothing = folder.run("CRULLER_DEVICES=tpu cruller devices");
    assert_eq!(nothing.status, 1);
    assert_has(&nothing.errors, "the choices are nvidia, gen, cpu");
    folder.refuses("cruller devices cpu", 2, "unexpected argument");
}

#[test]
fn it_says_why_the_loader_will_not_find_the_driver() {
    let folder = Folder::with("");
    assert_has(&folder.output("rm vendors/*; cruller devices"), "no ICD file in");
    assert_has(&folder.output("echo /gone/libcruller.so >vendors/cruller.icd; cruller devices"), "which is missing");
    assert_has(&folder.output("cruller exec -- cruller devices"), "Programs find");
}

#[test]
fn a_gpu_is_listed_only_if_it_passes_its_self_test() {
    let devices = "env CRULLER_DEVICES=gen CRULLER_SELF_TEST=1 cruller devices";
    let report = Folder::with("").json(&format!("cruller simulate --chip hsw -- {devices} --json"));
    assert_eq!(report["devices"][0]["target"], "hsw");
    let failed = Folder::with("").run(&format!("cruller simulate --chip hsw --reset 2 -- {devices}"));
    assert_eq!(failed.status, 1);
    assert_has(&failed.output, "failed its self-test");
}
