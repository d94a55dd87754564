//! The OpenCL C builtin library, as small modules of LLVM bitcode.
//!
//! The library is written in OpenCL C (`library/`), over the primitives of `include/primitives.h`. To link it, [`find`]
//! the module of each function that a program leaves undefined, link what is needed, and repeat: modules call one
//! another. What stays undefined in the end is primitives and LLVM intrinsics.
//!
//! Most modules serve both pointer widths and are marked `spir64`, so give each the program's triple and data layout
//! before linking it. Their functions have external linkage and the `spir_func` convention, and none is recursive.
#![forbid(unsafe_code)]

use std::sync::LazyLock;

use fst::Map;

/// A few related builtin functions.
#[derive(Clone, Copy)]
pub struct Module {
    /// A name that no other module has.
    pub name: &'static str,
    /// The LLVM bitcode.
    pub bitcode: &'static [u8],
}

/// Every module, of either pointer width.
pub static MODULES: &[Module] = include!(concat!(env!("OUT_DIR"), "/modules.rs"));

/// A map from mangled names to places in [`MODULES`].
type Index = LazyLock<Map<&'static [u8]>>;

static INDEX_32: Index = LazyLock::new(|| open(include_bytes!(concat!(env!("OUT_DIR"), "/32.fst"))));
static INDEX_64: Index = LazyLock::new(|| open(include_bytes!(concat!(env!("OUT_DIR"), "/64.fst"))));

fn open(bytes: &'static [u8]) -> Map<&'static [u8]> {
    Map::new(bytes).expect("the build script writes a valid index")
}

/// The module that defines the function with this mangled name, on a target with pointers of 32 or 64 bits.
pub fn find(symbol: &str, pointer_bits: u32) -> Option<&'static Module> {
    let index = match pointer_bits {
        32 => &INDEX_32,
        64 => &INDEX_64,
        _ => return None,
    };
    index.get(symbol).map(|place| &MODULES[place as usize])
}

/// OpenCL C that declares the builtins which clang leaves out. It belongs after clang's own header.
///
/// Every name in it starts with `intel_sub_group_`, and few programs need it.
pub const DECLARATIONS: &str = include_str!("../include/undeclared.h");

/// Declares for OpenCL C 1.x the later builtins that Beignet offers there.
pub const LATER_DECLARATIONS: &str = include_str!("../include/later.h");
