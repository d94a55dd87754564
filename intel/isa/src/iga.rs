//! Asks Intel's disassembler, iga64, whether it reads code as we print it. For tests.

use std::collections::HashMap;
use std::io;
use std::process::Command;

use cruller_program::{Chip, Generation};

use crate::*;

/// What iga64 made of some code.
#[derive(Debug, Default)]
pub struct Comparison {
    /// The instructions that it prints as we do.
    pub same: usize,
    /// Those that it refuses or misprints for want of a syntax, such as Align16 with write masks or swizzles.
    pub inexpressible: usize,
    /// All others.
    pub differences: Vec<Difference>,
}

/// An instruction on which we disagree.
#[derive(Debug)]
pub struct Difference {
    /// Where it is.
    pub offset: usize,
    /// Our text.
    pub ours: String,
    /// The text of iga64, or nothing if it refused the instruction.
    pub theirs: Option<String>,
}

/// Why the check failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// iga64 did not run.
    #[error("cannot run iga64, which is in the package libigc-tools: {0}")]
    Run(#[from] io::Error),
    /// We cannot decode the code ourselves.
    #[error("at offset {0:#x}: {1}")]
    Decode(usize, DecodeError),
    /// iga64 does not know the generation.
    #[error("iga64 knows nothing before Gen7.5")]
    TooOld,
    /// iga64 reads something else.
    #[error("iga64 disagrees: {0:#?}")]
    Disagrees(Vec<Difference>),
}

/// Succeeds if iga64 prints each instruction that its syntax can express as we do.
pub fn check(chip: Chip, code: &[u8]) -> Result<(), Error> {
    let differences = compare(chip.generation(), code)?.differences;
    differences.is_empty().ok_or(Error::Disagrees(differences))
}

/// Compares the two texts of each instruction, but for comments and white space.
pub fn compare(generation: Generation, code: &[u8]) -> Result<Comparison, Error> {
    let mut theirs = disassemble(generation, code)?;
    let mut comparison = Comparison::default();
    for (offset, decoded) in decode_all(generation, code) {
        let instruction = decoded.map_err(|error| Error::Decode(offset, error))?;
        let ours = normalise(&instruction.display(generation).to_string());
        match theirs.remove(&offset) {
            _ if !is_expressible(generation, &instruction) => comparison.inexpressible += 1,
            Some(theirs) if theirs == ours => comparison.same += 1,
            theirs => comparison.differences.push(Difference { offset, ours, theirs }),
        }
    }
    Ok(comparison)
}

/// Whether iga64 can tell all that an instruction says.
fn is_expressible(generation: Generation, instruction: &Instruction) -> bool {
    let sources = || instruction.used_sources().iter().filter_map(Source::as_register);
    let offset_registers = || {
        sources().map(|source| source.place).chain([instruction.destination.place]).filter_map(|place| match place {
            Place::Direct { register, offset: 1.. } => Some(register),
            _ => None,
        })
    };
    let has_modifiers = sources().any(|source| source.negate || source.absolute);
    let is_haswell = generation < Generation::Gen8;
    let gaps = [
        // It has no syntax for Align16, and prints only what has a likeness in Align1.
        instruction.has(Options::ALIGN16) && instruction.before_respelling().is_none(),
        matches!(instruction.predicate, Some(Predicate { control: PredicateControl::Replicate(_), .. })),
        instruction.is_macro() && offset_registers().count() > 0,
        // It counts the elements of these in bytes.
        offset_registers().any(|register| {
            use Register::*;
            matches!(register, FlowControl(_) | MessageControl(_) | InstructionPointer | ChannelEnable)
        }),
        // It drops these modifiers and options, and takes negation for a complement before Gen8 too.
        has_modifiers && matches!(instruction.opcode, Opcode::Pln | Opcode::Line),
        has_modifiers && is_haswell && (instruction.opcode == Opcode::Math || instruction.opcode.is_logic()),
        generation < Generation::Gen9
            && instruction.has(Options::ATOMIC)
            && matches!(instruction.detail, Detail::Send(_)),
        instruction.has(Options::COMPACTED) && instruction.has_architecture_second_source(),
        // It reads only half of this immediate.
        instruction.opcode == Opcode::Dim,
        // It takes the flag of these for reserved bits, and prints their targets in another way.
        matches!(instruction.opcode, Opcode::Brc | Opcode::Brd) && is_haswell,
        // It takes the shared function from the register.
        matches!(instruction.detail, Detail::Send(SendDetail { extended: Descriptor::Address(_), function, .. })
            if function != message::SharedFunction::Null),
    ];
    !gaps.contains(&true)
}

fn normalise(line: &str) -> String {
    let code = line.split_once("//").map_or(line, |(code, _)| code);
    code.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The text that iga64 gives the instruction at each offset.
fn disassemble(generation: Generation, code: &[u8]) -> Result<HashMap<usize, String>, Error> {
    let platform = match generation {
        Generation::Gen7 => return Err(Error::TooOld),
        Generation::Gen75 => "-p=7p5",
        Generation::Gen8 => "-p=8",
        Generation::Gen9 => "-p=9",
    };
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, code)?;
    let options = ["--disassemble", "--numeric-labels", "--output-on-fail", "-Xprint-pc", "-Xprint-hex-floats"];
    let output = Command::new("iga64").args(options).arg(platform).arg(file.path()).output()?;
    let instruction = |line: &str| {
        let (offset, text) = line.strip_prefix("/* [")?.split_once(']')?;
        Some((usize::from_str_radix(offset, 16).ok()?, normalise(text.split_once("*/")?.1)))
    };
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(instruction).collect())
}
