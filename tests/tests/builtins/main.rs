//! The values of the builtin functions, through the driver.

mod conversion;
mod group;
mod image;
mod integer;
mod kernel;
mod math;
mod scalar;
mod vector;
