//! Looks for wrong code with random kernels, and for crashes with damaged input. `docs/testing.md` tells how to use it.

mod case;
mod check;
mod dice;
mod generate;
mod marks;
mod parsers;
mod reduce;
mod run;
mod search;
mod variant;
mod worker;

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::{Args, Parser};
use cruller_program::{Chip, Simd, Target};

use crate::case::Case;
use crate::dice::Dice;
use crate::generate::{Features, generate};
use crate::variant::{CpuVariant, Variant};
use crate::worker::Worker;

#[derive(Parser)]
#[command(about)]
enum Command {
    /// Checks the kernels of consecutive seeds
    Search {
        #[command(flatten)]
        seeds: Seeds,
        #[command(flatten)]
        subject: Subject,
        /// Leave out kernels of more IR instructions than this. A few large ones take most of the time
        #[arg(long, value_name = "INSTRUCTIONS")]
        largest: Option<usize>,
    },
    /// Gives a parser the damaged inputs of consecutive seeds
    Parse {
        parser: parsers::Parser,
        #[command(flatten)]
        seeds: Seeds,
    },
    /// Checks kernels that a search saved
    Check {
        files: Vec<PathBuf>,
        #[command(flatten)]
        subject: Subject,
    },
    /// Prints the kernel of a seed
    Show {
        seed: u64,
        #[command(flatten)]
        subject: Subject,
    },
    #[command(name = worker::COMMAND, hide = true)]
    Worker,
}

#[derive(Args)]
struct Seeds {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// The number of seeds
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Stop early after this many seconds
    #[arg(long)]
    seconds: Option<u64>,
    /// Save what fails in this folder. Kernels are reduced first
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
}

impl Seeds {
    fn iter(&self) -> impl Iterator<Item = u64> {
        let start = Instant::now();
        let has_time = move |_: &u64| self.seconds.is_none_or(|seconds| start.elapsed() < Duration::from_secs(seconds));
        (self.first..).take(self.count as usize).take_while(has_time)
    }

    /// Saves a file, if that was asked for.
    fn save(&self, name: &str, contents: impl FnOnce() -> Vec<u8>) -> Result<()> {
        let Some(folder) = &self.save else { return Ok(()) };
        fs::create_dir_all(folder)?;
        Ok(fs::write(folder.join(name), contents())?)
    }
}

/// What is tested. By default it is the CPU back end.
#[derive(Args)]
struct Subject {
    /// The number of random variants of each kernel for the CPU back end
    #[arg(long, default_value_t = 2)]
    variants: u64,
    /// Run on the ICD loader's first device, and only kernels on which all drivers must agree
    #[arg(long)]
    driver: bool,
    /// Run on the ICD loader's first device, which is Cruller's driver for this chip
    #[arg(long, conflicts_with = "driver")]
    chip: Option<Chip>,
}

impl Subject {
    fn features(&self) -> Features {
        match self.chip {
            Some(chip) => {
                // These need an oracle inside the back end.
                Features::of(&Target::Gen(chip)) - Features::ESTIMATES - Features::PARTED_SUB_GROUPS
            }
            None if self.driver => Features::all() - Features::UNPORTABLE - Features::HUGE_OFFSETS,
            None => Features::all(),
        }
    }

    fn variants(&self, seed: u64, case: &Case) -> Vec<Variant> {
        let (dice, length) = (Dice::new(!seed), case.source().len());
        match self.chip {
            Some(chip) => vec![Variant::Driver(Target::Gen(chip))],
            None if self.driver => vec![Variant::Driver(Target::Cpu(Simd::Avx2))],
            None => (0..self.variants.max(1)).map(|_| Variant::Cpu(CpuVariant::random(&dice, length))).collect(),
        }
    }
}

fn main() -> Result<ExitCode> {
    let failures = match Command::parse() {
        Command::Search { seeds, subject, largest } => search::search(&seeds, &subject, largest.unwrap_or(usize::MAX))?,
        Command::Parse { parser, seeds } => parse(parser, &seeds)?,
        Command::Check { files, subject } => check_files(&files, &subject)?,
        Command::Show { seed, subject } => {
            print!("{}", generate(seed, subject.features()));
            0
        }
        Command::Worker => worker::serve().map(|()| 0)?,
    };
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Gives the number of failures.
fn parse(parser: parsers::Parser, seeds: &Seeds) -> Result<usize> {
    let (mut worker, samples) = (Worker::start()?, parser.samples()?);
    let (mut accepted, mut refused, mut failures) = (0, 0, 0);
    for seed in seeds.iter() {
        let input = parser.damage(&samples, &mut fastrand::Rng::with_seed(seed));
        match worker.parse(parser, &input)? {
            Ok(true) => accepted += 1,
            Ok(false) => refused += 1,
            Err(failure) => {
                failures += 1;
                println!("seed {seed}: {failure}");
                seeds.save(&format!("{seed}.bin"), || input)?;
            }
        }
    }
    println!("{accepted} inputs were accepted and {refused} refused; {failures} crashed");
    Ok(failures)
}

/// Gives the number of failures.
fn check_files(files: &[PathBuf], subject: &Subject) -> Result<usize> {
    let (mut worker, mut failures) = (Worker::start()?, 0);
    for (seed, path) in (0..).zip(files) {
        let read = || fs::read_to_string(path)?.parse::<Case>();
        let case = read().with_context(|| path.display().to_string())?;
        let mut variants = subject.variants(seed, &case);
        if let (Some(Variant::Cpu(suspect)), Variant::Cpu(first)) = (&case.setup.suspect, &mut variants[0]) {
            *first = CpuVariant { simd: suspect.simd.min(Simd::host().unwrap_or(Simd::Sse4)), ..*suspect };
        }
        if let Err((variant, failure)) = worker.check(&case, &variants, usize::MAX)? {
            failures += 1;
            println!("{}, {variant:?}: {failure}", path.display());
        }
    }
    println!("{} kernels passed; {failures} failed", files.len() - failures);
    Ok(failures)
}
