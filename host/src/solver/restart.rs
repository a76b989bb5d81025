//! The loop around a Krylov method's runs, which alone decides what has converged.
//!
//! Each run solves for a correction to `x` from the true residual. That is scaled by a power of
//! two, which changes no bit of the iterates but keeps their squares within range.

use std::ops::ControlFlow;

use super::report::{Report, Seconds, Status, Step};
use crate::error::Result;
use crate::method::run::{End, Progress, Run, Stop};
use crate::options::Options;
use crate::sparse::matrix::{all_finite, norm, power_of_two_below};

/// A system with `b` and a residual below this is measured at [`LIFT`] times its size. Otherwise
/// the products in `A x` underflow, and the residual of a wrong `x` can round to zero.
const TINY: f64 = 1e-280;
/// 2^200
const LIFT: f64 = f64::from_bits((1023 + 200) << 52);

/// What is solved. Vectors are in the caller's order, and may be one rank's part of longer ones.
pub trait Problem {
    /// `r = b - A x`, trusting no back end.
    fn residual(&mut self, b: &[f64], x: &[f64], r: &mut [f64]) -> Result<()>;

    /// One run on `A correction = residual` from zero. It may overwrite `residual`.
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
    })
}

/// `r = lift (b - A x)`
fn lifted_residual(
    problem: &mut dyn Problem,
    lift: f64,
    b: &[f64],
    x: &[f64],
    r: &mut [f64],
) -> Result<()> {
    if lift == 1.0 {
        return problem.residual(b, x, r);
    }
    let [b, x] = [b, x].map(|vector| Vec::from_iter(vector.iter().map(|value| value * lift)));
    problem.residual(&b, &x, r)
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
        let is_zero = |vector: &[f64]| problem.everywhere(vector.iter().all(|&value| value == 0.0));
        let b_is_zero = is_zero(b);
        if b_is_zero || is_zero(x) {
            x.fill(0.0);
            residual.copy_from_slice(b);
        } else {
            problem.residual(b, x, residual)?;
        }
        let mut first_norm = problem.whole_norm(norm(residual));
        let is_below = |vector, limit| problem.whole_norm(norm(vector)) < limit;
        let mut lift = 1.0;
        // With `b` zero, so is `x`.
        let is_tiny = first_norm < TINY && !b_is_zero && is_below(b, TINY);
        if is_tiny && is_below(x, f64::MAX / LIFT) {
            lift = LIFT;
            lifted_residual(problem, lift, b, x, residual)?;
            first_norm = problem.whole_norm(norm(residual));
        }
        if first_norm == 0.0 {
            return Ok(Status::Converged);
        }
        self.reduction = 1.0;
        if !first_norm.is_finite() {
            return Ok(Status::NotFinite);
        }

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
            residual.iter_mut().for_each(|value| *value /= unit);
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

            for (candidate, x) in candidate.iter_mut().zip(&*x) {
                *candidate = x + *candidate * unit / lift;
            }
            lifted_residual(problem, lift, b, candidate, residual)?;
            let next_norm = problem.whole_norm(norm(residual));
            if !((next_norm / first_norm).is_finite() && problem.everywhere(all_finite(candidate)))
            {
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
            x.copy_from_slice(candidate);
            current_norm = next_norm;
            self.reduction = next_norm / first_norm;
        }
    }
}
