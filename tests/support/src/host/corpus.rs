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

/// Each system that dune-istl solves, with what is known of it.
pub fn solvable() -> Vec<(String, serde_json::Value)> {
    let results: serde_json::Value =
        serde_json::from_slice(&std::fs::read(crate::shared("matrices/reference.json")).unwrap())
            .unwrap();
    let systems = results["systems"].as_object().unwrap().clone().into_iter();
    let solvable = systems.filter(|(_, facts)| facts["dune"]["1e-6"]["converged"] == true);
    let solvable: Vec<_> = solvable.collect();
    assert_eq!(solvable.len(), 13);
    solvable
}
