//! BiCGStab's steps, with one read of the matrix for each half step.
//!
//! Write `M^-1 = upper lower` for the two sweeps, and `w'` for `lower w`. The sweeps are linear, so
//! `p'` and `r'` follow from `v'` and `t'` by the recurrences of `p` and `r`. A half step then
//! needs only the upper sweep before its product, and the lower sweep of the product after it.
//! Each of those shares a pass with the same triangle of `A`. This is Eisenstat's saving, but the
//! iterates and the residual are those of the plain method.
//!
//! An iteration reads both triangles and the diagonal twice, `D^-1` four times, and moves 40
//! vector lengths. Work on a vector waits until a sweep has its rows in the cache.

use super::buffer::View;
use super::engine::Engine;
use super::kernels::HalfStep;
use super::layout::Layout;
use super::rows::Rows;
use super::schedule::Flow;
use super::team::{NO_SUMS, Sums};
use super::vector::{add_scaled, dot, halve, turn};
use super::workspace::Vector::{self, *};
use super::workspace::{Task, Workspace};
use crate::error::Result;
use crate::method::bicgstab::Steps;
use crate::sparse::real::Real;

/// Rounding makes `r'` drift from `lower r` by a part of the largest residual so far. So it is
/// swept afresh whenever the squared norm has fallen by this factor.
const REFRESH: f64 = 1e-12;

/// Adds the rest of the operator times `z` to `v`, in the engine's row order.
pub type Rest<'a, T> = dyn FnMut(&Rows, &[T], &mut [T]) + 'a;

/// One run.
pub struct FusedSteps<'a, T> {
    pub engine: &'a mut Engine,
    layout: &'a Layout,
    rest: &'a mut Rest<'a, T>,
    workspace: &'a mut Workspace<T>,
    /// The length of the last step, by which `x` has yet to move along `z`, and `r'` along `v'`
    /// or `t'`.
    step: f64,
    /// `beta`, once there is an earlier direction.
    beta: Option<f64>,
    /// The latest `r.r`.
    squared_norm: f64,
    /// The largest `r.r` or `s.s` since `r'` was swept.
    peak: f64,
    /// Whether `r'` has to be swept afresh in any case.
    is_stale: bool,
    kernels: HalfStep<T>,
}

impl<'a, T: Real> FusedSteps<'a, T> {
    /// # Safety
    /// The kernels, the layout and the workspace were made for the engine, and nothing writes the layout.
    pub unsafe fn new(
        engine: &'a mut Engine,
        kernels: HalfStep<T>,
        layout: &'a Layout,
        rest: &'a mut Rest<'a, T>,
        workspace: &'a mut Workspace<T>,
    ) -> Self {
        Self {
            kernels,
            is_stale: false,
            engine,
            layout,
            rest,
            workspace,
            step: 0.0,
            beta: None,
            squared_norm: 0.0,
            peak: 0.0,
        }
    }

    pub fn pass(&mut self, flow: Flow, work: impl Fn(Task<T>) -> Sums + Sync) -> Sums {
        let (layout, order, workspace) = (self.layout, &self.engine.rows, &*self.workspace);
        self.engine.team.run(flow, &|rows| {
            work(Task {
                layout,
                order,
                workspace,
                rows,
            })
        })
    }

    /// `r' = lower r`.
    fn sweep_residual(&mut self) {
        let kernel = self.kernels.solve_lower;
        self.pass(Flow::Down, |mut task| {
            let [r, r_swept] = task.parts([R, RSwept]);
            r_swept.copy_from_slice(r);
            // SAFETY: both go down.
            unsafe { task.sweep(kernel, RSwept) };
            NO_SUMS
        });
        (self.peak, self.is_stale) = (self.squared_norm, false);
    }

    /// After `prepare` has put a swept vector in `z`: `z = upper z`, `v = A z` and
    /// `swept = lower v`. Returns what `measure` sums.
    fn half_step(
        &mut self,
        prepare: impl Fn(&mut Task<T>) + Sync,
        swept: Vector,
        measure: impl Fn(&mut Task<T>) -> Sums + Sync,
    ) -> Sums {
        let HalfStep { upper, lower, .. } = self.kernels;
        self.pass(Flow::Up, |mut task| {
            prepare(&mut task);
            // SAFETY: both go up.
            unsafe { task.sweep(upper, Z) };
            NO_SUMS
        });
        self.step = 0.0;
        let [z, v] = self.workspace.scratch();
        (self.rest)(&self.engine.rows, z, v);
        self.pass(Flow::Down, |mut task| {
            // SAFETY: both go down.
            unsafe { task.sweep(lower, swept) };
            measure(&mut task)
        })
    }

    /// Between iterations: by how much `r.r` has fallen since `r'` was swept.
    pub fn fall(&self) -> f64 {
        self.squared_norm / self.peak
    }

    /// Hands `take` each task once `x` has taken its step, and then clears `x`.
    pub fn drain(&mut self, take: impl Fn(&mut Task<T>) + Sync) {
        let step = self.step;
        self.pass(Flow::Free, |mut task| {
            catch_up(&mut task, step);
            take(&mut task);
            for part in task.parts([X, Z]) {
                part.fill(T::zeroed());
            }
            NO_SUMS
        });
    }

    /// Between iterations: goes on from the `r` that a pass has set, whose squared norm this is.
    pub fn replace_residual(&mut self, squared_norm: f64) {
        (self.squared_norm, self.is_stale) = (squared_norm, true);
    }

    /// `r -= step v`. Returns `r.r`, and `r0.r` if it is wanted.
    fn advance(&mut self, step: f64, wants_rho: bool) -> Sums {
        let sums = self.pass(Flow::Free, |mut task| {
            let [r, v, r0] = task.parts([R, V, R0]);
            add_scaled(r, -step, v);
            [dot(r, r), if wants_rho { dot(r0, r) } else { 0.0 }]
        });
        (self.step, self.squared_norm) = (step, sums[0]);
        self.peak = self.peak.max(sums[0]);
        sums
    }
}

impl<T: Real> Steps for FusedSteps<'_, T> {
    fn start(&mut self, b: &[f64]) -> Result<f64> {
        [self.squared_norm, _] = self.pass(Flow::Free, |mut task| {
            let (order, rows) = (task.order, task.rows.clone());
            let [r, r0, x] = task.parts([R, R0, X]);
            order.gather(&rows, b, r);
            r0.copy_from_slice(r);
            x.fill(T::zeroed());
            [dot(r, r), 0.0]
        });
        self.sweep_residual();
        Ok(self.squared_norm)
    }

    fn first_product(&mut self) -> Result<f64> {
        let fresh = self.is_stale || self.squared_norm < REFRESH * self.peak;
        if fresh {
            self.sweep_residual();
        }
        let (beta, omega) = (self.beta, self.step);
        let prepare = |task: &mut Task<T>| match beta {
            None => {
                let [z, r, p] = task.parts([Z, RSwept, PSwept]);
                p.copy_from_slice(r);
                z.copy_from_slice(r);
            }
            Some(beta) => {
                let vectors = task.parts([X, Z, RSwept, PSwept, VSwept, TSwept]);
                turn(vectors, beta, omega, if fresh { 0.0 } else { omega });
            }
        };
        let measure = |task: &mut Task<T>| {
            let [r0, v] = task.parts([R0, V]);
            [dot(r0, v), 0.0]
        };
        Ok(self.half_step(prepare, VSwept, measure)[0])
    }

    fn update_s(&mut self, alpha: f64) -> Result<f64> {
        Ok(self.advance(alpha, false)[0])
    }

    fn second_product(&mut self) -> Result<[f64; 2]> {
        let alpha = self.step;
        let prepare = |task: &mut Task<T>| halve(task.parts([X, Z, RSwept, VSwept]), alpha);
        let measure = |task: &mut Task<T>| {
            let [s, t] = task.parts([R, V]);
            [dot(t, s), dot(t, t)]
        };
        Ok(self.half_step(prepare, TSwept, measure))
    }

    fn update_x_r(&mut self, _alpha: f64, omega: f64) -> Result<[f64; 2]> {
        Ok(self.advance(omega, true))
    }

    fn update_p(&mut self, beta: f64, _omega: f64) -> Result<()> {
        self.beta = Some(beta);
        Ok(())
    }

    fn finish(&mut self, _alpha: Option<f64>, result: &mut [f64]) -> Result<()> {
        let (step, result) = (self.step, View::of(result));
        self.pass(Flow::Free, |mut task| {
            let (order, rows) = (task.order, task.rows.clone());
            catch_up(&mut task, step);
            // SAFETY: each row belongs to one task.
            unsafe { order.scatter(&rows, task.parts([X])[0], result) };
            NO_SUMS
        });
        Ok(())
    }
}

/// Moves `x` by the step that it has yet to take.
fn catch_up<T: Real>(task: &mut Task<T>, step: f64) {
    // After a breakdown `z` may hold a NaN, which a step of zero must not bring in.
    if step != 0.0 {
        let [x, z] = task.parts([X, Z]);
        add_scaled(x, step, z);
    }
}
