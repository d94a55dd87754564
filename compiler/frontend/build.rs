//! Compiles the C++ in `shim/`, which reaches the parts of clang and LLVM that have no C API, and links clang.

use std::env;
use std::path::PathBuf;

const CLANG_LIBRARIES: &[&str] = &[
    "CodeGen",
    "Frontend",
    "Driver",
    "Options",
    "Serialization",
    "Parse",
    "Sema",
    "APINotes",
    "AnalysisLifetimeSafety",
    "Analysis",
    "Edit",
    "ASTMatchers",
    "AST",
    "Lex",
    "Basic",
    "Support",
];

fn main() {
    let prefix = PathBuf::from(env::var_os("DEP_CRULLER_LLVM_PREFIX").expect("cruller-llvm tells where LLVM is"));
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rustc-env=CLANG_HEADERS={}", prefix.join("lib/clang/22/include").display());
    cc::Build::new()
        .cpp(true)
        .cpp_link_stdlib(None)
        .compiler(prefix.join("bin/clang++"))
        .std("c++17")
        .opt_level(1)
        .define("NDEBUG", None)
        .flags(["-fno-exceptions", "-fno-rtti", "-isystem"])
        .flag(prefix.join("include"))
        .files(["shim/clang.cpp", "shim/passes.cpp"])
        .compile("shim");
    for library in CLANG_LIBRARIES {
        println!("cargo::rustc-link-lib=static:-bundle=clang{library}");
    }
}
