//! A device and its methods as the solver sees them: one object, and slices on the host.
//!
//! The solver checks all input first. A back end sees finite values, slices of the right lengths,
//! at least one row, and a pattern that stores its whole diagonal. With graph colouring, matrix
//! and vectors are already permuted; otherwise they are in natural order. Any further reordering
//! is the back end's own business, and its errors name rows in the numbering that it was given.

use super::cycles::Cycles;
use super::threads::Threads;
use super::timeline::Journal;
use crate::error::{Error, Result};
use crate::method::coupling::Coupling;
use crate::method::device::Job;
use crate::method::pressure::Control;
use crate::method::run::{Progress, Run, Stop};
use crate::method::system::HostTerm;
use crate::sparse::wells::Wells;

/// A preconditioned solver for one pattern.
pub trait Backend: Send {
    /// Takes new values of the matrix: factorises, packs and uploads. It may follow a failed call.
    fn update(&mut self, values: &[f64]) -> Result<UpdateSeconds>;

    /// Takes new values of the operator's matrix alone. The preconditioner stays.
    fn update_operator(&mut self, _values: &[f64]) -> Result<()> {
        Err(lacks("cannot keep its factors", self.device()))
    }

    /// Takes values for the operator, and others, on its own pattern, for the preconditioner.
    fn update_apart(&mut self, _values: &[f64], _precond: &[f64]) -> Result<UpdateSeconds> {
        Err(lacks("takes no second matrix", self.device()))
    }

    /// Whether these are the operator's values.
    fn holds(&mut self, _values: &[f64]) -> Result<bool> {
        Err(lacks("cannot compare values", self.device()))
    }

    /// Whether the updates themselves fail on every infinity and NaN. The solver then looks for
    /// them only after a failure, which saves it a pass over the values.
    fn checks_values(&self) -> bool {
        false
    }

    /// `z = M^-1 r`, without relaxation.
    fn apply(&mut self, r: &[f64], z: &mut [f64]) -> Result<()>;

    /// A short cut for [`Self::apply`] that spares the solver its checks and its copy: `r` may hold
    /// anything. If it returns false, as it must unless `r` and the result are finite, `z` is untouched.
    fn apply_if_finite(&mut self, _r: &[f64], _z: &mut [f64]) -> bool {
        false
    }

    /// [`Self::apply`], for an operator that has this term too.
    fn apply_with(&mut self, r: &[f64], z: &mut [f64], _term: &mut HostTerm) -> Result<()> {
        self.apply(r, z)
    }

    /// The settings of the preconditioner's pressure stage, if it has one.
    fn control(&mut self) -> Option<&mut Control> {
        None
    }

    /// Makes the operator `A - C^T D^-1 B` in [`Self::product`] and [`Self::iterate`], until the
    /// next call; an [`Self::update`] keeps the wells. It is called after an update, and only when
    /// the wells change. They may be none. Each has at least one cell, and cells may repeat.
    fn set_wells(&mut self, wells: &Wells) -> Result<()> {
        if wells.is_empty() {
            return Ok(());
        }
        Err(lacks("takes no wells", self.device()))
    }

    /// `y = A x`, with the wells.
    fn product(&mut self, x: &[f64], y: &mut [f64]) -> Result<()>;

    /// One uninterrupted run of the Krylov method on `A x = b`, which leaves its last iterate in `x`.
    ///
    /// The solver always asks for a correction: `x` is zero on entry, and `b` is the current
    /// residual, scaled to a norm between 1 and 2. So a run needs no initial product.
    fn iterate(
        &mut self,
        b: &[f64],
        x: &mut [f64],
        stop: Stop,
        progress: &mut Progress,
    ) -> Result<Run>;

    /// [`Self::iterate`] with a term or other processes, unless the host has to drive that loop.
    fn iterate_coupled(&mut self, _coupling: &mut Coupling, _job: &mut Job) -> Option<Result<Run>> {
        None
    }

    /// Says whether later runs may iterate on a rounded copy of the matrix. Returns whether one has
    /// since the last call.
    fn allow_rounding(&mut self, _allowed: bool) -> bool {
        false
    }

    /// The norm of `b - A x` for the latest [`Self::iterate`], in twice the precision and from the
    /// values as they were sent, if the device finds that faster than the host could.
    fn true_residual(&mut self) -> Result<Option<f64>> {
        Ok(None)
    }

    /// The memory that it holds on a device apart from the host.
    fn device_bytes(&self) -> Option<u64> {
        None
    }

    /// The seconds that `work` takes on data that is already on the device, for a back end whose
    /// calls otherwise include transfers. It follows a successful [`Self::product`], and works on
    /// that call's vector.
    fn time_on_device(&mut self, _work: Work) -> Result<Option<f64>> {
        Ok(None)
    }

    /// What it runs on, for people to read.
    fn device(&self) -> String;

    /// What the hardware has counted since the last [`Self::update`].
    fn cycles(&self) -> Option<Cycles> {
        None
    }

    /// What has crossed the hardware's bus meanwhile.
    #[doc(hidden)]
    fn journal(&self) -> Option<&Journal> {
        None
    }

    /// Its threads, which the solver's own work then shares.
    fn threads(&self) -> Option<Threads> {
        None
    }
}

fn lacks(what: &str, device: String) -> Error {
    Error::Unsupported(format!("this back end {what}: {device}"))
}

/// A solver for one block-triangular pattern.
pub trait TriangularBackend: Send {
    /// Takes new values. The diagonal blocks are *already inverted*, as in [`crate::factor`].
    fn update(&mut self, values: &[f64]) -> Result<()>;

    /// `x_i = D_i^-1 (b_i - sum T_ij x_j)`.
    fn solve(&mut self, b: &[f64], x: &mut [f64]) -> Result<()>;

    /// What it runs on, for people to read.
    fn device(&self) -> String;

    /// What the hardware has counted since the last [`Self::update`].
    fn cycles(&self) -> Option<Cycles> {
        None
    }
}

/// What [`Backend::time_on_device`] times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Work {
    /// Factorising, and packing the factors.
    Factor,
    /// Applying the preconditioner to the latest input vector.
    Apply,
    /// Multiplying that vector by the matrix.
    Product,
    /// One of the first iterations with that vector as right-hand side.
    Iteration,
    /// Copying the matrix's values, which measures the memory.
    Copy,
}

/// A side of the diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triangle {
    /// On and below it.
    Lower,
    /// On and above it.
    Upper,
}

/// The wall-clock time of a [`Backend::update`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct UpdateSeconds {
    /// Factorising.
    pub factor: f64,
    /// Packing and uploading.
    pub pack: f64,
}
