//! The loop around a Krylov method's runs, which alone decides what has converged.
//!
//! Each run solves for a correction to `x` from the true residual. That is scaled by a power of
//! two, which changes no bit of the iterates but keeps their squares within range.

use std::ops::ControlFlow;

use super::passes::Sum;
use super::report::{Report, Seconds, Status, Step};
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

/// One of the two approximations to the solution.
#[derive(Clone, Copy)]
pub enum Iterate {
    /// `x`, the best so far.
    Current,
    /// What the latest run makes of it.
    Candidate,
}

/// A system with its `b`, its `x`, a residual and a candidate, wherever those lie.
pub trait Iterates {
    /// The norms of `b` and `x`. It refuses infinities and NaN.
    fn norms(&mut self) -> Result<[f64; 2]>;

    /// `x = 0`
    fn clear(&mut self) -> Result<()>;

    /// Sets the residual to `lift (b - A x)` for that iterate, and returns its norm. Where that is
    /// to be set against a `goal`, an estimate may do.
    fn measure(&mut self, of: Iterate, lift: f64, goal: Option<f64>) -> Result<f64>;

    /// One run from zero for a correction. Its right-hand side is `b` or else the residual, over
    /// `unit`, which is a power of two.
    fn run(&mut self, from_b: bool, unit: f64, stop: Stop, progress: &mut Progress) -> Result<Run>;

    /// `candidate = x + correction unit / lift`
    fn advance(&mut self, unit: f64, lift: f64) -> Result<Sum>;

    /// `x = candidate`
    fn accept(&mut self) -> Result<()>;

    /// The norm of the true residual of the latest run's own system, if its device offers that.
    fn run_residual(&mut self) -> Result<Option<f64>> {
        Ok(None)
    }

    /// As [`Backend::allow_rounding`](crate::device::backend::Backend::allow_rounding).
    fn allow_rounding(&mut self, _allowed: bool) -> Result<bool> {
        Ok(false)
    }
}

/// Solves from `x`. The report says nothing of time or device.
pub fn solve(
    system: &mut dyn Iterates,
    options: &Options,
    progress: &mut dyn FnMut(Step) -> ControlFlow<()>,
) -> Result<Report> {
    let mut tally = Tally::default();
    let status = tally.iterate(system, options, progress)?;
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
        system: &mut dyn Iterates,
        options: &Options,
        progress: &mut dyn FnMut(Step) -> ControlFlow<()>,
    ) -> Result<Status> {
        let [b_norm, x_norm] = system.norms()?;
        if b_norm == 0.0 {
            system.clear()?;
            return Ok(Status::Converged);
        }
        // From zero the residual is `b`, which the first run reads where it lies.
        let (mut from_b, mut first_norm) = match x_norm {
            0.0 => (true, b_norm),
            _ => (false, system.measure(Iterate::Current, 1.0, None)?),
        };
        let mut lift = 1.0;
        if first_norm < TINY && b_norm < TINY && x_norm < f64::MAX / LIFT {
            (from_b, lift) = (false, LIFT);
            first_norm = system.measure(Iterate::Current, lift, None)?;
        }
        if first_norm == 0.0 {
            return Ok(Status::Converged);
        }
        self.reduction = 1.0;
        if !first_norm.is_finite() {
            return Ok(Status::NotFinite);
        }

        // Only the first run may round the matrix, and if that fails it is as if it had not been.
        system.allow_rounding(true)?;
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
            let is_whole_system = std::mem::take(&mut from_b);
            let stop = Stop {
                residual: options.tol * goal,
                half_steps: steps,
            };
            let mut cancelled = false;
            let run = system.run(is_whole_system, unit, stop, &mut |steps, norm| {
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

            let sum = system.advance(unit, lift)?;
            // A first run from zero has solved the caller's very system, but for a power of two.
            // Its device can then confirm success. To go on, the host needs the vector itself.
            let confirmed = match is_whole_system && sum == Sum::Scaled && end == End::Reached {
                true => system.run_residual()?.filter(|&norm| norm > SOUND_NORM),
                false => None,
            };
            let wanted = Some(options.tol * first_norm);
            let next_norm = match confirmed.map(|norm| norm * unit) {
                Some(norm) if norm.is_normal() && norm / first_norm <= options.tol => norm,
                _ if sum != Sum::NotFinite => system.measure(Iterate::Candidate, lift, wanted)?,
                _ => f64::INFINITY,
            };
            let has_helped = next_norm < current_norm && end != End::NotFinite;
            let has_rounded = system.allow_rounding(false)?;
            if has_rounded && !has_helped && !matches!(end, End::Limit | End::Cancelled) {
                system.measure(Iterate::Current, lift, None)?;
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
            system.accept()?;
            current_norm = next_norm;
            self.reduction = next_norm / first_norm;
        }
    }
}
