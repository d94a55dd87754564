//! Cruller's intermediate representation.
//!
//! A [`Function`] is typed SSA for one work-item, with no masks and no SIMD width. Its control flow is a tree of
//! [`If`] and [`Loop`] nodes without jumps, and a value leaves a node only as one of its results. So a back end always
//! knows where lanes part and meet again. The front end builds an arbitrary [`Graph`], which [`structurise`] turns
//! into that tree.

#![forbid(unsafe_code)]

mod builder;
pub mod eval;
mod fold;
mod function;
pub mod interpret;
mod op;
pub mod passes;
pub mod shapes;
mod structurise;
mod text;
mod tree;
mod types;
mod verify;

pub use builder::Builder;
pub use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
pub use function::*;
pub use op::*;
pub use structurise::{BasicBlock, Edge, Exit, Graph, Label, structurise};
pub use text::ParseError;
pub use tree::*;
pub use types::*;
pub use verify::{VerifyError, verify};

/// Is offered the name and the product of each stage of a compiler. One that it does not format costs nothing.
pub type Show<'a> = &'a mut dyn FnMut(&str, &dyn std::fmt::Display);
