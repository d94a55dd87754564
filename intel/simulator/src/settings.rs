//! What `cruller simulate` tells the library that it preloads.

use std::num::NonZeroU32;
use std::path::PathBuf;

use cruller_program::Chip;
use serde::{Deserialize, Serialize};

/// How the virtual GPU behaves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// The chip to play.
    pub chip: Chip,
    /// The file to which each launch appends its [`crate::Statistics`].
    pub stats: Option<PathBuf>,
    /// What is printed as it runs.
    pub trace: Option<Trace>,
    /// A batch runs only when something waits for it, which shows up a driver that forgets to.
    pub lazy: bool,
    /// What goes wrong on purpose.
    pub inject: Injections,
}

impl Settings {
    /// The environment variable that holds the settings, as JSON.
    pub const VARIABLE: &str = "CRULLER_SIMULATOR";

    /// A chip that works, and reports nothing.
    pub fn new(chip: Chip) -> Self {
        Self { chip, stats: None, trace: None, lazy: false, inject: Injections::default() }
    }
}

/// How much is printed to standard error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Trace {
    /// Each command, and the interface descriptor of each launch.
    Commands,
    /// Each instruction too, and the surfaces that they use. Groups run one after another.
    Instructions,
}

/// Failures for a driver to cope with. Each open file of the device counts for itself, from one.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Injections {
    /// The allocation that fails with `ENOMEM`.
    pub failed_allocation: Option<NonZeroU32>,
    /// One ioctl in this many fails with `EINTR`. Its repeat is not counted.
    pub interrupt_every: Option<NonZeroU32>,
    /// The batch that is lost to a reset of the GPU.
    pub reset: Option<NonZeroU32>,
}
