//! Runs variants of a case, and compares each with its oracle.

use std::collections::HashMap;

use cruller_frontend::{Kernel, Options, Report};
use cruller_program::{Effort, Facts, Module, Simd, Source, Target};
use serde::{Deserialize, Serialize};

use crate::case::{Case, KERNEL, Oracle};
use crate::run::{Buffers, cpu, driver, interpreter};
use crate::variant::{CpuVariant, Variant};

/// What went wrong.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    #[error("the source does not build: {0}")]
    Build(String),
    #[error("the kernel is too large")]
    TooLarge,
    #[error("the interpreter stopped: {0}")]
    Interpreter(String),
    #[error("the variant was refused: {0}")]
    Refused(String),
    #[error("the front end's variants differ: {0}")]
    FrontEnd(String),
    #[error("wrong code: {0}")]
    WrongCode(String),
    #[error("the process ended: {0}")]
    Crash(String),
}

impl Failure {
    /// Whether two failures may well have one cause.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Crash(a), Self::Crash(b)) => a.lines().next() == b.lines().next(),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

/// A case that is built, with the results that were found so far.
pub struct Checker<'c> {
    case: &'c Case,
    module: Module,
    /// The results of the generic variant, for each target.
    references: HashMap<Target, Buffers>,
    /// The number of instructions in the first IR that was made.
    pub size: usize,
    /// The most that it may be.
    largest: usize,
}

fn target_of(variant: &Variant) -> Target {
    match variant {
        Variant::Cpu(variant) => Target::Cpu(variant.simd),
        Variant::Driver(target) => target.clone(),
    }
}

impl<'c> Checker<'c> {
    /// Builds a case for the kind of device that `variant` is for.
    pub fn new(case: &'c Case, variant: &Variant, largest: usize) -> Result<Self, Failure> {
        let (text, options) = (case.source().into(), format!("{} -w", case.setup.options));
        let (source, mut report) =
            (Source { name: "test.cl".into(), text, options, ..Source::default() }, Report::default());
        let module = Options::for_compiler(&source.options)
            .and_then(|options| cruller_frontend::build(&source, &options, &target_of(variant), &mut report))
            .map_err(|error| Failure::Build(format!("{}{error}", report.log)))?;
        Ok(Self { case, module, references: HashMap::new(), size: 0, largest })
    }

    pub fn check(&mut self, variant: &Variant) -> Result<(), Failure> {
        let (case, target) = (self.case, target_of(variant));
        let Variant::Cpu(variant) = variant else {
            let expected = self.reference(&target)?;
            return expected.compare(&driver::run(case)?).map_err(Failure::WrongCode);
        };
        let kernel = self.lower(&target, &variant.facts(&case.setup), variant.effort)?;
        let interpret = |module| interpreter::run(&case.setup, module, &kernel, &target);
        let expected = match case.setup.oracle {
            Oracle::Variant => interpret(&self.module)?,
            _ => self.reference(&target)?,
        };
        let Err(difference) = expected.compare(&cpu::run(&case.setup, &self.module, &kernel, variant)?) else {
            return Ok(());
        };
        if case.setup.oracle != Oracle::Hardware {
            expected.compare(&interpret(&self.module)?).map_err(Failure::FrontEnd)?;
        }
        Err(Failure::WrongCode(difference))
    }

    fn lower(&mut self, target: &Target, facts: &Facts, effort: Effort) -> Result<Kernel, Failure> {
        let variant = cruller_frontend::Variant { kernel: KERNEL, target, facts, effort };
        let kernel = cruller_frontend::lower(&self.module.portable, variant, &mut crate::run::show);
        let kernel = kernel.map_err(|error| Failure::Refused(error.to_string()))?;
        cruller_ir::verify(&kernel.function).map_err(|error| Failure::Refused(error.to_string()))?;
        if self.size == 0 {
            self.size = kernel.function.body.insts().len();
        }
        if self.size > self.largest { Err(Failure::TooLarge) } else { Ok(kernel) }
    }

    fn reference(&mut self, target: &Target) -> Result<Buffers, Failure> {
        let setup = &self.case.setup;
        let target = match target {
            Target::Cpu(_) if setup.oracle == Oracle::Language => &Target::Cpu(Simd::Avx2),
            _ => target,
        };
        if !self.references.contains_key(target) {
            let generic = CpuVariant::generic(Simd::Avx2);
            let kernel = self.lower(target, &generic.facts(setup), generic.effort)?;
            let buffers = match (target, setup.oracle) {
                (&Target::Cpu(simd), Oracle::Hardware) => {
                    cpu::run(setup, &self.module, &kernel, &CpuVariant::generic(simd))
                }
                _ => interpreter::run(setup, &self.module, &kernel, target),
            };
            self.references.insert(target.clone(), buffers?);
        }
        Ok(self.references[target].clone())
    }
}
