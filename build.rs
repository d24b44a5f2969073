//! Links the system's OpenBLAS. The crate `openblas-src` would do so too, after compiling an HTTPS client of its own.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if pkg_config::probe_library("openblas").is_err() {
        // The linker may still find it.
        println!("cargo::rustc-link-lib=openblas");
    }
}
