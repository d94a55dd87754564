//! `libcruller.so`: OpenCL's C interface, as an installable client driver.
//!
//! [`api`] has one Rust function for each entry point. It checks the rules of the specification and calls
//! [`cruller_runtime`]. [`dispatch`] makes the C functions from them, and [`c`] converts the arguments and results.

mod api;
mod c;
mod debugger;
mod dispatch;
mod platform;
