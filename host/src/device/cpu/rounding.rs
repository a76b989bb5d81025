//! A run in which the matrix, the factors and the vectors are all `f32`.
//!
//! Its updated residual parts from the true one by a fraction of the steps taken. So `x` is moved
//! into an `f64` sum now and then, and the residual is replaced by that sum's, while the gap is
//! still too small to upset the recurrences (van der Vorst and Ye, 2000).

use super::buffer::View;
use super::engine::Input;
use super::layout::Layout;
use super::schedule::Flow;
use super::steps::FusedSteps;
use super::team::{NO_SUMS, Sums};
use super::vector::dot;
use super::workspace::Vector::{R, R0, V, X, Z};
use super::workspace::Workspace;
use crate::error::Result;
use crate::method::bicgstab::{Steps, bicgstab};
use crate::method::device::Job;
use crate::method::run::{End, Run};
use crate::sparse::wells::Wells;

/// A smaller matrix stays in a cache, and has nothing to gain.
pub const FEWEST_VALUES: usize = 1 << 18;

/// The fall of the squared norm at which a correction is due: the first, and a later one. Late
/// steps are long beside the residual that they remove, and so open the gap faster.
const FALLS: [f64; 2] = [1e-6, 1e-4];
/// The copy may be singular where the matrix is not, and then nothing falls.
const MOST_ITERATIONS: usize = 50;
/// The largest squared gap, over the squared norm, with which `f32` still serves.
const TOLERATED_GAP: f64 = 1e-2;

/// Ends with [`End::Restart`] if `f32` turns out to be too coarse. It decides by its own norms, so
/// no other process may share it.
///
/// # Safety
/// The layout is that of `narrow`, and `wide` was made for the same engine.
pub unsafe fn run<'a>(
    narrow: FusedSteps<'a, f32>,
    matrix: (&'a Layout, &'a Wells),
    wide: &'a mut Workspace,
    job: &mut Job,
) -> Result<Run> {
    let mut steps = RoundedSteps {
        narrow,
        matrix,
        wide,
        b: job.b,
        iterations: 0,
        has_sum: false,
        has_failed: false,
    };
    let mut run = bicgstab(&mut steps, job.b, job.x, job.stop, job.progress)?;
    if steps.has_failed && run.end == End::Breakdown {
        run.end = End::Restart;
    }
    Ok(run)
}

struct RoundedSteps<'a, 'b> {
    narrow: FusedSteps<'a, f32>,
    matrix: (&'a Layout, &'a Wells),
    /// Its `x` is the sum.
    wide: &'a mut Workspace,
    b: &'b [f64],
    /// Since the residual was last true.
    iterations: usize,
    has_sum: bool,
    has_failed: bool,
}

impl RoundedSteps<'_, '_> {
    /// Moves `x` into the sum.
    fn add_up(&mut self) {
        let (sum, has_sum) = (self.wide.view(X), self.has_sum);
        self.narrow.drain(|task| {
            // SAFETY: each row belongs to one task.
            let sum = unsafe { sum.slice(task.order.span(&task.rows)) };
            for (sum, &x) in sum.iter_mut().zip(&*task.parts([X])[0]) {
                *sum = if has_sum { *sum } else { 0.0 } + f64::from(x);
            }
        });
        self.has_sum = true;
    }

    /// Replaces `r`, whose squared norm this is, by `b - A x` in `f64`. Returns `[r.r, r0.r]`.
    fn correct(&mut self, squared_norm: f64) -> Sums {
        self.add_up();
        let [sum, copy, product] = self.wide.whole([X, Z, V]);
        // SAFETY: see `run`.
        unsafe {
            (self.narrow.engine).multiply(self.matrix, Input::Own(sum), [copy, product], None)
        };
        let (b, room) = (self.b, View::of(copy));
        let [gap, _] = self.narrow.pass(Flow::Free, |mut task| {
            let span = task.order.span(&task.rows);
            // SAFETY: each row belongs to one task.
            let gap = unsafe { room.slice(span.clone()) };
            task.order.gather(&task.rows, b, gap);
            let [r] = task.parts([R]);
            for ((r, gap), product) in r.iter_mut().zip(&mut *gap).zip(&product[span]) {
                let found = *gap - product;
                (*r, *gap) = (found as f32, found - f64::from(*r));
            }
            [dot(gap, gap), 0.0]
        });
        let [r_r, rho] = self.narrow.pass(Flow::Free, |mut task| {
            let [r, r0] = task.parts([R, R0]);
            [dot(r, r), dot(r0, r)]
        });
        self.narrow.replace_residual(r_r);
        (self.iterations, self.has_failed) = (0, gap > TOLERATED_GAP * squared_norm);
        // The method takes a `rho` of zero for a breakdown.
        [r_r, if self.has_failed { 0.0 } else { rho }]
    }
}

impl Steps for RoundedSteps<'_, '_> {
    fn start(&mut self, b: &[f64]) -> Result<f64> {
        self.narrow.start(b)
    }

    fn first_product(&mut self) -> Result<f64> {
        self.narrow.first_product()
    }

    fn update_s(&mut self, alpha: f64) -> Result<f64> {
        self.narrow.update_s(alpha)
    }

    fn second_product(&mut self) -> Result<[f64; 2]> {
        self.narrow.second_product()
    }

    fn update_x_r(&mut self, alpha: f64, omega: f64) -> Result<[f64; 2]> {
        let sums = self.narrow.update_x_r(alpha, omega)?;
        self.iterations += 1;
        let is_due = self.narrow.fall() < FALLS[usize::from(self.has_sum)]
            || self.iterations >= MOST_ITERATIONS;
        Ok(if is_due { self.correct(sums[0]) } else { sums })
    }

    fn update_p(&mut self, beta: f64, omega: f64) -> Result<()> {
        self.narrow.update_p(beta, omega)
    }

    fn finish(&mut self, alpha: Option<f64>, x: &mut [f64]) -> Result<()> {
        if !self.has_sum {
            return self.narrow.finish(alpha, x);
        }
        self.add_up();
        let ([sum], x) = (self.wide.whole([X]), View::of(x));
        self.narrow.pass(Flow::Free, |task| {
            // SAFETY: each row belongs to one task.
            unsafe { (task.order).scatter(&task.rows, &sum[task.order.span(&task.rows)], x) };
            NO_SUMS
        });
        Ok(())
    }
}
