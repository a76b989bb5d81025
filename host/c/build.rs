//! Names the shared library as `install` does.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // The interface only grows, so programs that were linked to this name run with every release.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libilufab.so.0.1");
    }
}
