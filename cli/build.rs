//! Makes the command start quickly, since the first build of every program waits for it.

fn main() {
    // As a position-independent executable, it would relocate some 150,000 of LLVM's pointers at each start.
    println!("cargo::rustc-link-arg-bins=-no-pie");
}
