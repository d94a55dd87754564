//! LLVM 22, linked statically. Every other crate reaches LLVM through this one.
//!
//! Only the X86 target is linked: start it with `Target::initialize_x86`.

pub use {inkwell, llvm_sys};

#[cfg(test)]
mod tests {
    use inkwell::targets::{InitializationConfig, Target};

    #[test]
    fn links_version_22_with_x86() {
        assert_eq!(inkwell::support::get_llvm_version().0, 22);
        Target::initialize_x86(&InitializationConfig::default());
        assert!(Target::from_name("x86-64").is_some());
    }
}
