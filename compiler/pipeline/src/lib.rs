//! The whole compiler: from a [`Request`] to its [`Reply`].
//!
//! Clang and the passes recurse as deeply as programs nest, so call in here on a thread from [`thread`].

#![forbid(unsafe_code)]

mod backend;
mod dump;
mod explain;
mod listings;

use std::fmt::from_fn;
use std::panic::{self, AssertUnwindSafe};

use cruller_frontend::{self as frontend, Kernel, Options, Report};
pub use cruller_frontend::{Error, Result, Variant, read_file};
use cruller_program::{Code, Effort, Facts, Failure, Job, Language, Module, Output, Portable, Reply, Request, Target};
pub use dump::Dump;
pub use explain::{Explanation, explain};
pub use listings::listing;

/// Only the pages that are touched take memory.
const STACK_SIZE: usize = 512 << 20;

/// A thread with enough stack for the compiler.
pub fn thread() -> std::thread::Builder {
    std::thread::Builder::new().name("compiler".into()).stack_size(STACK_SIZE)
}

/// Does a job. A panic is reported as [`Failure::Internal`].
pub fn answer(request: &Request) -> Reply {
    let mut report = Report::default();
    let output = panic::catch_unwind(AssertUnwindSafe(|| run(request, &mut report))).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(Error::new(Failure::Internal, format!("internal compiler error: {}", text.unwrap_or("unknown"))))
    });
    let Report { mut log, files, volatile, .. } = report;
    let output = output.map_err(|error| {
        log += &error.message;
        error.failure
    });
    Reply { output, log, files, volatile }
}

fn run(Request { target, job }: &Request, report: &mut Report) -> Result<Output> {
    if let Job::Compile(source) | Job::Build(source) = job
        && source.language == Language::C
    {
        let text = from_fn(|out| write!(out, "// {}\n{}", source.options, String::from_utf8_lossy(&source.text)));
        Dump::from_environment().show("source", &text);
    }
    Ok(match job {
        Job::Compile(source) => {
            Output::Object(frontend::compile(source, &Options::for_compiler(&source.options)?, target, report)?)
        }
        Job::Build(source) => {
            let options = Options::for_compiler(&source.options)?;
            let module = frontend::build(source, &options, target, report)?;
            try_doubtful_kernels(&module, target, report)?;
            listings::write(&module, source, &options, target, report)?;
            Output::Module(module)
        }
        Job::Link { inputs, options } if Options::for_linker(options)?.library => {
            Output::Object(frontend::archive(inputs, target)?)
        }
        Job::Link { inputs, .. } => {
            let module = frontend::link(inputs, target, report)?;
            try_doubtful_kernels(&module, target, report)?;
            Output::Module(module)
        }
        Job::Generate { portable, kernel, facts, effort } => {
            let variant = Variant { kernel, target, facts, effort: *effort };
            Output::Code(generate(portable, variant, &mut Dump::from_environment())?)
        }
    })
}

/// Fails the build for a kernel that could never be created.
fn try_doubtful_kernels(module: &Module, target: &Target, report: &Report) -> Result<()> {
    report.doubtful_kernels.iter().try_for_each(|kernel| {
        let variant = Variant { kernel, target, facts: &Facts::default(), effort: Effort::Quick };
        generate(&module.portable, variant, &mut Dump::default()).map(drop)
    })
}

/// Takes one variant of a kernel as far as the IR.
pub fn lower(program: &Portable, variant: Variant, dump: &mut Dump) -> Result<Kernel> {
    let kernel = frontend::lower(program, variant, &mut |stage, product| dump.show(stage, product))?;
    if cfg!(debug_assertions) {
        cruller_ir::verify(&kernel.function).map_err(|error| Error::new(Failure::Internal, error.to_string()))?;
    }
    Ok(kernel)
}

/// Takes one variant of a kernel to machine code.
pub fn generate(program: &Portable, variant: Variant, dump: &mut Dump) -> Result<Code> {
    let kernel = lower(program, variant, dump)?;
    backend::compile(kernel, variant, dump)
}
