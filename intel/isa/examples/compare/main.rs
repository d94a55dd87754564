//! Checks the decoder, the encoder, the text and the validator against machine code that others made.
//!
//! ```sh
//! cargo run -p cruller-intel-isa --example compare -- skl kernels/*.bin
//! cargo run -p cruller-intel-isa --example compare -- hsw mesa/src/intel/tools/tests/gen7.5/*.expected
//! ```
//!
//! A file that ends in `.expected` is one of Mesa's samples: bytes in hexadecimal, with their text in a `.asm` file
//! beside it. Any other file is raw code.

mod mesa;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use cruller_intel_isa::{Instruction, Opcode, decode, decode_all, encode, iga, validate};
use cruller_program::{Chip, Generation};

#[derive(Parser)]
struct Arguments {
    /// The chip that the code is for.
    chip: Chip,
    /// The code.
    files: Vec<PathBuf>,
}

/// How often each outcome occurred, with its first instance.
#[derive(Default)]
struct Tally(BTreeMap<String, (usize, String)>);

impl Tally {
    fn add(&mut self, outcome: impl Into<String>, count: usize, instance: impl Into<String>) {
        self.0.entry(outcome.into()).or_insert((0, instance.into())).0 += count;
    }

    fn judge(&mut self, check: &str, passed: bool, instance: &str) {
        if passed { self.add(format!("{check}: yes"), 1, "") } else { self.add(format!("{check}: NO"), 1, instance) }
    }
}

fn main() -> Result<()> {
    let Arguments { chip, files } = Arguments::parse();
    let mut tally = Tally::default();
    for file in &files {
        check_file(chip, file, &mut tally).with_context(|| file.display().to_string())?;
    }
    for (outcome, (count, instance)) in tally.0 {
        println!("{count:8} {outcome}    {instance}");
    }
    Ok(())
}

fn check_file(chip: Chip, file: &Path, tally: &mut Tally) -> Result<()> {
    let generation = chip.generation();
    let sample = file.extension().is_some_and(|extension| extension == "expected").then(|| mesa::Sample::read(file));
    let sample = sample.transpose()?;
    let code = match &sample {
        Some(sample) => sample.code.clone(),
        None => fs::read(file)?,
    };
    for (offset, decoded) in decode_all(generation, &code) {
        let instruction = decoded.with_context(|| format!("at offset {offset}"))?;
        // Compilers pad their kernels with zeros.
        if instruction.opcode == Opcode::Illegal {
            return compare_with_iga(generation, &code[..offset], tally);
        }
        check_instruction(chip, &instruction, &code[offset..][..instruction.size()], tally)?;
        if let Some(sample) = &sample {
            let verdict = sample.compare(generation, offset, &instruction);
            tally.judge("means what Mesa's text says", verdict.is_ok(), &verdict.err().unwrap_or_default());
        }
    }
    compare_with_iga(generation, &code, tally)
}

fn check_instruction(chip: Chip, instruction: &Instruction, bytes: &[u8], tally: &mut Tally) -> Result<()> {
    let generation = chip.generation();
    let text = instruction.display(generation).to_string();
    let mut encoded = Vec::new();
    encode(generation, instruction, &mut encoded).with_context(|| text.clone())?;
    let outcome = match encoded == bytes {
        true => "encodes to the same bytes".into(),
        false if decode(generation, &encoded) == Ok(*instruction) => {
            format!("encodes the same but for unused fields: {}", instruction.opcode)
        }
        false => "encodes to ANOTHER instruction".into(),
    };
    tally.add(
        outcome,
        1,
        if encoded == bytes { String::new() } else { format!("{:032x} {text}", difference(bytes, &encoded)) },
    );
    tally.judge("parses back", Instruction::parse(generation, &text).as_ref() == Ok(instruction), &text);
    match validate(chip, instruction) {
        Ok(()) => tally.add("is legal", 1, ""),
        Err(violation) => tally.add(format!("is ILLEGAL: {violation}"), 1, text.as_str()),
    }
    if let Some((_, receiver)) = text.split_once("// to ") {
        tally.add(format!("has no words: {}", receiver.split(';').next().unwrap_or_default()), 1, text.as_str());
    }
    Ok(())
}

/// The bits in which two encodings differ.
fn difference(first: &[u8], second: &[u8]) -> u128 {
    first.iter().zip(second).rev().fold(0, |bits, (first, second)| bits << 8 | u128::from(first ^ second))
}

fn compare_with_iga(generation: Generation, code: &[u8], tally: &mut Tally) -> Result<()> {
    if generation == Generation::Gen7 {
        return Ok(());
    }
    let comparison = iga::compare(generation, code)?;
    tally.add("iga64 prints the same", comparison.same, "");
    tally.add("iga64 has no syntax for it", comparison.inexpressible, "");
    for iga::Difference { ours, theirs, .. } in comparison.differences {
        let operation = ours.split(' ').find(|word| !word.starts_with('(')).unwrap_or_default();
        tally.add(format!("iga64 DIFFERS: {operation}"), 1, format!("`{ours}`, not {theirs:?}"));
    }
    Ok(())
}
