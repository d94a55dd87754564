//! Programs under the virtual i915: its ioctls one by one, and whole drivers that others wrote.

mod drivers;
mod ioctls;

use std::process::{Command, Output};

use cruller_intel_simulator::Settings;

/// Whether this process is the one that [`rerun`] started.
fn is_simulated() -> bool {
    std::env::var_os(Settings::VARIABLE).is_some()
}

/// Runs the present test again, in a process that has the library preloaded.
fn rerun(settings: &Settings, environment: &[(&str, &str)]) -> Output {
    Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
        // By its bare name, because the variable cannot hold a path with a space.
        .env("LD_PRELOAD", "libcruller_simulator.so")
        .env("LD_LIBRARY_PATH", &*cruller_tests::PRODUCTS)
        .env(Settings::VARIABLE, serde_json::to_string(settings).unwrap())
        .envs(environment.iter().copied())
        .output()
        .unwrap()
}

/// Runs `test` under the virtual i915.
fn simulate(settings: &Settings, environment: &[(&str, &str)], test: impl FnOnce()) {
    if is_simulated() {
        return test();
    }
    let output = rerun(settings, environment);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"));
}
