//! The program that a command line names, and the work on it that `compile` and `explain` share.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail};
use cruller_intel_hardware::Model;
use cruller_pipeline::Variant;
use cruller_program::{Effort, Job, Language, Module, Output, Request, Simd, Sm, Source, Target, spirv};

use super::facts;
use crate::limits::{self, Limits};

#[derive(clap::Args)]
pub struct Program {
    /// The sources. Several are compiled apart and linked.
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// `cpu` for this processor; sse4, avx2 or avx512; a chip such as skl; a PCI id such as 0x1912; or sm_NN.
    #[arg(short, long, default_value = "cpu", value_parser = parse_target)]
    pub target: Target,
    /// Build options, as clBuildProgram takes them.
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    options: String,
    /// Make code for this kernel alone.
    #[arg(short, long, value_name = "NAME")]
    kernel: Option<String>,
    /// Optimise as for a kernel's first launch, not as for a hot one.
    #[arg(long)]
    quick: bool,
    #[command(flatten, next_help_heading = "Launch facts, to see a specialised kernel")]
    facts: facts::Arguments,
}

fn parse_target(name: &str) -> Result<Target> {
    if name == "cpu" {
        return Simd::host().map(Target::Cpu).context("this processor lacks SSE4.2");
    }
    if name.starts_with("sm_") {
        return Sm::from_name(name).map(Target::Nvidia).context("expected sm_60 or later");
    }
    if let Some(digits) = name.strip_prefix("0x") {
        let model = u16::from_str_radix(digits, 16).ok().and_then(Model::from_pci_id);
        return Ok(Target::Gen(model.context("no GPU of Gen7 to Gen9 has this PCI id")?.chip));
    }
    name.parse().map(Target::Cpu).or(name.parse().map(Target::Gen)).map_err(|_| {
        anyhow!("expected cpu, sse4, avx2, avx512, ivb, byt, hsw, bdw, chv, skl, bxt, kbl, glk, cfl, a PCI id or sm_NN")
    })
}

/// Does a job within the compiler's limits, and writes its product to a file or to standard output.
pub fn deliver(output: Option<PathBuf>, job: impl FnOnce() -> Result<Vec<u8>> + Send + 'static) -> Result<ExitCode> {
    let bytes = Limits::from_environment().enforce(job).unwrap_or_else(|error| {
        eprintln!("cruller: {error}");
        limits::abandon(1)
    })?;
    crate::output::write(output.as_deref(), &bytes)?;
    Ok(ExitCode::SUCCESS)
}

impl Program {
    /// Reads, compiles and links the files, and prints the log.
    pub fn build(&self) -> Result<(Vec<Source>, Module)> {
        let sources = self.files.iter().map(|path| self.read(path)).collect::<Result<Vec<_>>>()?;
        let job = if let [source] = &sources[..] {
            Job::Build(source.clone())
        } else {
            let compile = |source: &Source| match self.ask(Job::Compile(source.clone()))? {
                Output::Object(object) => Ok(object),
                _ => bail!("the compiler gave no object"),
            };
            Job::Link { inputs: sources.iter().map(compile).collect::<Result<_>>()?, options: String::new() }
        };
        let Output::Module(module) = self.ask(job)? else { bail!("the compiler gave no program") };
        Ok((sources, module))
    }

    /// Does some work for each kernel that was asked for.
    pub fn each_variant<T>(
        &self,
        module: &Module,
        work: impl Fn(Variant) -> cruller_pipeline::Result<T>,
    ) -> Result<Vec<T>> {
        let mut kernels: Vec<_> = module.kernels.iter().chain(&module.blocks).collect();
        if let Some(name) = &self.kernel {
            kernels.retain(|kernel| kernel.name == *name);
            kernels.first().with_context(|| format!("the program has no kernel '{name}'"))?;
        }
        let effort = if self.quick { Effort::Quick } else { Effort::Full };
        let products = kernels.into_iter().map(|kernel| {
            let facts = self.facts.for_kernel(kernel)?;
            let product = work(Variant { kernel: &kernel.name, target: &self.target, facts: &facts, effort });
            Ok(product.inspect_err(|error| eprint!("{error}")).map_err(|error| error.failure)?)
        });
        products.collect()
    }

    fn read(&self, path: &Path) -> Result<Source> {
        let text = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let is_spirv = !matches!(spirv::Module::parse(&text), Err(spirv::Error::Foreign));
        Ok(Source {
            name: path.to_string_lossy().into(),
            language: if is_spirv { Language::SpirV(spirv::Constants::new()) } else { Language::C },
            text,
            options: self.options.clone(),
            headers: Vec::new(),
            directory: env::current_dir()?.into(),
        })
    }

    fn ask(&self, job: Job) -> Result<Output> {
        let reply = cruller_pipeline::answer(&Request { target: self.target.clone(), job });
        eprint!("{}", reply.log);
        Ok(reply.output?)
    }
}
