//! Runs the Python tests on the module that Cargo has built, which saves building a wheel.

use std::fs;
use std::path::Path;
use std::process::Command;

use ilufab_support::{built_library, shared};

#[test]
#[ignore = "needs Python with SciPy and pytest, and the matrices in ../shared"]
fn the_python_tests_pass() {
    let (source, site) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        tempfile::tempdir().unwrap(),
    );
    let package = site.path().join("ilufab");
    fs::create_dir(&package).unwrap();
    for entry in fs::read_dir(source.join("ilufab")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "py") {
            fs::copy(&path, package.join(path.file_name().unwrap())).unwrap();
        }
    }
    fs::copy(
        built_library("ilufab_python"),
        package.join("_native.abi3.so"),
    )
    .unwrap();

    let status = Command::new("python3")
        .args([
            "-m",
            "pytest",
            "-q",
            "-p",
            "no:cacheprovider",
            "--doctest-modules",
            "ilufab",
        ])
        .arg(source.join("tests"))
        .args(if cfg!(feature = "sim") {
            &[][..]
        } else {
            &["-k", "not sim"]
        })
        .env("ILUFAB_MATRICES", shared("matrices"))
        .current_dir(&site)
        .status();
    assert!(status.unwrap().success());
}
