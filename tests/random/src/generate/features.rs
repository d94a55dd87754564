//! What a kernel may use. Each takes a random subset: a back end's special cases need the absence of most things.

use cruller_program::Target;

use crate::case::Oracle;
use crate::dice::Dice;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug)]
    pub struct Features: u32 {
        const NARROW = 1;
        const LONG = 1 << 1;
        const FLOAT = 1 << 2;
        const DOUBLE = 1 << 3;
        const VECTORS = 1 << 4;
        /// Contraction, as far as the target fuses.
        const CONTRACTION = 1 << 5;
        /// The maths library, inexact division, the options that relax arithmetic, and results that the target chooses.
        const ESTIMATES = 1 << 6;
        const BRANCHES = 1 << 7;
        const LOOPS = 1 << 8;
        const GOTOS = 1 << 9;
        /// Conditions and indices that depend on data.
        const DATA_FLOW = 1 << 10;
        const PRIVATE_ARRAYS = 1 << 11;
        const RECORDS = 1 << 12;
        const POINTERS = 1 << 13;
        const GENERIC = 1 << 14;
        const ATOMICS = 1 << 15;
        const GROUP_IDS = 1 << 16;
        const BARRIERS = 1 << 17;
        /// Returns before a barrier. OpenCL forbids them, but programs count on them.
        const EARLY_RETURNS = 1 << 18;
        const GROUP_FUNCTIONS = 1 << 19;
        const SUB_GROUPS = 1 << 20;
        /// Sub-group functions where lanes have parted.
        const PARTED_SUB_GROUPS = 1 << 21;
        const RAGGED_GROUPS = 1 << 22;
        const HUGE_OFFSETS = 1 << 23;
        /// `to_global` and `to_private`. A device with one flat memory may accept any pointer in them.
        const SPACE_QUERIES = 1 << 24;
        /// Halves, which overflow and underflow in a few steps.
        const HALF = 1 << 25;
    }
}

impl Features {
    /// Those whose results differ among implementations.
    pub const UNPORTABLE: Self = Self::CONTRACTION
        .union(Self::ESTIMATES)
        .union(Self::EARLY_RETURNS)
        .union(Self::SUB_GROUPS)
        .union(Self::SPACE_QUERIES)
        .union(Self::HALF);
    /// Those that need the work-items of a group to stay together.
    pub const COLLECTIVE: Self = Self::BARRIERS.union(Self::GROUP_FUNCTIONS).union(Self::SUB_GROUPS);
    /// Those that OpenCL C 1.2 lacks.
    pub const MODERN: Self =
        Self::GENERIC.union(Self::GROUP_FUNCTIONS).union(Self::SUB_GROUPS).union(Self::RAGGED_GROUPS);

    /// All that a target has.
    pub fn of(target: &Target) -> Self {
        let mut features = Self::all();
        features.set(Self::DOUBLE, target.supports("cl_khr_fp64"));
        features.set(Self::HALF, target.supports("cl_khr_fp16"));
        features.set(Self::GENERIC, target.supports("__opencl_c_generic_address_space"));
        features.set(Self::HUGE_OFFSETS, target.pointer_bits() == 64);
        features
    }

    pub fn subset(self, dice: &Dice) -> Self {
        let mut chosen = Self::empty();
        // Each feature with its chance in eighths, and an earlier one that it needs or that rules it out.
        let none = Self::empty();
        for (feature, eighths, needs, unless) in [
            (Self::NARROW, 4, none, none),
            (Self::LONG, 4, none, none),
            (Self::FLOAT, 3, none, none),
            (Self::DOUBLE, 3, Self::FLOAT, none),
            (Self::HALF, 1, Self::FLOAT, none),
            (Self::VECTORS, 3, none, none),
            (Self::CONTRACTION, 4, Self::FLOAT, none),
            (Self::ESTIMATES, 3, Self::CONTRACTION, none),
            (Self::BRANCHES, 7, none, none),
            (Self::LOOPS, 6, none, none),
            (Self::GOTOS, 3, Self::LOOPS, none),
            (Self::DATA_FLOW, 5, none, none),
            (Self::PRIVATE_ARRAYS, 3, none, none),
            (Self::RECORDS, 2, none, none),
            (Self::POINTERS, 3, none, none),
            (Self::GENERIC, 4, Self::POINTERS, none),
            (Self::ATOMICS, 2, none, none),
            (Self::GROUP_IDS, 5, none, none),
            (Self::BARRIERS, 6, Self::GROUP_IDS, none),
            (Self::EARLY_RETURNS, 2, Self::BARRIERS, none),
            (Self::GROUP_FUNCTIONS, 1, Self::GROUP_IDS, Self::EARLY_RETURNS),
            (Self::SUB_GROUPS, 2, Self::GROUP_IDS, Self::EARLY_RETURNS),
            (Self::PARTED_SUB_GROUPS, 4, Self::SUB_GROUPS, Self::ESTIMATES),
            (Self::RAGGED_GROUPS, 2, none, none),
            (Self::HUGE_OFFSETS, 1, none, none),
            (Self::SPACE_QUERIES, 6, Self::GENERIC, none),
        ] {
            let is_possible = self.contains(feature) && chosen.contains(needs) && !chosen.intersects(unless);
            chosen.set(feature, dice.roll(..8) < eighths && is_possible);
        }
        chosen
    }

    pub fn oracle(self) -> Oracle {
        match self {
            _ if self.contains(Self::ESTIMATES) => Oracle::Hardware,
            _ if self.contains(Self::PARTED_SUB_GROUPS) => Oracle::Variant,
            _ if self.intersects(Self::UNPORTABLE) => Oracle::Target,
            _ => Oracle::Language,
        }
    }
}
