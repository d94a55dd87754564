//! Why a simulation stops.

use cruller_intel_hardware::UnpackError;

/// Something that real hardware would hang on or get wrong, or that the simulator cannot do, and where it happened.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// In the command streamer.
    #[error("the command at {address:#x}: {cause}")]
    Command {
        /// Where the command is.
        address: u64,
        /// What is wrong.
        cause: Cause,
    },
    /// In a kernel.
    #[error("the kernel at {kernel:#x}, offset {offset:#x}, group {group:?}, thread {thread}: {cause}\n{instruction}")]
    Kernel {
        /// Where the kernel starts.
        kernel: u64,
        /// The instruction's distance from there.
        offset: u32,
        /// The instruction in words, or in hexadecimal if it has no meaning.
        instruction: String,
        /// The work-group.
        group: [u32; 3],
        /// The thread within the group.
        thread: usize,
        /// What is wrong.
        cause: Cause,
    },
}

impl Fault {
    /// What is wrong.
    pub fn cause(&self) -> &Cause {
        let (Self::Command { cause, .. } | Self::Kernel { cause, .. }) = self;
        cause
    }
}

/// What is wrong.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    /// No object of the batch lies at an address.
    #[error("nothing is bound at {0:#x}")]
    Unbound(u64),
    /// A write to an object that may only be read.
    #[error("{0:#x} is read-only")]
    ReadOnly(u64),
    /// An address, and what it must be a multiple of.
    #[error("{0:#x} is not a multiple of {1}")]
    Misaligned(u64, u64),
    /// A command or a state structure has no meaning.
    #[error(transparent)]
    Unpack(#[from] UnpackError),
    /// The manuals forbid it.
    #[error("{0}")]
    Illegal(String),
    /// The hardware may do it, but the simulator does not know how.
    #[error("{0} is not simulated")]
    NotSimulated(String),
    /// A thread waits at a barrier that others will never reach.
    #[error("deadlock: {arrived} of {threads} threads reached the barrier")]
    Deadlock {
        /// How many came.
        arrived: usize,
        /// How many the group has.
        threads: usize,
    },
    /// It has run for longer than the kernel's hang check allows.
    #[error("the GPU hangs")]
    Hang,
}

impl Cause {
    pub(crate) fn illegal(reason: impl ToString) -> Self {
        Self::Illegal(reason.to_string())
    }
}

/// Returns [`Cause::Illegal`] with a message unless a condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::Cause::Illegal(format!($($message)*)));
        }
    };
}
pub(crate) use require;

/// Checks that `address` is a multiple of `alignment`.
#[inline]
pub(crate) fn aligned(address: u64, alignment: u64) -> Result<u64, Cause> {
    if address.is_multiple_of(alignment) { Ok(address) } else { Err(Cause::Misaligned(address, alignment)) }
}
