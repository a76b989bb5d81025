//! The loop around a back end's BiCGStab runs, which alone decides what has converged.
//!
//! Each run solves for a correction to `x` from the true residual. That is scaled by a power of
//! two, which changes no bit of the iterates but keeps their squares within range.

use std::ops::ControlFlow;
use std::time::Instant;

use super::{Analysis, Report, Solver, Status, Step};
use crate::Result;
use crate::krylov::{End, Stop};
use crate::matrix::{all_finite, check_vector, norm, power_of_two_below};

/// A solve so far.
#[derive(Default)]
struct Tally {
    half_steps: usize,
    runs: usize,
    reduction: f64,
    history: Vec<f64>,
}

impl Solver<'_> {
    /// [`Self::solve`], with a callback that sees the progress and may cancel.
    pub fn solve_with(
        &mut self,
        b: &[f64],
        x: &mut [f64],
        mut progress: impl FnMut(Step) -> ControlFlow<()>,
    ) -> Result<Report> {
        let start = Instant::now();
        let length = self.analysis.arrangement.scalar_rows();
        check_vector("the right-hand side", length, b)?;
        check_vector("the initial guess", length, x)?;
        self.load_wells()?;
        let mut tally = Tally::default();
        let status = self.iterate(b, x, &mut tally, &mut progress)?;
        self.analysis.seconds.solve = start.elapsed().as_secs_f64();
        Ok(Report {
            status,
            converged: status == Status::Converged,
            iterations: tally.half_steps as f64 / 2.0,
            restarts: tally.runs.saturating_sub(1),
            true_reduction: tally.reduction,
            history: tally.history,
            seconds: self.seconds(),
            device: self.device(),
            cycles: self.cycles(),
        })
    }

    fn iterate(
        &mut self,
        b: &[f64],
        x: &mut [f64],
        tally: &mut Tally,
        progress: &mut dyn FnMut(Step) -> ControlFlow<()>,
    ) -> Result<Status> {
        let Analysis {
            arrangement,
            backend,
            options,
            truth,
            work: [residual, scratch, correction],
            ..
        } = self.analysis;
        let is_zero = |vector: &[f64]| vector.iter().all(|&value| value == 0.0);
        if is_zero(b) || is_zero(x) {
            x.fill(0.0);
            residual.copy_from_slice(b);
        } else {
            self.operator.residual(truth, b, x, residual)?;
        }
        let first_norm = norm(residual);
        if first_norm == 0.0 {
            return Ok(Status::Converged);
        }
        tally.reduction = 1.0;
        if !first_norm.is_finite() {
            return Ok(Status::NotFinite);
        }

        let (mut current_norm, mut end) = (first_norm, End::Limit);
        loop {
            let half_steps = options
                .max_iter
                .saturating_mul(2)
                .saturating_sub(tally.half_steps);
            match end {
                _ if tally.reduction <= options.tol => return Ok(Status::Converged),
                End::NotFinite => return Ok(Status::NotFinite),
                End::Cancelled => return Ok(Status::Cancelled),
                End::Breakdown if half_steps == 0 => return Ok(Status::Breakdown),
                _ if half_steps == 0 => return Ok(Status::IterationLimit),
                _ => {}
            }

            let unit = power_of_two_below(current_norm);
            let goal = first_norm / unit;
            arrangement.to_new(residual, scratch);
            scratch.iter_mut().for_each(|value| *value /= unit);
            correction.fill(0.0);
            let stop = Stop {
                residual: options.tol * goal,
                half_steps,
            };
            let mut cancelled = false;
            let mut watch = |half_steps: usize, norm: f64| {
                let iterations = (tally.half_steps + half_steps) as f64 / 2.0;
                let flow = progress(Step {
                    iterations,
                    reduction: norm / goal,
                });
                cancelled |= flow.is_break();
                flow
            };
            let (operator, backend) = (&mut self.operator, backend.as_mut());
            let run =
                operator.iterate(backend, arrangement, scratch, correction, stop, &mut watch)?;
            end = if cancelled { End::Cancelled } else { run.end };
            tally.runs += 1;
            tally.half_steps += run.half_steps;
            tally
                .history
                .extend(run.history.iter().map(|norm| norm / goal));

            let candidate = &mut scratch[..];
            arrangement.to_old(correction, candidate);
            for (candidate, x) in candidate.iter_mut().zip(&*x) {
                *candidate = x + *candidate * unit;
            }
            self.operator.residual(truth, b, candidate, residual)?;
            let next_norm = norm(residual);
            if !((next_norm / first_norm).is_finite() && all_finite(candidate)) {
                return Ok(Status::NotFinite);
            }
            // A run from an unchanged `x` would only repeat this one.
            match end {
                End::Reached if next_norm >= current_norm => return Ok(Status::Stagnated),
                End::Breakdown if run.half_steps == 0 => return Ok(Status::Breakdown),
                End::Reached | End::Limit if run.half_steps == 0 => return Ok(Status::Stagnated),
                _ => {}
            }
            x.copy_from_slice(candidate);
            current_norm = next_norm;
            tally.reduction = next_norm / first_norm;
        }
    }
}
