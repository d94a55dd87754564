//! The driver on the simulator, through the `Device` trait and with a kernel in assembly, so that no compiler is involved.

mod faults;
mod launches;
mod memory;
mod rig;
