//! Links the parts of LLVM that the compiler uses.
//!
//! `llvm-sys` would link every target and copy each archive into its own library, which costs a gigabyte a profile.

use std::env;
use std::process::Command;

const COMPONENTS: &[&str] = &[
    "x86codegen",
    "x86asmparser",
    "x86disassembler",
    "nvptxcodegen",
    "passes",
    "linker",
    "irreader",
    "bitwriter",
    "executionengine",
];

/// What clang's own archives need besides.
const CLANG_COMPONENTS: &[&str] =
    &["coverage", "frontenddriver", "frontendhlsl", "frontendopenmp", "lto", "option", "plugins", "windowsdriver"];

fn llvm_config(arguments: &[&str]) -> String {
    let program = env::var("LLVM_CONFIG").unwrap_or_else(|_| "llvm-config-22".into());
    let output = Command::new(&program)
        .arg("--link-static")
        .args(arguments)
        .output()
        .unwrap_or_else(|error| panic!("cannot run {program}: {error}. Install LLVM 22, or set LLVM_CONFIG"));
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().into()
}

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    println!("cargo::metadata=prefix={}", llvm_config(&["--prefix"]));
    println!("cargo::rustc-link-search=native={}", llvm_config(&["--libdir"]));
    for library in llvm_config(&[&["--libs"], COMPONENTS, CLANG_COMPONENTS].concat()).split_whitespace() {
        println!("cargo::rustc-link-lib=static:-bundle={}", library.trim_start_matches("-l"));
    }
    // Loading these as shared libraries would add to every start, and to what users must install.
    for library in ["z", "zstd", "stdc++"] {
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
}
