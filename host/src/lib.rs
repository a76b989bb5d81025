//! Solves block-sparse systems `A x = b` by BiCGStab or GMRES with block ILU0: on an FPGA pipeline,
//! on its cycle-level simulation, on a GPU or on the CPU.
//!
//! There are three steps, and each is the only way to the next:
//!
//! | Once for each | Call | Gives |
//! |---|---|---|
//! | [`Pattern`](matrix::Pattern) | [`Analysis::new`], with [`Options`] that name the back end | an [`Analysis`] |
//! | set of values | [`Analysis::factorise`] | a [`Solver`] |
//! | right-hand side | [`Solver::solve`], or [`Solver::apply`] for the preconditioner alone | a [`Report`] |
//!
//! ```
//! use ilufab::{Analysis, BackendKind, Options, generate::Reservoir};
//!
//! let (a, b) = Reservoir::new([8, 8, 4]).system()?;
//! let mut options = Options::new(BackendKind::Cpu);
//! options.tol = 1e-8;
//!
//! let mut analysis = Analysis::new(a.pattern(), a.block_size(), &options)?;
//! let mut x = vec![0.0; b.len()];
//! let report = analysis.factorise(a.values())?.solve(&b, &mut x)?;
//! assert!(report.converged && report.true_reduction <= 1e-8);
//! # Ok::<(), ilufab::Error>(())
//! ```
//!
//! Bad input, a singular pivot and a failed device are an [`Error`]. A solve that does not converge
//! is not: its report says so. Whatever the back end, the host recomputes the residual from `x`.
//!
//! # A Newton loop
//!
//! The pattern is analysed once, and each step passes new values as a plain slice. This loop solves
//! `2 u[i] - u[i-1] - u[i+1] + u[i]^3 = 1`.
//!
//! ```
//! use std::sync::Arc;
//!
//! use ilufab::matrix::{Pattern, norm};
//! use ilufab::{Analysis, BackendKind, Options};
//!
//! let links = (1..50).flat_map(|i| [(i, i - 1), (i - 1, i)]);
//! let pattern = Arc::new(Pattern::from_entries(50, links.chain((0..50).map(|i| (i, i))))?);
//! let mut analysis = Analysis::new(&pattern, 1, &Options::new(BackendKind::Cpu))?;
//!
//! let mut u = vec![1.0_f64; 50];
//! let mut jacobian = vec![0.0; pattern.blocks()];
//! for step in 1.. {
//!     let mut residual = vec![-1.0; 50];
//!     for ((row, column), slope) in pattern.entries().zip(&mut jacobian) {
//!         let u = u[column as usize];
//!         let (term, derivative) = match row == column {
//!             true => (2.0 * u + u.powi(3), 2.0 + 3.0 * u * u),
//!             false => (-u, -1.0),
//!         };
//!         residual[row as usize] += term;
//!         *slope = derivative;
//!     }
//!     if norm(&residual) < 1e-12 {
//!         break;
//!     }
//!     let mut change = vec![0.0; 50];
//!     let report = analysis.factorise(&jacobian)?.solve(&residual, &mut change)?;
//!     assert!(report.converged && step < 10);
//!     u.iter_mut().zip(change).for_each(|(u, change)| *u -= change);
//! }
//! # Ok::<(), ilufab::Error>(())
//! ```
//!
//! # More
//!
//! - [`Settings`] takes options by name.
//! - [`Analysis::factorise_with`] and [`Analysis::update_operator`] precondition with another matrix.
//! - [`Solver::with_wells`] and [`Solver::with_term`] add to the operator.
//! - [`Precond::Cpr`] puts multigrid on the pressure before ILU0, with [`Analysis::set_pressure_weights`]
//!   for weights of the caller's own.
//! - [`Solver::solve_with`] shows the progress, and can cancel.
//! - [`BufferSolver`] takes values and vectors that are already on a GPU.
//! - [`distributed`] shares a system among several processes.
//! - [`TriangularAnalysis`] solves triangular systems.
//! - [`mtx`] reads and writes MatrixMarket files, OPM Flow's dumps among them.
//!
//! Without the default feature `sim`, no hardware is built, and that back end is an error.

mod device;
mod error;
mod io;
mod limits;
mod method;
mod options;
pub mod rdf;
mod solver;
mod sparse;

pub use device::backend::Triangle;
pub use device::cycles::Cycles;
pub use device::opencl;
pub use error::{
    Error, ErrorKind, FactorError, HandleError, PressureError, Result, TermError, WellError,
};
pub use ilufab_rdf::Config;
pub use method::pressure::PressureReport;
pub use options::{BackendKind, Factorise, Method, Options, Ordering, Precision, Precond, Sweeps};
pub use rdf::opm;
pub use solver::distributed;
pub use solver::{
    Analysis, BufferSolver, Report, Seconds, Settings, Solver, Status, Step, TriangularAnalysis,
    TriangularForm, TriangularSolver,
};
pub use sparse::wells::{Well, Wells};
pub use sparse::{generate, matrix};

pub mod formats {
    //! Storage formats for sparse matrices of any shape, in `f32` or `f64`.
    //!
    //! Each format is made from a [`Coo`] and is a [`Sparse`], which gives it a product and the way
    //! back. [`npz`] reads and writes them as SciPy does, and [`Info`] helps to choose among them.
    //!
    //! ```
    //! use ilufab::formats::{Csr, EllWidth, Hyb, IndexBase, Sparse};
    //!
    //! let csr = Csr::from_arrays((2, 3), IndexBase::One, &[1, 3, 4], &[1, 3, 2], &[1.0, 2.0, 3.0])?;
    //! let hyb = Hyb::from_coo(&csr.to_coo(), EllWidth::User(1))?;
    //! assert_eq!(hyb.times(&[1.0, 1.0, 1.0])?, [3.0, 3.0]);
    //! assert_eq!(Csr::from_coo(&hyb.to_coo()), csr);
    //! # Ok::<(), ilufab::Error>(())
    //! ```

    pub use crate::io::npz;
    pub use crate::sparse::formats::*;
}

pub mod mtx {
    //! MatrixMarket files, plain or gzipped. The readers also take
    //! [SciPy's `.npz`](crate::formats::npz), MATLAB's `.mat`, PETSc's binary files, Harwell-Boeing
    //! and Rutherford-Boeing, AMGX's systems, hypre's IJ text and SuiteSparse's archives, and tell
    //! them apart by their contents.
    //!
    //! Memory follows what a file holds, never what it declares.

    pub use crate::error::ParseError;
    pub use crate::io::contents::Contents;
    pub use crate::io::lines::{MAX_LINE, SPARE_TEXT, TEXT_PER_ENTRY};
    pub use crate::io::mtx::{write_contents, write_coo, write_matrix, write_vectors};
    pub use crate::io::npz::write::write_npy;
    pub use crate::io::read::{parse, read, read_share, read_vector, read_vectors};
    pub use crate::io::request::{ROWS_PER_ENTRY, SPARE_ROWS, share};
}

// Hidden items serve the command and the tests, and may change in any release.
#[doc(hidden)]
pub use {
    error::worded_for, io::output, io::text, method::cpr::shows_a_pressure, method::factor,
    sparse::arrangement::Arrangement, sparse::order,
};

#[doc(hidden)]
pub mod backend {
    pub use crate::device::backend::{Backend, Triangle, TriangularBackend, UpdateSeconds, Work};
    pub use crate::device::cycles::{Cycles, LaneUse};
    pub use crate::device::threads::Threads;
    pub use crate::solver::target::{Target, backend as new, triangular};
}

#[doc(hidden)]
pub mod hardware {
    pub use crate::device::accelerator::{Accelerator, encode};
    #[cfg(feature = "sim")]
    pub use crate::device::fpga::Simulated;
    pub use crate::device::fpga::{
        Bitstream, Fpga, Interpreted, Speed, Substitution, Transport, Watch, apply_stored, schedule,
    };
    pub use crate::device::timeline::{Bus, Timeline};
    pub use crate::solver::selftest::Findings;
    pub use crate::solver::target::connect;
}

#[doc(hidden)]
pub mod layout {
    pub use crate::options::Unknowns;
    pub use crate::sparse::layout::{Known, Layout, recognise, shown};
}

#[doc(hidden)]
pub mod krylov {
    pub use crate::method::bicgstab::{Steps, bicgstab};
    pub use crate::method::run::{End, Progress, Run, Stop};
}
