//! The ways to compile and run one case.

use cruller_program::{ArgumentFact, Effort, Facts, SMALL_LIMIT, Simd, Target};
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use crate::case::{Argument, Setup};
use crate::dice::Dice;

/// The most bytes of source, counted once for each vector of a forced tile.
const TILE_BUDGET: usize = 40_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Variant {
    /// The CPU back end, in this process.
    Cpu(CpuVariant),
    /// The first device that the ICD loader offers, which behaves as this target does.
    Driver(Target),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct CpuVariant {
    pub simd: Simd,
    pub effort: Effort,
    /// Which facts the compiler is told: the bits of [`Told`].
    pub told: u8,
    /// The parts and rows of a tile, in place of the cost model's.
    pub tiling: Option<(usize, usize)>,
    /// The lanes of that tile's vectors, if they are fewer than a register has.
    pub lanes: Option<u32>,
    /// Each buffer starts just after a guard page, and so is aligned. Otherwise it ends just before one.
    pub aligned: bool,
}

bitflags::bitflags! {
    /// Kinds of launch fact.
    pub struct Told: u8 {
        const SMALL = 1;
        const LOCAL_SIZE = 1 << 1;
        const GLOBAL_SIZE = 1 << 2;
        const ZERO_OFFSET = 1 << 3;
        const INTEGERS = 1 << 4;
        const BUFFERS = 1 << 5;
    }
}

impl CpuVariant {
    /// The code for a first launch.
    pub fn generic(simd: Simd) -> Self {
        Self { simd, effort: Effort::Quick, told: Told::SMALL.bits(), tiling: None, lanes: None, aligned: false }
    }

    /// A variant that this processor can run, for a source of this many bytes.
    pub fn random(dice: &Dice, length: usize) -> Self {
        // LLVM takes minutes over a long kernel in a large tile, which the cost model would never choose.
        let is_affordable = |&(parts, rows): &(usize, usize)| parts * rows * length <= TILE_BUDGET;
        let simd = dice.any(Simd::iter().filter(|&simd| Some(simd) <= Simd::host())).expect("the processor has SSE4.2");
        let tilings = [(1, 1), (1, 1), (2, 1), (2, 1), (3, 1), (4, 1), (1, 2), (2, 2), (1, 3), (1, 4), (4, 4), (2, 8)];
        let some = (dice.roll(..) | dice.roll(..)) as u8 & Told::all().bits();
        Self {
            simd,
            effort: dice.pick(&[Effort::Quick, Effort::Full, Effort::Full]),
            told: dice.pick(&[Told::SMALL.bits(), Told::all().bits(), Told::all().bits(), some]),
            tiling: dice.one_in(2).then(|| dice.any(tilings.into_iter().filter(is_affordable))).flatten(),
            lanes: dice.one_in(2).then(|| dice.pick(&[1, 1, simd.lanes() / 2])),
            aligned: dice.one_in(3),
        }
    }

    /// What is both true of a launch and told.
    pub fn facts(&self, setup: &Setup) -> Facts {
        let (range, tells) = (setup.range, |kind| Told::from_bits_retain(self.told).contains(kind));
        let fact = |(index, argument): (usize, &Argument)| {
            let fact = match *argument {
                Argument::Int(number) if tells(Told::INTEGERS) => ArgumentFact::Integer(number.cast_unsigned().into()),
                Argument::Local(size) if tells(Told::BUFFERS) => ArgumentFact::Local(size as u32),
                Argument::Buffer(..) if tells(Told::BUFFERS) => {
                    let disjoint = !setup.arguments.contains(&Argument::Alias(index));
                    ArgumentFact::Buffer { aligned: self.aligned, disjoint }
                }
                _ => return None,
            };
            Some((index as u32, fact))
        };
        Facts {
            checked: false,
            huge: !tells(Told::SMALL) || (0..3).any(|d| range.offset[d] + range.global[d] > SMALL_LIMIT),
            local_size: (tells(Told::LOCAL_SIZE) && range.is_uniform()).then(|| range.local.map(|size| size as u32)),
            global_size: tells(Told::GLOBAL_SIZE).then_some(range.global),
            zero_offset: tells(Told::ZERO_OFFSET) && range.offset == [0; 3],
            arguments: setup.arguments.iter().enumerate().filter_map(fact).collect(),
        }
    }
}
