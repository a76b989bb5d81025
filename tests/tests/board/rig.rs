//! The simulated device's driver, and what its results are compared by.

use std::path::PathBuf;

use ilufab::{BackendKind, Config, Options};
use ilufab_support::built_library;

pub fn driver() -> PathBuf {
    built_library("ilufab_icd")
}

pub fn options(backend: BackendKind, config: Config, tol: f64) -> Options {
    let mut options = Options::new(backend);
    (options.config, options.tol) = (config, tol);
    options
}

pub fn bits(values: &[f64]) -> Vec<u64> {
    values.iter().map(|value| value.to_bits()).collect()
}
