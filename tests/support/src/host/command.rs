//! The command and the libraries that Cargo has built for a test.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// The folder of this test program, in which Cargo also builds its dependencies.
pub fn built() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().into()
}

pub fn built_library(name: &str) -> PathBuf {
    built().join(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"))
}

/// The command, with these arguments, to run in `folder`.
pub fn ilufab(folder: &Path, line: &str) -> Command {
    // Cargo names it only to the tests of its own crate.
    let program = std::env::var_os("CARGO_BIN_EXE_ilufab").map_or_else(
        || built().with_file_name(format!("ilufab{EXE_SUFFIX}")),
        PathBuf::from,
    );
    assert!(program.exists(), "run `cargo test --workspace`");
    let mut command = Command::new(program);
    command.current_dir(folder).args(line.split(' '));
    command
}

/// A scratch folder in which the real command runs.
pub struct Folder(TempDir);

impl Folder {
    #[allow(clippy::new_without_default, reason = "it makes a folder")]
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// The JSON object of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Value {
        self.run(arguments, 0)
    }

    /// The message of a command that must be refused as bad input.
    #[track_caller]
    pub fn refusal(&self, arguments: &str) -> String {
        self.run(arguments, 2)["error"].as_str().unwrap().into()
    }

    #[track_caller]
    fn run(&self, arguments: &str, status: i32) -> Value {
        let output = ilufab(self.0.path(), arguments)
            .arg("--json")
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{arguments}: {said}");
        serde_json::from_slice(&output.stdout).unwrap()
    }
}
