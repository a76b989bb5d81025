//! The real systems.

use std::path::PathBuf;

use ilufab::matrix::BlockCsr;
use ilufab::mtx;

use crate::shared;

pub fn file(name: &str) -> PathBuf {
    shared(&format!("matrices/{name}.mtx.gz"))
}

pub fn matrix(name: &str) -> BlockCsr {
    mtx::read(file(name)).unwrap().to_blocks(None).unwrap()
}

/// The vector of that kind, `rhs` or `ilu0`, that goes with the matrix `a`.
pub fn vector(name: &str, kind: &str, a: &BlockCsr) -> Vec<f64> {
    mtx::read_vector(file(&format!("{name}.{kind}")), a.scalar_rows()).unwrap()
}

/// A matrix and its right-hand side.
pub fn system(name: &str) -> (BlockCsr, Vec<f64>) {
    let a = matrix(name);
    let b = vector(name, "rhs", &a);
    (a, b)
}
