//! Names the shared library as `install` does.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // Any minor release may change the structs.
        let version = concat!(
            env!("CARGO_PKG_VERSION_MAJOR"),
            ".",
            env!("CARGO_PKG_VERSION_MINOR")
        );
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libilufab.so.{version}");
    }
}
