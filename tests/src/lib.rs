//! A harness for tests that use the driver as an application does, through the system's ICD loader.
//!
//! The loader and the driver read their settings once, so [`Setup::run`] runs a test's body in a process of its own:
//!
//! ```text
//! #[test]
//! fn squares() {
//!     Setup::cpu().run(|cl| {
//!         let kernel = cl.kernel("kernel void k(global int *p) { p[get_global_id(0)] *= p[get_global_id(0)]; }");
//!         let numbers = cl.buffer(&[1, 2, 3]);
//!         cl.launch(&kernel, &[&numbers], &[3], &[]);
//!         assert_eq!(cl.read(&numbers), [1, 4, 9]);
//!     });
//! }
//! ```

mod session;
mod setup;

pub use opencl3;
pub use session::*;
pub use setup::*;
