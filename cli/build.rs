//! Makes the command start quickly, since the first build of every program waits for it.

fn main() {
    // As a position-independent executable, it would relocate some 150,000 of LLVM's pointers at each start.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // Debuggers look for these in `cruller run`, also once it is stripped.
    println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol=__jit_debug_*");
}
