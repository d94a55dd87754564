//! The driver on the simulator, through the `Device` trait. Its kernel is in assembly, so no compiler is involved.

mod faults;
mod launches;
mod memory;
mod rig;
