//! An analysis that owns its values.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use ilufab::matrix::MatrixError;
use ilufab::{Analysis, Options, Step, TermError, Well, Wells};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{self, Blocks, Vector, raise, raise_for};

/// How often a solve looks for Ctrl-C. Each look may wait for another thread to yield the GIL.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

type Array<'py> = Bound<'py, PyArray1<f64>>;
/// The equations, then the cells, `B`, `C` and the inverse of `D`.
type WellArrays<'py> = (
    usize,
    PyReadonlyArray1<'py, u32>,
    Vector<'py>,
    Vector<'py>,
    Vector<'py>,
);

#[pyclass(module = "ilufab._native")]
pub struct Solver {
    /// Never locked: it only makes the class `Sync`, and PyO3 admits one call at a time.
    analysis: Mutex<Analysis>,
    block_size: usize,
    options: Options,
    values: Vec<f64>,
}

impl Solver {
    fn parts(&mut self) -> (&mut Analysis, &[f64]) {
        let analysis = self
            .analysis
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        (analysis, &self.values)
    }

    fn wells(block_size: usize, given: &[WellArrays]) -> PyResult<Wells> {
        let equations = given.first().map_or(1, |well| well.0);
        let mut wells = Wells::new(block_size, equations).map_err(raise)?;
        for (_, cells, b, c, d_inverse) in given {
            let well = Well {
                cells: cells.as_slice()?,
                b: b.as_slice()?,
                c: c.as_slice()?,
                d_inverse: d_inverse.as_slice()?,
            };
            wells.push(well).map_err(raise)?;
        }
        Ok(wells)
    }
}

#[pymethods]
impl Solver {
    #[new]
    fn new(
        py: Python,
        blocks: Blocks,
        precond: Option<Blocks>,
        options: &Bound<PyDict>,
    ) -> PyResult<Self> {
        let (pattern, block_size) = (blocks.pattern()?, blocks.side);
        let mut settings = convert::settings(options)?;
        settings.precond_pattern = precond.as_ref().map(Blocks::pattern).transpose()?;
        let analysis = py.detach(|| Analysis::with_settings(&pattern, block_size, &settings));
        Ok(Self {
            analysis: Mutex::new(analysis.map_err(raise)?),
            block_size,
            options: settings.options,
            values: Vec::new(),
        })
    }

    fn factorise(&mut self, py: Python, values: Vector, precond: Option<Vector>) -> PyResult<()> {
        let mut other = Vec::new();
        if let Some(precond) = &precond {
            copy(precond, &mut other)?;
        }
        copy(&values, &mut self.values)?;
        let (other, (analysis, values)) = (precond.map(|_| other), self.parts());
        py.detach(|| match &other {
            Some(precond) => analysis.factorise_with(values, precond).map(drop),
            None => analysis.factorise(values).map(drop),
        })
        .map_err(raise_for(self.block_size))
    }

    fn set_pressure(&mut self, weights: Option<Vector>, wells: Vec<WellArrays>) -> PyResult<()> {
        let (weights, wells) = (
            weights.map(|it| it.to_vec()).transpose()?,
            Self::wells(1, &wells)?,
        );
        let (analysis, _) = self.parts();
        (analysis.set_pressure_weights(weights.as_deref()))
            .and_then(|()| analysis.set_pressure_wells(&wells))
            .map_err(raise)
    }

    fn rebuild_hierarchy(&mut self) -> PyResult<()> {
        self.parts().0.rebuild_hierarchy().map_err(raise)
    }

    /// A message, if the matrix speaks against the pressure's index.
    fn pressure_warning(&mut self) -> Option<String> {
        self.parts().0.pressure()?.warning()
    }

    fn update_operator(&mut self, py: Python, values: Vector) -> PyResult<()> {
        copy(&values, &mut self.values)?;
        let (analysis, values) = self.parts();
        py.detach(|| analysis.update_operator(values).map(drop))
            .map_err(raise)
    }

    fn apply<'py>(&mut self, py: Python<'py>, r: Vector) -> PyResult<Array<'py>> {
        let (r, (analysis, _)) = (r.to_vec()?, self.parts());
        let mut z = vec![0.0; r.len()];
        py.detach(|| analysis.apply(&r, &mut z))
            .map_err(raise_for(self.block_size))?;
        Ok(PyArray1::from_vec(py, z))
    }

    /// Returns `x`, and the report as JSON.
    fn solve<'py>(
        &mut self,
        py: Python<'py>,
        vectors: [Vector; 2],
        goal: (Option<f64>, Option<usize>),
        wells: Vec<WellArrays>,
        term: Option<Py<PyAny>>,
        callback: Option<Py<PyAny>>,
    ) -> PyResult<(Array<'py>, String)> {
        let (b, mut x, wells) = (
            vectors[0].to_vec()?,
            vectors[1].to_vec()?,
            Self::wells(self.block_size, &wells)?,
        );
        let tol = goal.0.unwrap_or(self.options.tol);
        let max_iter = goal.1.unwrap_or(self.options.max_iter);
        let (analysis, values) = self.parts();
        let mut watcher = Watcher {
            callback,
            looked: Instant::now(),
            raised: None,
        };
        let report = py.detach(|| {
            analysis.set_goal(tol, max_iter)?;
            let mut solver = analysis.resume_unchanged(values)?;
            let mut solver = solver.with_wells(&wells);
            let progress = |step| watcher.see(step);
            match &term {
                None => solver.solve_with(&b, &mut x, progress),
                Some(term) => solver
                    .with_term(&mut |x, y| call_term(term, x, y))
                    .solve_with(&b, &mut x, progress),
            }
        });
        if let Some(exception) = watcher.raised {
            return Err(exception);
        }
        let report = serde_json::json!(report.map_err(raise)?).to_string();
        Ok((PyArray1::from_vec(py, x), report))
    }
}

/// Other threads may change an array while a call runs, so a matrix's values are copied.
fn copy(from: &Vector, to: &mut Vec<f64>) -> PyResult<()> {
    let from = from.as_slice()?;
    let bytes = size_of_val(from);
    to.clear();
    (to.try_reserve_exact(from.len())).map_err(|_| raise(MatrixError::OutOfMemory { bytes }))?;
    to.extend(from);
    Ok(())
}

fn call_term(term: &Py<PyAny>, x: &[f64], y: &mut [f64]) -> Result<(), TermError> {
    Ok(Python::attach(|py| {
        let image = term.bind(py).call1((PyArray1::from_slice(py, x),))?;
        let image = image.extract::<Vector>()?.to_vec()?;
        if image.len() != y.len() {
            let message = format!(
                "the term gave {} entries where {} are needed",
                image.len(),
                y.len()
            );
            return Err(PyValueError::new_err(message));
        }
        y.copy_from_slice(&image);
        Ok(())
    })?)
}

/// Tells the callback of a solve's progress, and stops the solve on an exception or Ctrl-C.
struct Watcher {
    callback: Option<Py<PyAny>>,
    looked: Instant,
    raised: Option<PyErr>,
}

impl Watcher {
    fn see(&mut self, step: Step) -> ControlFlow<()> {
        if self.callback.is_none() && self.looked.elapsed() < SIGNAL_INTERVAL {
            return ControlFlow::Continue(());
        }
        let stop = Python::attach(|py| {
            py.check_signals()?;
            let Some(callback) = &self.callback else {
                return Ok(false);
            };
            callback
                .bind(py)
                .call1((step.iterations, step.reduction))?
                .is_truthy()
        });
        self.looked = Instant::now();
        match stop {
            Ok(false) => return ControlFlow::Continue(()),
            Ok(true) => {}
            Err(exception) => drop(self.raised.get_or_insert(exception)),
        }
        ControlFlow::Break(())
    }
}
