//! Tests of the front end. What it makes is judged by running it on the IR's interpreter.

mod builds;
mod launch;
mod semantics;
mod spirv;
mod variants;
mod widths;
