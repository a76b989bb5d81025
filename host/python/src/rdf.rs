//! The RDF arrays of a matrix, under the names that `ilufab rdf dump` gives them.

use ilufab::matrix::BlockCsr;
use ilufab::opm::{ColorOrder, Limits, Part};
use ilufab::rdf::RdfFile;
use ilufab::{Options, Precond};
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{self, Blocks, raise};

#[pyfunction]
pub fn rdf_arrays<'py>(
    blocks: Blocks,
    layout: &str,
    options: &Bound<'py, PyDict>,
) -> PyResult<Bound<'py, PyDict>> {
    let (py, options) = (options.py(), convert::settings(options)?.options);
    let matrix = BlockCsr::new(blocks.pattern()?, blocks.side, blocks.values.to_vec()?);
    let matrix = matrix.map_err(raise)?;
    let file = py.detach(|| encode(&matrix, layout, &options))?;

    let arrays = PyDict::new(py);
    put(&arrays, "fromOrder", file.permutation().old_of_new())?;
    put(&arrays, "toOrder", file.permutation().new_of_old())?;
    if let Some((buffers, _)) = file.opm_buffers() {
        for part in Part::ALL {
            let stream = buffers.stream(part);
            put(
                &arrays,
                &format!("{part:?}.colorSizes"),
                &stream.color_sizes,
            )?;
            put(
                &arrays,
                &format!("{part:?}.PIndicesAddr"),
                &stream.p_indices_addr,
            )?;
            put(&arrays, &format!("{part:?}.nnzValues"), &stream.nnz_values)?;
            put(
                &arrays,
                &format!("{part:?}.colIndices"),
                &stream.col_indices,
            )?;
            put(&arrays, &format!("{part:?}.NROffsets"), &stream.nr_offsets)?;
        }
        put(&arrays, "blockDiag", &buffers.block_diag)?;
        put(&arrays, "resultSizes", &buffers.result_sizes)?;
    }
    if let Some((plan, values)) = py.detach(|| file.native_buffers()).map_err(raise)? {
        put(&arrays, "colorSizes", &plan.placement.color_sizes)?;
        for (index, rows) in plan.placement.lanes.iter().enumerate() {
            put(&arrays, &format!("rows.{index}"), rows)?;
        }
        for (part, sweep) in ["L", "U", "A"].into_iter().zip(plan.sweeps()) {
            for (index, lane) in sweep.lanes.iter().enumerate() {
                put(
                    &arrays,
                    &format!("{part}.PIndicesAddr.{index}"),
                    &lane.p_indices_addr,
                )?;
                put(
                    &arrays,
                    &format!("{part}.colIndices.{index}"),
                    &lane.col_indices,
                )?;
                put(
                    &arrays,
                    &format!("{part}.NROffsets.{index}"),
                    &lane.nr_offsets,
                )?;
            }
        }
        put(&arrays, "nnzValues", &values.nnz_values)?;
        put(&arrays, "blockDiag", &values.block_diag)?;
    }
    Ok(arrays)
}

fn encode(matrix: &BlockCsr, layout: &str, options: &Options) -> PyResult<RdfFile> {
    let refuse = |message: &str| Err(PyValueError::new_err(message.to_owned()));
    match layout {
        "native" => RdfFile::native(matrix, None, options).map_err(raise),
        "opm" if options.precond == Precond::Ilu0 => {
            let limits = Limits::default();
            let order = ColorOrder::new(matrix.pattern(), options.ordering, &limits);
            RdfFile::opm(matrix, order, limits).map_err(raise)
        }
        "opm" => refuse("OPM's layout holds only ilu0; use the native layout"),
        _ => refuse(&format!("layout: `{layout}` is not one of native, opm")),
    }
}

fn put<T: Element>(arrays: &Bound<PyDict>, name: &str, values: &[T]) -> PyResult<()> {
    arrays.set_item(name, PyArray1::from_slice(arrays.py(), values))
}
