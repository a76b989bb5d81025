//! The real binary under `ulimit -v`.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

fn run(folder: &Path, kilobytes: usize, arguments: &str) -> Output {
    let script = format!("ulimit -c 0; ulimit -v {kilobytes}; exec \"$0\" {arguments} --json");
    Command::new("sh")
        .args(["-c", &script, env!("CARGO_BIN_EXE_ilufab")])
        .current_dir(folder)
        .output()
        .unwrap()
}

/// The lowest limit at which the system loads the program, and the program gets as far as `main`.
fn lowest_limit(folder: &Path) -> usize {
    let (mut fails, mut starts) = (0, 1 << 20);
    while starts - fails > 4 {
        let middle = (fails + starts) / 2;
        match run(folder, middle, "completions bash").status.code() {
            Some(0 | 3) => starts = middle,
            _ => fails = middle,
        }
    }
    // The place of the stack is random, and so is its size by a few pages.
    starts + 64
}

/// Raises the limit until the command succeeds, and gives the message of each failure.
fn sweep(folder: &Path, arguments: &str) -> Vec<String> {
    let files = || fs::read_dir(folder).unwrap().count();
    fs::write(folder.join("out"), "old").unwrap();
    let (before, mut messages) = (files(), Vec::new());
    for kilobytes in (lowest_limit(folder)..1 << 20).step_by(400) {
        let output = run(folder, kilobytes, arguments);
        let said = String::from_utf8_lossy(&output.stderr);
        let case = format!("{arguments}, in {kilobytes} KiB: {}: {said}", output.status);
        let json: Value = serde_json::from_slice(&output.stdout).expect(&case);
        assert_eq!(files(), before, "{case}");
        if output.status.success() {
            assert!(messages.len() > 10, "{case}");
            return messages;
        }
        assert_eq!(output.status.code(), Some(3), "{case}");
        assert_eq!(json["status"], "device_error", "{case}");
        assert_eq!(
            json["converged"] == false,
            arguments.starts_with("solve"),
            "{case}"
        );
        assert_eq!(fs::read(folder.join("out")).unwrap(), b"old", "{case}");

        let message = json["error"].as_str().unwrap();
        let has_size =
            message.contains(|it: char| it.is_ascii_digit()) && message.contains("bytes");
        assert!(has_size, "{case}");
        assert!(
            said.contains(message) && !said.contains("panicked"),
            "{case}"
        );
        messages.push(said.into());
    }
    panic!("{arguments} never succeeds");
}

fn with_matrix() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let made = run(
        folder.path(),
        1 << 20,
        "generate reservoir --grid 14 -o A.mtx",
    );
    assert!(made.status.success());
    folder
}

#[test]
fn generate_names_the_size_at_every_limit() {
    let folder = tempfile::tempdir().unwrap();
    let messages = sweep(folder.path(), "generate reservoir --grid 24 -o out");
    let last = messages.last().unwrap();
    assert!(last.contains("out of memory: cannot allocate "), "{last}");
}

#[test]
fn solve_names_the_size_at_every_limit() {
    let folder = with_matrix();
    for backend in ["reference", "cpu --threads 1", "cpu --threads 3"] {
        sweep(
            folder.path(),
            &format!("solve A.mtx -o out --backend {backend}"),
        );
    }
}

#[test]
fn bench_names_the_size_at_every_limit() {
    let folder = tempfile::tempdir().unwrap();
    sweep(
        folder.path(),
        "bench --grid 14 --backend cpu --threads 2 --seconds 0",
    );
}

/// The archive grows in memory, with no way to fail, while its temporary file exists.
#[test]
fn an_abort_becomes_an_error_and_leaves_no_file() {
    let messages = sweep(with_matrix().path(), "convert A.mtx --to coo -o out");
    assert!(
        messages
            .iter()
            .any(|said| said.contains("memory allocation of"))
    );
}

#[test]
fn rdf_files_name_the_size_at_every_limit() {
    let folder = with_matrix();
    sweep(folder.path(), "rdf encode A.mtx -o out");
    fs::rename(folder.path().join("out"), folder.path().join("A.rdf")).unwrap();
    sweep(folder.path(), "rdf dump A.rdf");
}
