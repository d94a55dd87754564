//! `cruller disassemble` and `cruller assemble`: between the machine code of Intel GPUs and its listing.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use cruller_intel_isa::{Listing, validate};
use cruller_program::binary::Binary;
use cruller_program::{Chip, Machine, Target};

use crate::output;
use crate::simulate::chips;

/// Print the Intel GPU code of a program binary, or raw machine code, as assembly.
#[derive(clap::Args)]
pub struct Disassemble {
    /// A program binary, or raw machine code with --chip
    file: PathBuf,
    /// Read the file as raw machine code for this chip
    #[arg(long, value_parser = chips())]
    chip: Option<Chip>,
    /// The file to write, in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// Turn the listing of a kernel for an Intel GPU into raw machine code, and check it against the chip's rules.
#[derive(clap::Args)]
pub struct Assemble {
    /// A listing, as `compile --emit asm` and `disassemble` print it
    file: PathBuf,
    /// The GPU that the code is for
    #[arg(long, value_parser = chips())]
    chip: Chip,
    /// The kernel to take, if the listing has several
    #[arg(short, long, value_name = "NAME")]
    kernel: Option<String>,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn disassemble(Disassemble { file, chip, output }: Disassemble) -> Result<ExitCode> {
    let bytes = fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let listings = match chip {
        Some(chip) => {
            Listing::disassemble(chip.generation(), "code", &bytes).map(|code| vec![code]).map_err(Into::into)
        }
        None => listings_of_binary(&bytes),
    };
    let mut text = Vec::new();
    for listing in listings.with_context(|| file.display().to_string())? {
        listing.write(&mut text)?;
    }
    output::write(output.as_deref(), &text)?;
    Ok(ExitCode::SUCCESS)
}

fn listings_of_binary(bytes: &[u8]) -> Result<Vec<Listing>> {
    let binary = Binary::decode(bytes).context("raw machine code needs --chip")?;
    let compiled = binary.compiled.context("the binary has no machine code of this release")?;
    let Target::Gen(chip) = compiled.target else {
        bail!("the binary is not for an Intel GPU; try `compile --emit asm`")
    };
    let kernels = compiled.kernels.iter().map(|(name, code)| {
        let Machine::Gen(kernel) = &code.machine else { bail!("kernel {name} is not for an Intel GPU") };
        Listing::disassemble(chip.generation(), name, &kernel.code).with_context(|| format!("kernel {name}"))
    });
    kernels.collect()
}

pub fn assemble(Assemble { file, chip, kernel, output }: Assemble) -> Result<ExitCode> {
    let text = fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let code = machine_code(chip, &String::from_utf8_lossy(&text), kernel.as_deref());
    output::write(Some(&output), &code.with_context(|| file.display().to_string())?)?;
    Ok(ExitCode::SUCCESS)
}

fn machine_code(chip: Chip, text: &str, kernel: Option<&str>) -> Result<Vec<u8>> {
    let mut listings = Listing::parse(chip.generation(), text)?;
    listings.retain(|listing| kernel.is_none_or(|name| listing.name == name));
    ensure!(listings.len() < 2, "there are several kernels; choose one with --kernel");
    let listing = listings.pop().context("there is no such kernel")?;
    for (offset, instruction) in listing.instructions()? {
        validate(chip, &instruction).with_context(|| {
            format!("at offset {offset}, `{}`", instruction.display(chip.generation()).to_string().trim())
        })?;
    }
    Ok(listing.assemble()?)
}
