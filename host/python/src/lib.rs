//! The module `ilufab._native`. The package around it turns SciPy's matrices into plain arrays.
//!
//! Arrays are copied on the way in, so no other thread can change them while the GIL is released.
#![cfg(feature = "python")]

mod convert;
mod layout;
mod rdf;
mod solver;
mod triangular;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::convert::{DeviceError, NumericalError};
    #[pymodule_export]
    use super::layout::recognise;
    #[pymodule_export]
    use super::rdf::rdf_arrays;
    #[pymodule_export]
    use super::solver::Solver;
    #[pymodule_export]
    use super::triangular::solve_triangular;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
