//! Seeded random instructions: each survives every conversion, and iga64 reads it as we print it.
//!
//! Few random bits make a legal instruction. So the instructions come from walks that start at one of each form, flip
//! a few bits at each step, and keep the step if the result is legal.

use cruller_intel_isa::*;
use cruller_program::{Chip, Generation};

const STARTS: &[&str] = &[
    "mov (8|M0) r2.0<1>:f r4.0<8;8,1>:f",
    "mov (1|M0) r2.0<1>:ud 0x7:ud",
    "mov (4|M0) r2.0<1>:df r4.0<4;4,1>:df",
    "mov (4|M0) r2.0<1>:q -7:q",
    "mov (1|M0) r2.0<1>:uw f0.1<0;1,0>:uw",
    "mov (8|M0) r2.0<1>:d r[a0.0,64]<1,0>:d",
    "mov (4|M0) r2.0<1>.xy:f r4.0<4;4,1>.wzyx:f {Align16}",
    "add (16|M0) r2.0<1>:d r4.0<8;8,1>:d r6.0<0;1,0>:d",
    "add (8|M0) r2.0<1>:d r4.0<8;8,1>:d -3:d {Compacted}",
    "add (8|M0) r2.0<1>:f r4.0<8;8,1>:f r6.0<8;8,1>:f {Compacted}",
    "add (8|M0) r2.0<1>:hf r4.0<8;8,1>:hf r6.0<8;8,1>:hf",
    "(f0.0) cmp (8|M0) (lt)f0.0 r2.0<1>:w r4.0<8;8,1>:w 5:w",
    "math.pow (8|M0) r2.0<1>:f r4.0<8;8,1>:f r6.0<8;8,1>:f",
    "math.invm (4|M0) (eo)f0.0 r2.mme0:df r4.nomme:df r6.nomme:df",
    "mad (8|M0) r2.0<1>:f r4.0<2;1>:f r6.1<0;0>:f r8.0<1>:f",
    "mad (8|M0) r2.0<1>:f r4.0<2;1>:f r6.1<0;0>:f r8.0<1>:f {Compacted}",
    "mad (1|M0) r2.1<1>:f r4.2<0;0>:f r6.1<0;0>:f r8.0<0>:f",
    "madm (4|M0) r2.mme1:df r4.nomme:df r6.mme0:df r8.mme2:df",
    "send (8|M0) r2:uw r4 0x2 0x04420001",
    "sends (16|M0) null:ud r6 r8 0x8C 0x04025E02",
    "(f0.0) if (16|M0) 32 64",
    "endif (16|M0) 16",
    "(f1.0) while (16|M0) -64",
    "(W&f0.0) jmpi 48",
    "goto (16|M0) 32 64",
    "call (2|M0) r4.0 64",
    "ret (2|M0) r4.0",
    "(W) wait n0.0<0;1,0>:ud",
];

const STEPS: usize = 1500;

fn bytes_of(generation: Generation, instruction: &Instruction) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode(generation, instruction, &mut bytes)
        .unwrap_or_else(|error| panic!("{}: {error}", instruction.display(generation)));
    bytes
}

/// Visits all that decodes on the walks, and tells whether it is legal.
fn walk(chip: Chip, mut visit: impl FnMut(&Instruction, bool)) {
    let generation = chip.generation();
    let mut random = fastrand::Rng::with_seed(chip as u64);
    let starts = STARTS.iter().map(|text| Instruction::parse(generation, text).unwrap());
    for start in starts.filter(|start| encode(generation, start, &mut Vec::new()).is_ok()) {
        let mut current = bytes_of(generation, &start);
        for _ in 0..STEPS {
            let mut next = current.clone();
            for _ in 0..random.usize(1..=3) {
                next[random.usize(..current.len())] ^= 1 << random.u8(..8);
            }
            let Ok(instruction) = decode(generation, &next) else { continue };
            if instruction.size() != next.len() {
                continue;
            }
            // Its unused fields may be what let it be compacted.
            let instruction = match can_compact(generation, &instruction) {
                true => instruction,
                false => Instruction { options: instruction.options - Options::COMPACTED, ..instruction },
            };
            let is_legal = validate(chip, &instruction).is_ok();
            visit(&instruction, is_legal);
            // Most of Align16 is beyond iga64, so a walk does not drift there.
            let stays = instruction.has(Options::ALIGN16) == start.has(Options::ALIGN16);
            if is_legal && stays && instruction.opcode != Opcode::Nop {
                current = next;
            }
        }
    }
}

#[test]
fn instructions_survive_bytes_and_text() {
    for chip in [Chip::Ivb, Chip::Hsw, Chip::Bdw, Chip::Skl, Chip::Bxt] {
        let generation = chip.generation();
        walk(chip, |instruction, _| {
            let text = instruction.display(generation).to_string();
            let parsed =
                Instruction::parse(generation, &text).unwrap_or_else(|error| panic!("{chip}: {text}: {error}"));
            assert!(parsed == *instruction, "{chip}: {text} parses as {}", parsed.display(generation));
            assert_eq!(
                decode(generation, &bytes_of(generation, instruction)).as_ref(),
                Ok(instruction),
                "{chip}: {text}"
            );
        });
    }
}

#[test]
fn iga64_reads_legal_instructions_as_we_print_them() {
    let mut differences = Vec::new();
    for chip in [Chip::Hsw, Chip::Bdw, Chip::Skl] {
        let generation = chip.generation();
        let mut code = Vec::new();
        walk(chip, |instruction, is_legal| {
            if is_legal {
                code.extend(bytes_of(generation, instruction));
            }
        });
        let comparison = iga::compare(generation, &code).unwrap();
        println!("{chip}: {} the same, {} inexpressible", comparison.same, comparison.inexpressible);
        differences
            .extend(comparison.differences.iter().map(|row| format!("{chip}: {} <> {:?}", row.ours, row.theirs)));
        assert!(comparison.same > 5000 || !differences.is_empty(), "the walks find too few legal instructions");
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn arbitrary_bytes_decode_or_fail_without_a_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut decoded = 0;
    for _ in 0..100_000 {
        let chip = random.choice([Chip::Ivb, Chip::Hsw, Chip::Chv, Chip::Skl]).unwrap();
        if let Ok(instruction) = decode(chip.generation(), &random.u128(..).to_le_bytes()[..random.usize(7..=16)]) {
            let _ = (validate(chip, &instruction), instruction.display(chip.generation()).to_string());
            decoded += 1;
        }
    }
    assert!(decoded > 1000);
}
