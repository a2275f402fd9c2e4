//! Once a library of this name is loaded, `dlopen("libcuda.so")` gives that one.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libcuda.so");
}
