//! The drivers of all kinds of device, and the choice among them. The library and the command share it.

#![forbid(unsafe_code)]

use std::sync::Arc;

use cruller_runtime::device::Found;
use cruller_runtime::{Processor, self_test, settings};
use strum::{Display, EnumIter, EnumString, IntoEnumIterator, VariantNames};

/// A driver, by its name in `CRULLER_DEVICES`. This is the default order: GPUs first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    /// NVIDIA's GPUs.
    Nvidia,
    /// Intel's GPUs of Gen7 to Gen9.
    Gen,
    /// The host's processor.
    Cpu,
}

impl Kind {
    /// Those that the user wants, in order.
    pub fn chosen() -> Vec<Self> {
        let Some(names) = settings::read::<String>("CRULLER_DEVICES") else { return Self::iter().collect() };
        let parse = |name: &str| {
            let choices = Self::VARIANTS.join(", ");
            let report = format_args!("ignoring {name:?} in CRULLER_DEVICES: the choices are {choices}");
            name.trim().parse().inspect_err(|_| settings::report(report)).ok()
        };
        names.split(',').filter_map(parse).collect()
    }

    /// Looks for its hardware. Nothing is tested yet.
    pub fn find(self) -> Vec<Found> {
        match self {
            Self::Nvidia => cruller_runtime_nvidia::devices(),
            Self::Gen => cruller_runtime_intel::devices(),
            Self::Cpu => cruller_cpu_device::devices(),
        }
    }
}

/// The devices that programs may use.
pub fn offered() -> Vec<Arc<Processor>> {
    let found = Kind::chosen().into_iter().flat_map(Kind::find);
    let working = found.filter_map(|found| found.inspect_err(|reason| settings::log(format_args!("{reason}"))).ok());
    let passes = |processor: &Arc<Processor>| {
        self_test::verdict(processor).inspect_err(|reason| settings::report(format_args!("{reason}"))).is_ok()
    };
    working.map(Processor::new).filter(passes).collect()
}
