//! A solve whose vectors are in the host's memory.

use std::ops::ControlFlow;

use super::passes::{Passes, Sum};
use super::report::{Report, Step};
use super::residual::Estimate;
use super::restart::{self, Iterate, Iterates};
use crate::error::Result;
use crate::method::run::{Progress, Run, Stop};
use crate::options::Options;

/// What is solved. Vectors are in the caller's order, and may be one rank's part of longer ones.
pub trait Problem {
    /// `r = b - A x`, trusting no back end.
    fn residual(&mut self, b: &[f64], x: &[f64], r: &mut [f64]) -> Result<()>;

    /// [`Self::residual`] in less time and precision, if there is such a way.
    fn estimate(&mut self, _b: &[f64], _x: &[f64], _r: &mut [f64]) -> Result<Option<Estimate>> {
        Ok(None)
    }

    /// As [`Iterates::run_residual`].
    fn run_residual(&mut self) -> Result<Option<f64>> {
        Ok(None)
    }

    /// As [`Backend::allow_rounding`](crate::device::backend::Backend::allow_rounding).
    fn allow_rounding(&mut self, _allowed: bool) -> Result<bool> {
        Ok(false)
    }

    /// Refuses infinities and NaN, unless that was done before. It is asked only if there may be any.
    fn check(&self, _b: &[f64], _x: &[f64]) -> Result<()> {
        Ok(())
    }

    /// Who goes over the vectors.
    fn passes(&self) -> Passes {
        Passes::default()
    }

    /// One run on `A correction = residual` from a `correction` of zero. It may overwrite `residual`.
    fn correct(
        &mut self,
        residual: &mut [f64],
        correction: &mut [f64],
        stop: Stop,
        progress: &mut Progress,
    ) -> Result<Run>;

    /// Whether a fact about this part of a vector holds for all parts.
    fn everywhere(&self, holds: bool) -> bool {
        holds
    }

    /// The norm of a vector, from that of this part.
    fn whole_norm(&self, own: f64) -> f64 {
        own
    }
}

/// [`restart::solve`], in two `work` vectors.
pub fn solve(
    problem: &mut dyn Problem,
    options: &Options,
    [residual, candidate]: &mut [Vec<f64>; 2],
    b: &[f64],
    x: &mut [f64],
    progress: &mut dyn FnMut(Step) -> ControlFlow<()>,
) -> Result<Report> {
    let system = &mut OnHost {
        passes: problem.passes(),
        problem,
        b,
        x,
        residual,
        candidate,
    };
    restart::solve(system, options, progress)
}

struct OnHost<'a> {
    problem: &'a mut dyn Problem,
    passes: Passes,
    b: &'a [f64],
    x: &'a mut [f64],
    residual: &'a mut [f64],
    candidate: &'a mut [f64],
}

impl Iterates for OnHost<'_> {
    fn norms(&mut self) -> Result<[f64; 2]> {
        let own = self.passes.norms([self.b, self.x])?;
        if !own.iter().all(|norm| norm.is_finite()) {
            self.problem.check(self.b, self.x)?;
        }
        Ok(own.map(|own| self.problem.whole_norm(own)))
    }

    fn clear(&mut self) -> Result<()> {
        self.x.fill(0.0);
        Ok(())
    }

    fn measure(&mut self, of: Iterate, lift: f64, goal: Option<f64>) -> Result<f64> {
        let x = match of {
            Iterate::Current => &*self.x,
            Iterate::Candidate => &*self.candidate,
        };
        measure(self.problem, (lift, goal), [self.b, x], self.residual)
    }

    fn run(&mut self, from_b: bool, unit: f64, stop: Stop, progress: &mut Progress) -> Result<Run> {
        let first = from_b.then_some(self.b);
        (self.passes).begin(first, unit, [self.residual, self.candidate])?;
        (self.problem).correct(self.residual, self.candidate, stop, progress)
    }

    fn advance(&mut self, unit: f64, lift: f64) -> Result<Sum> {
        let sum = self.passes.advance(self.x, self.candidate, unit, lift)?;
        let is_finite = self.problem.everywhere(sum != Sum::NotFinite);
        Ok(if is_finite { sum } else { Sum::NotFinite })
    }

    fn accept(&mut self) -> Result<()> {
        self.passes.copy(self.candidate, self.x)
    }

    fn run_residual(&mut self) -> Result<Option<f64>> {
        self.problem.run_residual()
    }

    fn allow_rounding(&mut self, allowed: bool) -> Result<bool> {
        self.problem.allow_rounding(allowed)
    }
}

/// [`Iterates::measure`] into `r`.
fn measure(
    problem: &mut dyn Problem,
    (lift, goal): (f64, Option<f64>),
    [b, x]: [&[f64]; 2],
    r: &mut [f64],
) -> Result<f64> {
    if lift != 1.0 {
        let [b, x] = [b, x].map(|vector| Vec::from_iter(vector.iter().map(|value| value * lift)));
        return measure(problem, (1.0, goal), [&b, &x], r);
    }
    if let Some(goal) = goal
        && let Some(estimate) = problem.estimate(b, x, r)?
        && estimate.decides(goal)
    {
        return Ok(estimate.norm);
    }
    problem.residual(b, x, r)?;
    let [own] = problem.passes().norms([r])?;
    Ok(problem.whole_norm(own))
}
