//! Triangular solves.

use ilufab::{Triangle, TriangularAnalysis, TriangularForm};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{self, Blocks, Vector, raise_for};

/// Solves for each of the vectors that `b` holds, one after another.
#[pyfunction]
pub fn solve_triangular<'py>(
    blocks: Blocks,
    form: (bool, bool, bool),
    alpha: f64,
    b: Vector,
    options: &Bound<'py, PyDict>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (py, (lower, unit_diagonal, transpose)) = (options.py(), form);
    let form = TriangularForm {
        triangle: if lower {
            Triangle::Lower
        } else {
            Triangle::Upper
        },
        unit_diagonal,
        transpose,
    };
    let settings = convert::settings(options)?;
    let (pattern, side) = (blocks.pattern()?, blocks.side);
    let (values, b) = (blocks.values.to_vec()?, b.to_vec()?);
    let mut x = vec![0.0; b.len()];
    py.detach(|| {
        let mut analysis = TriangularAnalysis::with_settings(&pattern, side, form, &settings)?;
        analysis.update(&values)?.solve(alpha, &b, &mut x)
    })
    .map_err(raise_for(side))?;
    Ok(PyArray1::from_vec(py, x))
}
