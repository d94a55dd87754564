//! Checks the kernels of consecutive seeds, and reduces those that fail.

use anyhow::Result;

use crate::case::Case;
use crate::check::Failure;
use crate::generate::generate;
use crate::reduce::reduce;
use crate::variant::Variant;
use crate::worker::Worker;
use crate::{Seeds, Subject};

/// A source with more bytes than this for each instruction that is allowed seldom fits, and is not even built.
const BYTES_PER_INSTRUCTION: usize = 16;

/// Leaves out kernels of more than `largest` IR instructions. Gives the number of failures.
pub fn search(seeds: &Seeds, subject: &Subject, largest: usize) -> Result<usize> {
    let (mut worker, mut sizes, mut skipped, mut failures) = (Worker::start()?, Vec::new(), 0, 0);
    for seed in seeds.iter() {
        let case = generate(seed, subject.features());
        if case.source().len() / BYTES_PER_INSTRUCTION > largest {
            skipped += 1;
            continue;
        }
        match worker.check(&case, &subject.variants(seed, &case), largest)? {
            Ok(size) => sizes.push(size),
            Err((_, Failure::TooLarge)) => skipped += 1,
            Err((variant, failure)) => {
                failures += 1;
                println!("seed {seed}, {variant:?}: {failure}");
                let shrunk = || shrink(&mut worker, case, variant, &failure).to_string().into();
                seeds.save(&format!("{seed}.cl"), shrunk)?;
            }
        }
    }
    sizes.sort_unstable();
    let (passed, median) = (sizes.len(), sizes.get(sizes.len() / 2).unwrap_or(&0));
    println!(
        "{passed} kernels passed, with a median of {median} IR instructions; {skipped} were too large; {failures} failed"
    );
    Ok(failures)
}

/// The smallest case that fails in the same way.
fn shrink(worker: &mut Worker, case: Case, variant: Variant, failure: &Failure) -> Case {
    let Case { mut setup, text } = case;
    setup.suspect = Some(variant);
    let text = reduce(text, |text| {
        let case = Case { setup: setup.clone(), text: text.into() };
        let verdict = worker.check(&case, setup.suspect.as_slice(), usize::MAX);
        matches!(verdict, Ok(Err((_, other))) if other.is_like(failure))
    });
    Case { setup, text }
}
