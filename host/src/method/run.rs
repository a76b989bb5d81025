//! One uninterrupted run of a Krylov method: when it stops, and how it ended.
//!
//! A *step* applies `M^-1` and `A` once. It is half an iteration of BiCGStab, after which the
//! fields here are named, and a whole one of GMRES.

use std::ops::ControlFlow;

/// When a run stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stop {
    /// The 2-norm of the residual at or below which it has reached its goal.
    pub residual: f64,
    /// The most steps that it may take; at least 1.
    pub half_steps: usize,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// The updated residual met the goal.
    Reached,
    /// The steps ran out.
    Limit,
    /// A scalar that the method divides by vanished.
    Breakdown,
    /// An infinity or a NaN arose.
    NotFinite,
    /// The callback asked to stop.
    Cancelled,
    /// The method's basis can grow no further, and it has to begin again.
    Restart,
}

/// One uninterrupted run.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// How it ended.
    pub end: End,
    /// How many steps it completed.
    pub half_steps: usize,
    /// The 2-norm of the updated residual after each step.
    pub history: Vec<f64>,
}

impl Run {
    pub(crate) fn new(end: End, history: Vec<f64>) -> Self {
        Self {
            end,
            half_steps: history.len(),
            history,
        }
    }
}

/// Is told the steps done and the latest residual norm, and may cancel the run.
pub type Progress<'a> = dyn FnMut(usize, f64) -> ControlFlow<()> + 'a;

impl Stop {
    /// Records a step that left this residual norm, and says whether the run ends with it.
    pub(crate) fn after(
        self,
        norm: f64,
        history: &mut Vec<f64>,
        progress: &mut Progress,
    ) -> Option<End> {
        if !norm.is_finite() {
            return Some(End::NotFinite);
        }
        history.push(norm);
        let cancelled = progress(history.len(), norm).is_break();
        if norm <= self.residual {
            Some(End::Reached)
        } else if history.len() >= self.half_steps {
            Some(End::Limit)
        } else {
            cancelled.then_some(End::Cancelled)
        }
    }
}
