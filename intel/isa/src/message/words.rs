//! Requests in words, for listings and traces.

use std::fmt::{self, Display, Formatter};

use super::{Addressing, Cache, Channels, Request, Surface};

impl Display for Surface {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::LOCAL => f.write_str("local memory"),
            Self::STATELESS => f.write_str("stateless"),
            Self::STATELESS_INCOHERENT => f.write_str("stateless, incoherent"),
            Self(index) => write!(f, "surface {index}"),
        }
    }
}

impl Display for Channels {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        "xyzw".chars().enumerate().filter(|(index, _)| self.0 >> index & 1 != 0).try_for_each(|(_, name)| name.fmt(f))
    }
}

impl Display for Request {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let when = |condition, text| if condition { text } else { "" };
        let through = |cache| when(cache == Cache::Constant, ", constant cache");
        f.write_str(when(matches!(self.addressing(), Some(Addressing::A64(_))), "a64 "))?;
        match *self {
            Self::Untyped { direction, lanes, channels, .. } => {
                write!(f, "untyped {direction} {channels}, {lanes} lanes")
            }
            Self::Scattered { direction, lanes, element, count, cache, .. } => {
                let bits = element * 8;
                write!(f, "scattered {direction} of {count} x {bits} bits, {lanes} lanes{}", through(cache))
            }
            Self::Block { direction, size, aligned, cache, .. } => {
                write!(
                    f,
                    "{}block {direction} of {} bytes{}",
                    when(!aligned, "unaligned "),
                    size.bytes(),
                    through(cache)
                )
            }
            Self::Atomic { op, lanes, wide, returns, .. } => {
                write!(f, "{}atomic {op}, {lanes} lanes{}", when(wide, "64-bit "), when(returns, ", returning"))
            }
            Self::Typed { direction, slots, channels, .. } => write!(f, "typed {direction} {channels}, {slots} lanes"),
            Self::TypedAtomic { op, slots, returns, .. } => {
                write!(f, "typed atomic {op}, {slots} lanes{}", when(returns, ", returning"))
            }
            Self::MediaBlock { direction, .. } => write!(f, "media block {direction}"),
            Self::Scratch { direction, registers, offset, .. } => {
                write!(f, "scratch {direction} of {registers} at register {offset}")
            }
            Self::Fence { commit, flush } => {
                write!(f, "fence{}{}", when(commit, ", committed"), when(flush != 0, ", flushing"))
            }
            Self::TypedFence { commit } => write!(f, "typed fence{}", when(commit, ", committed")),
            Self::Sample { op, sampler, lanes, half_response, .. } => {
                write!(f, "sampler {sampler}: {op}, {lanes} lanes{}", when(half_response, ", half precision"))
            }
            Self::Barrier => f.write_str("barrier"),
            Self::EndThread => f.write_str("end of thread"),
        }?;
        self.surface().map_or(Ok(()), |surface| write!(f, ", {surface}"))
    }
}
