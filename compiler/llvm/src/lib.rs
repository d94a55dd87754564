//! LLVM 22, linked statically. Every other crate reaches LLVM through this one.
//!
//! Only X86 and NVPTX are linked: start the one that is needed with `Target::initialize_x86` or `initialize_nvptx`.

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
