//! Tests of the IR, its analyses and its passes. `INSTA_UPDATE=always` refreshes the snapshots of the filetests.

mod filetests;
mod graphs;
mod launch;
mod operations;
mod passes;
mod random;
mod shapes;
mod text;
mod verifier;

/// The seeds of a property test. `CRULLER_SEEDS` multiplies their number.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("CRULLER_SEEDS").map_or(1, |factor| factor.parse().expect("a whole number"))
}

fn verify(function: &cruller_ir::Function) {
    cruller_ir::verify(function).unwrap_or_else(|error| panic!("{error}\n{function}"));
}
