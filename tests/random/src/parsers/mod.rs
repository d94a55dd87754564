//! Feeds damaged input to the parsers. Each must accept it or refuse it, and never crash.

mod entry;

use std::ffi::OsStr;
use std::process::Command;

use anyhow::{Result, ensure};
use cruller_frontend::{Options, Report};
use cruller_intel_isa::{Listing, decode, validate};
use cruller_program::binary::{self, Binary, Compiled, Kind};
use cruller_program::printf::{self, Call, Element, Table};
use cruller_program::{Chip, Effort, Facts, Language, Module, Simd, Source, Target};
use fastrand::Rng;
use serde::{Deserialize, Serialize};

use self::entry::Folder;
use crate::generate::{Features, generate};

const TARGET: Target = Target::Cpu(Simd::Avx2);
const CHIPS: [Chip; 4] = [Chip::Ivb, Chip::Hsw, Chip::Chv, Chip::Skl];

/// The well-formed inputs of each parser, from which the others are made.
const SAMPLES: u64 = 12;

const OPTIONS: &str = r#"-cl-std=CL3.0 -D A=1 -DB="x y" -U C -I 'a b' -w -Werror -cl-fast-relaxed-math -g \"
    -dump-opt-asm=out -create-library -enable-link-options"#;

const FORMAT: &str = "%d %-+8.3hhi %#012llx %v4hlf %.40e %% %5.2s %c %p %la % G %v16hu";

#[derive(Clone, Copy, Debug, clap::ValueEnum, Serialize, Deserialize)]
pub enum Parser {
    Spirv,
    Binary,
    Cache,
    Options,
    Printf,
    GenText,
    GenCode,
}

impl Parser {
    pub fn samples(self) -> Result<Vec<Vec<u8>>> {
        let sample = |seed: u64| match self {
            Self::Spirv => spirv(seed),
            Self::Binary => program_binary(seed),
            Self::Cache => Folder::new()?.sample(module(seed)?),
            Self::Options => Ok(first_words(OPTIONS, 2 * seed + 1)),
            Self::Printf => Ok(first_words(FORMAT, seed + 2)),
            Self::GenCode => Ok(gen_code(seed)),
            Self::GenText => gen_text(seed),
        };
        // Clang cannot turn each kernel into SPIR-V that is valid.
        let samples: Vec<Vec<u8>> = (0..SAMPLES).filter_map(|seed| sample(seed).ok()).collect();
        ensure!(!samples.is_empty(), "there is no sample: {:?}", sample(0).err());
        Ok(samples)
    }

    /// A sample with a few changes.
    pub fn damage(self, samples: &[Vec<u8>], rng: &mut Rng) -> Vec<u8> {
        let mut bytes = samples[rng.usize(..samples.len())].clone();
        for _ in 0..rng.choice([1, 1, 2, 5]).unwrap_or(1) {
            match self {
                Self::Spirv => change_instruction(&mut bytes, rng),
                _ => change_bytes(&mut bytes, rng),
            }
        }
        // With a wrong checksum, nothing after it would be read.
        let header = binary::MAGIC.len() + size_of_val(&binary::VERSION) + blake3::OUT_LEN;
        if let (Self::Binary, Some((header, body))) = (self, bytes.split_at_mut_checked(header)) {
            *header.last_chunk_mut().expect("the checksum ends the header") = *blake3::hash(body).as_bytes();
        }
        bytes
    }

    /// Whether the input is accepted.
    pub fn accepts(self, input: &[u8]) -> bool {
        let text = String::from_utf8_lossy(input);
        let on_any_chip = |read: &dyn Fn(Chip) -> bool| CHIPS.map(read).contains(&true);
        match self {
            Self::Spirv => read_spirv(input),
            Self::Binary => Binary::decode(input).is_ok(),
            Self::Cache => FOLDER.with(|folder| folder.accepts(input)),
            Self::Printf => !print(input).is_empty(),
            Self::Options => Options::for_compiler(&text).is_ok() | Options::for_linker(&text).is_ok(),
            Self::GenText => on_any_chip(&|chip| {
                Listing::parse(chip.generation(), &text).is_ok_and(|all| all.iter().all(|one| is_usable(chip, one)))
            }),
            Self::GenCode => on_any_chip(&|chip| {
                Listing::disassemble(chip.generation(), "code", input).is_ok_and(|listing| is_usable(chip, &listing))
            }),
        }
    }
}

thread_local! {
    static FOLDER: Folder = Folder::new().expect("a temporary folder can be made");
}

fn first_words(text: &str, count: u64) -> Vec<u8> {
    text.split(' ').take(count as usize).collect::<Vec<_>>().join(" ").into()
}

/// Prints a format with arguments of any kind and value, which follow from it.
fn print(format: &[u8]) -> Vec<u8> {
    let mut rng = Rng::with_seed(format.iter().fold(0_u64, |hash, &byte| hash.wrapping_mul(31) ^ u64::from(byte)));
    let elements = [8, 16, 32, 64].map(|bits| [Element::Integer(bits), Element::Float(bits.max(16)), Element::String]);
    let mut arguments = vec![printf::Argument { element: Element::String, count: 1 }];
    let mut words = vec![1, 0];
    for _ in 0..rng.usize(..16) {
        let count = [1, 1, 1, 3, 16][rng.usize(..5)];
        arguments.push(printf::Argument { element: elements[rng.usize(..4)][rng.usize(..3)], count });
        words.extend((0..count).map(|_| (rng.i64(..) >> rng.u32(..64)).cast_unsigned()));
    }
    let table = Table { calls: vec![Call { arguments }], strings: vec![format.into(), b"text".into()] };
    cruller_runtime::format_records(&table, &words)
}

fn build(source: &Source) -> cruller_frontend::Result<Module> {
    cruller_frontend::build(source, &Options::for_compiler(&source.options)?, &TARGET, &mut Report::default())
}

fn read_spirv(input: &[u8]) -> bool {
    let source = Source { language: Language::SpirV(Default::default()), text: input.into(), ..Source::default() };
    let Ok(module) = build(&source) else { return false };
    module.kernels.iter().all(|kernel| {
        let (kernel, facts) = (&kernel.name, &Facts::default());
        let variant = cruller_frontend::Variant { kernel, target: &TARGET, facts, effort: Effort::Quick };
        let lowered = cruller_frontend::lower(&module.portable, variant, &mut |_, _| {});
        lowered.map(|kernel| cruller_ir::verify(&kernel.function).expect("the front end gives valid IR")).is_ok()
    })
}

/// Does all that the `cruller` command does with a listing.
fn is_usable(chip: Chip, listing: &Listing) -> bool {
    let is_legal = listing.instructions().is_ok_and(|all| all.iter().all(|(_, one)| validate(chip, one).is_ok()));
    listing.write(&mut std::io::sink()).is_ok() & listing.assemble().is_ok() & is_legal
}

fn spirv(seed: u64) -> Result<Vec<u8>> {
    let file = tempfile::NamedTempFile::with_suffix(".cl")?;
    std::fs::write(&file, generate(seed, Features::all() - Features::GOTOS - Features::POINTERS).source())?;
    let options = ["--target=spirv64v1.4", "-cl-std=CL3.0", "-O0", "-w", "-c", "-o", "-"].map(OsStr::new);
    let output = Command::new("clang-22").args(options).arg(file.path()).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}

fn module(seed: u64) -> Result<Module> {
    let case = generate(seed, Features::all());
    let module = build(&Source { text: case.source().into(), options: case.setup.options, ..Source::default() })?;
    // The bitcode is LLVM's to read, and would draw most of the changes.
    Ok(Module { portable: vec![0; 8].into(), ..module })
}

fn program_binary(seed: u64) -> Result<Vec<u8>> {
    let module = module(seed)?;
    let (portable, compiled) =
        (module.portable.clone(), Some(Compiled { target: TARGET, module, kernels: Vec::new() }));
    Ok(Binary { kind: Kind::Executable, pointer_bits: 64, portable, compiled }.encode())
}

/// A few legal instructions, found by trying random bits.
fn gen_code(seed: u64) -> Vec<u8> {
    let (mut rng, chip) = (Rng::with_seed(seed), CHIPS[seed as usize % CHIPS.len()]);
    let legal = |bytes: [u8; 16]| {
        let code = bytes[..decode(chip.generation(), &bytes).ok()?.size()].to_vec();
        is_usable(chip, &Listing::disassemble(chip.generation(), "code", &code).ok()?).then_some(code)
    };
    std::iter::repeat_with(|| (rng.u128(..) & rng.u128(..)).to_le_bytes()).filter_map(legal).take(8).flatten().collect()
}

fn gen_text(seed: u64) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    Listing::disassemble(CHIPS[seed as usize % CHIPS.len()].generation(), "code", &gen_code(seed))?.write(&mut text)?;
    text.extend(b"top:\n(f0.0) if (8|M0) end end\nend:\nendif (8|M0) end\n(W&f0.0.any8h) jmpi top\n");
    text.extend(b"(W) send (8|M0) null:ud r112 0x27 0x02000010 {EOT}\n");
    Ok(text)
}

fn change_bytes(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let mut span = || {
        let start = rng.usize(..=bytes.len());
        start..bytes.len().min(start + rng.usize(..12))
    };
    let (here, there) = (span(), span());
    let numbers: [&[u8]; 6] = [b"0", b"255", b"-1", b"4294967295", b"99999999999999999999", &[0xff; 9]];
    match (rng.u8(..6), bytes.get_mut(here.start)) {
        (0 | 1, Some(byte)) => *byte ^= 1 << rng.u8(..8),
        (2, Some(byte)) => *byte = rng.u8(..),
        (3, _) => {
            drop(bytes.splice(here.start..here.end.min(here.start + 1), numbers[rng.usize(..numbers.len())].to_vec()))
        }
        (4, _) => drop(bytes.drain(here)),
        _ => {
            let copy = bytes[there].to_vec();
            bytes.splice(here, copy);
        }
    }
}

/// Changes a module so that its instructions stay whole: the framing would refuse it otherwise.
fn change_instruction(bytes: &mut Vec<u8>, rng: &mut Rng) {
    const HEADER_SIZE: usize = 20;
    let Ok(module) = cruller_program::spirv::Module::parse(bytes) else { return };
    let mut all: Vec<(u32, Vec<u32>)> = module.instructions().map(|(opcode, words)| (opcode, words.to_vec())).collect();
    // Declarations come first, and are of more kinds than the code after them.
    let [here, there] = [0, 1].map(|_| rng.usize(..all.len()).min(rng.usize(..2 * all.len())));
    let (other_opcode, others) = all[there].clone();
    let (opcode, words) = &mut all[here];
    let place = rng.usize(..words.len().max(1));
    match (rng.u8(..10), words.get_mut(place)) {
        (0..3, Some(word)) => *word = rng.choice(others).unwrap_or(0),
        (3, Some(word)) => *word = word.wrapping_add_signed(rng.i32(-3..4)),
        (4, Some(word)) => *word = rng.choice([0, 1, 3, 7, 17, 1 << 16, 1 << 31, u32::MAX]).unwrap_or(0),
        (5, _) => *opcode = rng.choice([other_opcode, *opcode + 1, rng.clone().u32(..400)]).unwrap_or(0),
        (6, _) => words.truncate(place),
        (7, _) => words.extend(others.last()),
        (8, _) => drop(all.remove(here)),
        _ => all.swap(here, there),
    }
    bytes.truncate(HEADER_SIZE);
    for (opcode, words) in all {
        let first = (words.len() as u32 + 1) << 16 | opcode;
        bytes.extend(std::iter::once(first).chain(words).flat_map(u32::to_le_bytes));
    }
}
