//! What a solve tells its caller.

use std::fmt;

use serde::Serialize;

use crate::device::cycles::Cycles;
use crate::method::pressure::PressureReport;

/// How a solve ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// The residual, recomputed from `x`, meets the tolerance.
    Converged,
    /// The iterations ran out.
    IterationLimit,
    /// BiCGStab divided by zero, and restarting did not get past it.
    Breakdown,
    /// The true residual has stopped falling, though the updated one met the tolerance or GMRES
    /// went through a whole cycle.
    Stagnated,
    /// The iteration overflowed.
    NotFinite,
    /// The callback asked to stop.
    Cancelled,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converged => "converged",
            Self::IterationLimit => "reached the iteration limit",
            Self::Breakdown => "BiCGStab broke down",
            Self::Stagnated => "the true residual stagnated",
            Self::NotFinite => "the iteration overflowed",
            Self::Cancelled => "cancelled",
        })
    }
}

/// Wall-clock time on the host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Seconds {
    /// Ordering and scheduling.
    pub analyse: f64,
    /// Factorising.
    pub factor: f64,
    /// Checking, packing and uploading the values.
    pub pack: f64,
    /// Iterating, and recomputing the residual.
    pub solve: f64,
}

/// The outcome of a solve.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[must_use = "the solve may not have converged"]
pub struct Report {
    /// How it ended.
    pub status: Status,
    /// Whether the status is [`Status::Converged`].
    pub converged: bool,
    /// Iterations. BiCGStab's are counted in halves.
    pub iterations: f64,
    /// How often the method began again from the true residual.
    pub restarts: usize,
    /// `|b - A x| / |b - A x0|`, recomputed from `x`; 0 if `x0` was exact.
    pub true_reduction: f64,
    /// The reduction of the updated residual after each step: see
    /// [`Method::steps_per_iteration`](crate::Method::steps_per_iteration). The hardware's
    /// BiCGStab may give estimates while the goal is far.
    pub history: Vec<f64>,
    /// The time of each step.
    pub seconds: Seconds,
    /// What the back end ran on.
    pub device: String,
    /// What the hardware has counted since it took the values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycles: Option<Cycles>,
    /// The pressure stage, if the preconditioner has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pressure: Option<PressureReport>,
}

/// Where a running solve stands.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// Iterations so far. BiCGStab's are counted in halves.
    pub iterations: f64,
    /// The reduction of the updated residual.
    pub reduction: f64,
}
