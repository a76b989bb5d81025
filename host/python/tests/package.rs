//! Runs the Python tests on the module that Cargo has built, which saves building a wheel.

use std::fs;
use std::path::Path;
use std::process::Command;

use ilufab_support::{built_library, shared};

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

#[test]
#[ignore = "needs Python with SciPy and pytest, and the matrices in ../shared"]
fn the_python_tests_pass() {
    assert_pass(&Path::new(CRATE).join("tests"));
}

#[test]
#[cfg(unix)]
#[ignore = "needs git, Python with SciPy and pytest, and the matrices in ../shared"]
fn the_releases_python_tests_pass() {
    let folder = tempfile::tempdir().unwrap();
    let release = folder.path().join("release");
    fs::create_dir(&release).unwrap();
    // They look for the matrices beside their checkout.
    std::os::unix::fs::symlink(shared(""), folder.path().join("shared")).unwrap();
    let unpacked = Command::new(Path::new(CRATE).join("../../tests/unpack-release"))
        .arg(&release)
        .arg("host/python/tests")
        .status();
    assert!(unpacked.unwrap().success());
    assert_pass(&release.join("host/python/tests"));
}

fn assert_pass(tests: &Path) {
    let (source, site) = (Path::new(CRATE), tempfile::tempdir().unwrap());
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
        .arg(tests)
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
