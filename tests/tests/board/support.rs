use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;

use ilufab::{BackendKind, Config, Options};

/// The folder of this test program, in which Cargo also builds its dependencies.
fn built() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().into()
}

pub fn driver() -> PathBuf {
    built().join(format!("{DLL_PREFIX}ilufab_icd{DLL_SUFFIX}"))
}

/// The command, with these arguments, to run in `folder`.
pub fn ilufab(folder: &Path, line: &str) -> Command {
    let program = built().with_file_name(format!("ilufab{EXE_SUFFIX}"));
    assert!(program.exists(), "run `cargo test --workspace`");
    let mut command = Command::new(program);
    command.current_dir(folder).args(line.split(' '));
    command
}

pub fn shared(name: &str) -> PathBuf {
    let matrices = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/matrices");
    matrices.join(format!("{name}.mtx.gz"))
}

pub fn options(backend: BackendKind, config: Config, tol: f64) -> Options {
    let mut options = Options::new(backend);
    (options.config, options.tol) = (config, tol);
    options
}

pub fn bits(values: &[f64]) -> Vec<u64> {
    values.iter().map(|value| value.to_bits()).collect()
}
