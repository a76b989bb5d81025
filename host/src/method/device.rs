//! The seam between the methods and the devices that they run on.
//!
//! A device keeps vectors, matrices and factors in its own memory and its own row order. Slices
//! that cross the seam have the right length, and are in the order of the patterns.

use std::sync::Arc;

use super::coupling::Coupling;
use super::run::{Progress, Run, Stop};
use crate::error::Result;
use crate::options::Method;
use crate::sparse::matrix::Pattern;
use crate::sparse::wells::Wells;

/// The side of `A x = b` that a vector belongs to. A device may lay the two out differently, so
/// the vectors of one combination or dot product are all of one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Like `x`: what a product reads, and a sweep writes.
    Domain,
    /// Like `b`: what a sweep reads, and a product writes.
    Range,
}

/// What a factorisation makes of a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FactorKind {
    /// Block incomplete LU on the matrix's own pattern.
    Ilu0,
    /// Elimination changes only the diagonal blocks.
    Dilu,
    /// The factors are those of the identity, whatever the values.
    Identity,
}

/// Vectors of one length, and their arithmetic: all that a Krylov method needs.
pub trait Vectors {
    /// A vector on the device.
    type Vector;

    /// Makes `count` vectors. Their values are not defined, nor any longer those of earlier ones.
    fn vectors(&mut self, side: Side, count: usize) -> Result<Vec<Self::Vector>>;

    /// `to = from`
    fn upload(&mut self, from: &[f64], to: &mut Self::Vector) -> Result<()>;

    /// `to = from`
    fn download(&mut self, from: &Self::Vector, to: &mut [f64]) -> Result<()>;

    /// `y = keep y + sum of factor x` over the terms. If `keep` is 0, `y` is not read.
    fn combine(
        &mut self,
        y: &mut Self::Vector,
        keep: f64,
        terms: &[(f64, &Self::Vector)],
    ) -> Result<()>;

    /// The dot product of `x` with each of `others`. Its bits never depend on timing.
    fn dots(&mut self, x: &Self::Vector, others: &[&Self::Vector]) -> Result<Vec<f64>>;
}

/// Vectors, and the matrices and factors that a [`Planner`] has made room for.
///
/// [`Self::load`] and [`Self::factorise`] fail on every infinity and NaN, and may follow a failure.
/// The `fused` methods are short cuts, which return `None` for a case that they do not know. They
/// may overwrite any vector.
pub trait Device: Vectors {
    /// A matrix on the device, with its wells.
    type Matrix: Send;
    /// The factors of a preconditioner `M`.
    type Factors: Send;

    /// Gives a matrix new values.
    fn load(&mut self, matrix: &mut Self::Matrix, values: &[f64]) -> Result<()>;

    /// Whether these are the values that a matrix was last given.
    fn holds(&mut self, matrix: &Self::Matrix, values: &[f64]) -> Result<bool>;

    /// Makes a product with the matrix subtract `C^T D^-1 B`, until the next call.
    fn set_wells(&mut self, matrix: &mut Self::Matrix, wells: &Wells) -> Result<()>;

    /// `y = A x`
    fn product(
        &mut self,
        matrix: &Self::Matrix,
        x: &Self::Vector,
        y: &mut Self::Vector,
    ) -> Result<()>;

    /// Factorises these values, and returns the seconds that went to elimination.
    ///
    /// `twin` has the factors' pattern, and is loaded with the same values. It may share their
    /// memory, so it must be given values again whenever they are.
    fn factorise(
        &mut self,
        factors: &mut Self::Factors,
        values: &[f64],
        twin: Option<&mut Self::Matrix>,
    ) -> Result<f64>;

    /// `z = M^-1 r`: the lower sweep, and then the upper.
    fn sweep(
        &mut self,
        factors: &Self::Factors,
        r: &Self::Vector,
        z: &mut Self::Vector,
    ) -> Result<()>;

    /// An upload, a product and a download.
    fn fused_product(
        &mut self,
        _matrix: &Self::Matrix,
        _x: &[f64],
        _y: &mut [f64],
    ) -> Option<Result<()>> {
        None
    }

    /// An upload, a sweep and a download.
    fn fused_sweep(
        &mut self,
        _factors: &Self::Factors,
        _r: &[f64],
        _z: &mut [f64],
    ) -> Option<Result<()>> {
        None
    }

    /// [`Self::fused_sweep`] of any `r`. It returns false and leaves `z` alone unless both are finite.
    fn fused_finite_sweep(&mut self, _factors: &Self::Factors, _r: &[f64], _z: &mut [f64]) -> bool {
        false
    }

    /// A whole run of a Krylov method, with one sweep as the preconditioner.
    fn fused_run(
        &mut self,
        _method: Method,
        _matrix: &Self::Matrix,
        _factors: &Self::Factors,
        _job: &mut Job,
    ) -> Option<Result<Run>> {
        None
    }

    /// [`Self::fused_run`] of BiCGStab, with a term or other processes. It calls [`Coupling::begin`].
    fn fused_coupled_run(
        &mut self,
        _matrix: &Self::Matrix,
        _factors: &Self::Factors,
        _coupling: &mut Coupling,
        _job: &mut Job,
    ) -> Option<Result<Run>> {
        None
    }
}

/// One run on `A x = b` from zero.
pub struct Job<'a, 'b> {
    /// The right-hand side.
    pub b: &'a [f64],
    /// Takes the last iterate.
    pub x: &'a mut [f64],
    /// When to stop.
    pub stop: Stop,
    /// Sees each step.
    pub progress: &'a mut Progress<'b>,
}

/// A device during the analysis, while it learns what it has to hold.
///
/// It has ordered the rows for one pattern. Those that it is given here lie within that one, and
/// store their whole diagonal.
pub trait Planner {
    /// What it becomes.
    type Device: Device;

    /// Makes room for a matrix.
    fn matrix(&mut self, pattern: &Arc<Pattern>) -> Result<<Self::Device as Device>::Matrix>;

    /// Makes room for factors.
    fn factors(
        &mut self,
        pattern: &Arc<Pattern>,
        kind: FactorKind,
    ) -> Result<<Self::Device as Device>::Factors>;

    /// Ends the analysis.
    fn finish(self) -> Result<Self::Device>;
}
