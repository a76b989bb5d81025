//! The loop around a Krylov method's runs, which alone decides what has converged.
//!
//! Each run solves for a correction to `x` from the true residual. That is scaled by a power of
//! two, which changes no bit of the iterates but keeps their squares within range.

use std::ops::ControlFlow;

use super::passes::{Passes, Sum};
use super::report::{Report, Seconds, Status, Step};
use super::residual::Estimate;
use crate::error::Result;
use crate::method::run::{End, Progress, Run, Stop};
use crate::options::Options;
use crate::sparse::matrix::power_of_two_below;

/// A system with `b` and a residual below this is measured at [`LIFT`] times its size. Otherwise
/// the products in `A x` underflow, and the residual of a wrong `x` can round to zero.
const TINY: f64 = 1e-280;
/// 2^200
const LIFT: f64 = f64::from_bits((1023 + 200) << 52);

/// The squares in a smaller norm may have underflowed on a device.
const SOUND_NORM: f64 = 1e-100;

/// What is solved. Vectors are in the caller's order, and may be one rank's part of longer ones.
pub trait Problem {
    /// `r = b - A x`, trusting no back end.
    fn residual(&mut self, b: &[f64], x: &[f64], r: &mut [f64]) -> Result<()>;

    /// [`Self::residual`] in less time and precision, if there is such a way.
    fn estimate(&mut self, _b: &[f64], _x: &[f64], _r: &mut [f64]) -> Result<Option<Estimate>> {
        Ok(None)
    }

    /// The norm of the true residual of the latest run's own system, if its device offers that.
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

/// Solves from `x`, in two `work` vectors. The report says nothing of time or device.
pub fn solve(
    problem: &mut dyn Problem,
    options: &Options,
    work: &mut [Vec<f64>; 2],
    b: &[f64],
    x: &mut [f64],
    progress: &mut dyn FnMut(Step) -> ControlFlow<()>,
) -> Result<Report> {
    let mut tally = Tally::default();
    let status = tally.iterate(problem, options, work, b, x, progress)?;
    Ok(Report {
        status,
        converged: status == Status::Converged,
        iterations: tally.steps as f64 / options.method.steps_per_iteration() as f64,
        restarts: tally.runs.saturating_sub(1),
        true_reduction: tally.reduction,
        history: tally.history,
        seconds: Seconds::default(),
        device: String::new(),
        cycles: None,
        pressure: None,
    })
}

/// `r = lift (b - A x)`, and its norm. Where that is to be set against a `goal`, an estimate may do.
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

/// A solve so far.
#[derive(Default)]
struct Tally {
    steps: usize,
    runs: usize,
    reduction: f64,
    history: Vec<f64>,
}

impl Tally {
    fn iterate(
        &mut self,
        problem: &mut dyn Problem,
        options: &Options,
        [residual, candidate]: &mut [Vec<f64>; 2],
        b: &[f64],
        x: &mut [f64],
        progress: &mut dyn FnMut(Step) -> ControlFlow<()>,
    ) -> Result<Status> {
        let passes = problem.passes();
        let own_norms = passes.norms([b, x])?;
        if !own_norms.iter().all(|norm| norm.is_finite()) {
            problem.check(b, x)?;
        }
        let [b_norm, x_norm] = own_norms.map(|own| problem.whole_norm(own));
        if b_norm == 0.0 {
            x.fill(0.0);
            return Ok(Status::Converged);
        }
        // From zero the residual is `b`, which the first run reads where it lies.
        let (mut first, mut first_norm) = match x_norm {
            0.0 => (Some(b), b_norm),
            _ => (None, measure(problem, (1.0, None), [b, x], residual)?),
        };
        let mut lift = 1.0;
        if first_norm < TINY && b_norm < TINY && x_norm < f64::MAX / LIFT {
            (first, lift) = (None, LIFT);
            first_norm = measure(problem, (lift, None), [b, x], residual)?;
        }
        if first_norm == 0.0 {
            return Ok(Status::Converged);
        }
        self.reduction = 1.0;
        if !first_norm.is_finite() {
            return Ok(Status::NotFinite);
        }

        // Only the first run may round the matrix, and if that fails it is as if it had not been.
        problem.allow_rounding(true)?;
        let per_iteration = options.method.steps_per_iteration();
        let (mut current_norm, mut end) = (first_norm, End::Limit);
        loop {
            let steps = (options.max_iter.saturating_mul(per_iteration)).saturating_sub(self.steps);
            match end {
                _ if self.reduction <= options.tol => return Ok(Status::Converged),
                End::NotFinite => return Ok(Status::NotFinite),
                End::Cancelled => return Ok(Status::Cancelled),
                End::Breakdown if steps == 0 => return Ok(Status::Breakdown),
                _ if steps == 0 => return Ok(Status::IterationLimit),
                _ => {}
            }

            let unit = power_of_two_below(current_norm);
            let goal = first_norm / unit;
            let is_whole_system = first.is_some();
            passes.begin(first.take(), unit, [residual, candidate])?;
            let stop = Stop {
                residual: options.tol * goal,
                half_steps: steps,
            };
            let mut cancelled = false;
            let run = problem.correct(residual, candidate, stop, &mut |steps, norm| {
                let flow = progress(Step {
                    iterations: (self.steps + steps) as f64 / per_iteration as f64,
                    reduction: norm / goal,
                });
                cancelled |= flow.is_break();
                flow
            })?;
            end = if cancelled { End::Cancelled } else { run.end };
            self.runs += 1;
            self.steps += run.half_steps;
            self.history
                .extend(run.history.iter().map(|norm| norm / goal));

            let sum = passes.advance(x, candidate, unit, lift)?;
            let is_finite = problem.everywhere(sum != Sum::NotFinite);
            // A first run from zero has solved the caller's very system, but for a power of two.
            // Its device can then confirm success. To go on, the host needs the vector itself.
            let confirmed = match is_whole_system && sum == Sum::Scaled && end == End::Reached {
                true => problem.run_residual()?.filter(|&norm| norm > SOUND_NORM),
                false => None,
            };
            let wanted = Some(options.tol * first_norm);
            let next_norm = match confirmed.map(|norm| norm * unit) {
                Some(norm) if norm.is_normal() && norm / first_norm <= options.tol => norm,
                _ if is_finite => measure(problem, (lift, wanted), [b, candidate], residual)?,
                _ => f64::INFINITY,
            };
            let has_helped = next_norm < current_norm && end != End::NotFinite;
            let has_rounded = problem.allow_rounding(false)?;
            if has_rounded && !has_helped && !matches!(end, End::Limit | End::Cancelled) {
                measure(problem, (lift, None), [b, x], residual)?;
                end = End::Restart;
                continue;
            }
            if !(next_norm / first_norm).is_finite() {
                return Ok(Status::NotFinite);
            }
            // A run from an unchanged `x` would only repeat this one.
            match end {
                End::Reached | End::Restart if next_norm >= current_norm => {
                    return Ok(Status::Stagnated);
                }
                End::Breakdown if run.half_steps == 0 => return Ok(Status::Breakdown),
                End::Reached | End::Limit if run.half_steps == 0 => return Ok(Status::Stagnated),
                _ => {}
            }
            passes.copy(candidate, x)?;
            current_norm = next_norm;
            self.reduction = next_norm / first_norm;
        }
    }
}
