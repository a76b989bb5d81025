//! Patterns, options and errors, between Python and Rust.

use std::sync::Arc;

use ilufab::matrix::Pattern;
use ilufab::{Error, ErrorKind, Settings, worded_for};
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

/// [`raise`], with a failed factorisation in the words that suit blocks of this size.
pub fn raise_for(block_size: usize) -> impl Fn(Error) -> PyErr {
    move |error| match error {
        Error::Factor(_) => NumericalError::new_err(worded_for(block_size, &error.to_string())),
        _ => raise(error),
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

/// The settings that keyword arguments name. `None` leaves an option's default.
pub fn settings(keywords: &Bound<PyDict>) -> PyResult<Settings> {
    let mut settings = Settings::default();
    for (key, value) in keywords {
        let key: String = key.extract()?;
        let is_known = Settings::keys().any(|known| known == key.replace('_', "-"));
        if is_known && value.is_none() {
            continue;
        }
        if key == "xclbin" {
            // A path need not be text.
            let refused =
                |error: PyErr| PyValueError::new_err(format!("{key}: {}", error.value(value.py())));
            settings.xclbin = Some(value.extract().map_err(refused)?);
            continue;
        }
        match settings.set(&key, &text(&value)) {
            Ok(_) => {}
            Err(error) if is_known => return Err(raise(error)),
            Err(error) => return Err(PyTypeError::new_err(error.to_string())),
        }
    }
    Ok(settings)
}

/// A value as the command would take it.
fn text(value: &Bound<PyAny>) -> String {
    (value.extract::<String>())
        .or_else(|_| value.extract::<u64>().map(|number| number.to_string()))
        .or_else(|_| value.extract::<f64>().map(|number| number.to_string()))
        .unwrap_or_else(|_| value.to_string())
}
