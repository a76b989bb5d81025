//! Patterns, options and errors, between Python and Rust.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use ilufab::matrix::Pattern;
use ilufab::{Config, Error, ErrorKind, Options};
use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::create_exception;
use pyo3::exceptions::{PyArithmeticError, PyOSError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

create_exception!(
    ilufab,
    NumericalError,
    PyArithmeticError,
    "The input is well formed, but the arithmetic fails on it."
);
create_exception!(
    ilufab,
    DeviceError,
    PyRuntimeError,
    "The device is missing or has failed."
);

pub type Vector<'py> = PyReadonlyArray1<'py, f64>;

/// The exception for an error. That of a callback comes back as it was raised.
pub fn raise(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let (kind, message) = (error.kind(), error.to_string());
    match (error, kind) {
        (Error::Term(cause), _) => cause
            .downcast()
            .map_or(PyValueError::new_err(message), |it| *it),
        (Error::Io { .. }, _) => PyOSError::new_err(message),
        (_, ErrorKind::Numerical) => NumericalError::new_err(message),
        (_, ErrorKind::Input) => PyValueError::new_err(message),
        (_, ErrorKind::Device) => DeviceError::new_err(message),
    }
}

/// The package's `Blocks`.
#[derive(FromPyObject)]
pub struct Blocks<'py> {
    pub side: usize,
    row_starts: PyReadonlyArray1<'py, u32>,
    columns: PyReadonlyArray1<'py, u32>,
    pub values: Vector<'py>,
}

impl Blocks<'_> {
    pub fn pattern(&self) -> PyResult<Arc<Pattern>> {
        let pattern = Pattern::new(self.row_starts.to_vec()?, self.columns.to_vec()?);
        Ok(Arc::new(pattern.map_err(raise)?))
    }
}

/// The options that keyword arguments name, and the path of the bitstream.
pub fn options(keywords: &Bound<PyDict>) -> PyResult<(Options, Option<PathBuf>)> {
    let (mut options, mut xclbin) = (Options::default(), None);
    for (name, value) in keywords {
        let name: String = name.extract()?;
        let mut set = || {
            match name.as_str() {
                "backend" => options.backend = choice(&value)?,
                "config" => options.config = config(&value)?,
                "xclbin" => xclbin = value.extract()?,
                "device" => options.device = value.extract()?,
                "precond" => options.precond = choice(&value)?,
                "ordering" => options.ordering = choice(&value)?,
                "factors" => options.factors = choice(&value)?,
                "relaxation" => options.relaxation = value.extract()?,
                "tol" => options.tol = value.extract()?,
                "max_iter" => options.max_iter = value.extract()?,
                "threads" => options.threads = value.extract()?,
                _ => return Ok(false),
            }
            PyResult::Ok(true)
        };
        let refused =
            |error: PyErr| PyValueError::new_err(format!("{name}: {}", error.value(value.py())));
        if !set().map_err(refused)? {
            return Err(PyTypeError::new_err(format!("there is no option `{name}`")));
        }
    }
    Ok((options, xclbin))
}

fn choice<T: FromStr<Err = Error>>(name: &Bound<PyAny>) -> PyResult<T> {
    name.extract::<String>()?.parse().map_err(raise)
}

fn config(name: &Bound<PyAny>) -> PyResult<Config> {
    let known = Config::ALL.map(|config| config.name).join(", ");
    Config::named(&name.extract::<String>()?)
        .ok_or_else(|| PyValueError::new_err(format!("`{name}` is not one of {known}")))
}
