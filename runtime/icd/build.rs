//! Keeps the library loaded after `dlclose`: its threads and its `fork` handlers outlive the application's last call.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // Another compiler in the process may have its own list for debuggers, under the same name.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic");
}
