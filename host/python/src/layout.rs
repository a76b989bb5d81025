//! The layout that a matrix's pattern suggests.

use ilufab::layout::{self, Known, Unknowns};
use ilufab::matrix::Coo;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::convert::{Vector, raise};

/// The block size, whether the unknowns are by equation, and the extra rows.
#[pyfunction]
pub fn recognise(
    size: usize,
    places: [PyReadonlyArray1<u32>; 2],
    values: Vector,
    block_size: Option<usize>,
) -> PyResult<Option<(usize, bool, usize)>> {
    let places = places[0].as_slice()?.iter().zip(places[1].as_slice()?);
    let entries = (places.zip(values.as_slice()?)).map(|((&row, &column), &it)| (row, column, it));
    let coo = Coo::new(size, size, entries.collect()).map_err(raise)?;
    let known = Known {
        block_size,
        ..Known::default()
    };
    Ok(layout::recognise(&coo, known).map(|it| {
        let by_equation = it.unknowns() == Unknowns::ByEquation;
        (it.block_size(), by_equation, it.extra_rows())
    }))
}
