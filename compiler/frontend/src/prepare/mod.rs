//! What is done to a kernel while it is still LLVM's. [`crate::lower`] gives the order.

pub mod division;
pub mod facts;
pub mod float;
pub mod indices;
pub mod library;
pub mod passes;
pub mod pins;
pub mod undefined;
pub mod unspecified;

use crate::llvm::{Module, Site, Type, Value};
use crate::spir;

/// What a function may touch, as the `memory` attribute encodes it: two bits for each kind of location, of which the
/// second is memory that the program cannot address.
#[derive(Clone, Copy)]
enum Touches {
    Nothing = 0,
    ReadsHiddenState = 0b01 << 2,
    ChangesHiddenState = 0b11 << 2,
}

fn describe(function: Value, touches: Touches) {
    function.add_attribute(Site::Function, "memory", touches as u64);
    function.add_attribute(Site::Function, "nounwind", 0);
    function.add_attribute(Site::Function, "willreturn", 0);
    if matches!(touches, Touches::Nothing) {
        function.add_attribute(Site::Function, "speculatable", 0);
    }
}

/// Declares a primitive that LLVM may move and merge, but cannot fold.
fn declare_pure(module: &Module, name: &str, result: Type, parameters: &[Type]) -> Value {
    let function = module.declare(&format!("{}{name}", spir::PRIMITIVE), result.function(parameters));
    describe(function, Touches::Nothing);
    function
}

/// The calls of the primitive of this name.
fn calls_of(module: &Module, name: &str) -> Vec<Value> {
    module.calls_of(&format!("{}{name}", spir::PRIMITIVE))
}
