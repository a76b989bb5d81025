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

use std::array::from_fn;
use std::ops::Range;

use super::buffer::{Buffer, View};
use super::engine::Engine;
use super::kernels::{HalfStep, SweepFn};
use super::layout::Layout;
use super::rounding::Rounding;
use super::rows::Rows;
use super::schedule::Flow;
use super::sweep::Operands;
use super::team::{NO_SUMS, Sums};
use super::vector::{add_scaled, dot, halve, turn};
use crate::error::Result;
use crate::method::bicgstab::Steps;

/// Rounding makes `r'` drift from `lower r` by a part of the largest residual so far. So it is
/// swept afresh whenever the squared norm has fallen by this factor.
const REFRESH: f64 = 1e-12;

#[derive(Clone, Copy)]
enum Vector {
    X,
    /// `r`, or `s` between the half steps.
    R,
    R0,
    /// The latest `M^-1 p` or `M^-1 s`.
    Z,
    /// The latest product: `v` or `t`.
    V,
    RSwept,
    PSwept,
    VSwept,
    TSwept,
}
use Vector::*;

/// Room for every [`Vector`].
pub struct Workspace {
    values: Buffer<f64>,
    length: usize,
    stride: usize,
}

impl Workspace {
    pub fn new(length: usize) -> Result<Self> {
        // Vectors start at different places in a page, or they would share their cache sets.
        let stride = length.next_multiple_of(512) + 56;
        Ok(Self {
            values: Buffer::new(stride * (TSwept as usize + 1))?,
            length,
            stride,
        })
    }

    /// The input and the result of a half step's product, which are free between runs.
    pub fn scratch(&mut self) -> [&mut [f64]; 2] {
        let parts = [Z, V].map(|vector| vector as usize * self.stride);
        let parts = parts.map(|start| start..start + self.length);
        (self.values.values_mut().get_disjoint_mut(parts)).expect("the vectors lie apart")
    }

    #[inline(always)]
    fn view(&self, vector: Vector) -> View<'_> {
        let start = vector as usize * self.stride;
        self.values.view().part(start..start + self.length)
    }
}

/// One task of a pass, which owns its rows of every vector.
struct Task<'a> {
    layout: &'a Layout,
    order: &'a Rows,
    workspace: &'a Workspace,
    rows: Range<usize>,
}

impl Task<'_> {
    #[inline(always)]
    fn parts<const N: usize>(&mut self, vectors: [Vector; N]) -> [&mut [f64]; N] {
        let named = vectors
            .iter()
            .fold(0, |set, &name| set | 1_u32 << name as u32);
        assert_eq!(named.count_ones() as usize, N);
        let span = self.order.span(&self.rows);
        // SAFETY: the vectors differ, and the task owns these rows. Other tasks read them only
        // in a sweep: of its solution after this task, and of its input, which no task changes.
        from_fn(|i| unsafe { self.workspace.view(vectors[i]).slice(span.clone()) })
    }

    /// # Safety
    /// The pass flows the kernel's way.
    #[inline(always)]
    unsafe fn sweep(&mut self, kernel: SweepFn, solved: Vector) {
        let operands = Operands {
            solved: self.workspace.view(solved),
            input: self.workspace.view(Z),
            product: self.workspace.view(V),
        };
        // SAFETY: the engine chose the kernel for this layout, and the flow makes final what it reads.
        unsafe { kernel(self.layout, self.rows.clone(), operands) }
    }
}

/// Adds the rest of the operator times `z` to `v`, in the engine's row order.
pub type Rest<'a> = dyn FnMut(&Rows, &[f64], &mut [f64]) + 'a;

/// One run.
pub struct FusedSteps<'a> {
    engine: &'a mut Engine,
    layout: &'a Layout,
    rest: &'a mut Rest<'a>,
    workspace: &'a mut Workspace,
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
    kernels: HalfStep,
    /// While the kernels read the narrow matrix.
    rounding: Option<Rounding>,
}

impl<'a> FusedSteps<'a> {
    /// # Safety
    /// The layout and the workspace were made for the engine, and nothing writes the layout.
    pub unsafe fn new(
        engine: &'a mut Engine,
        layout: &'a Layout,
        rest: &'a mut Rest<'a>,
        workspace: &'a mut Workspace,
    ) -> Self {
        Self {
            kernels: engine.kernels.exact(),
            rounding: None,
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

    /// On the narrow matrix, for a run that no other process shares: it decides by its own norms.
    pub fn rounded(mut self) -> Self {
        (self.kernels, self.rounding) = (self.engine.kernels.rounded, Some(Rounding::default()));
        self
    }

    fn pass(&mut self, flow: Flow, work: impl Fn(Task) -> Sums + Sync) -> Sums {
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
        prepare: impl Fn(&mut Task) + Sync,
        swept: Vector,
        measure: impl Fn(&mut Task) -> Sums + Sync,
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

    /// Replaces `r` by `r0 - A x`, with the matrix as it was given. Returns `[r.r, r0.r]`.
    fn correct(&mut self) -> Sums {
        let (step, kernels) = (self.step, &self.engine.kernels);
        let (upper, lower) = (kernels.multiply_upper, kernels.multiply_lower);
        self.pass(Flow::Up, |mut task| {
            let [x, z] = task.parts([X, Z]);
            add_scaled(x, step, z);
            z.copy_from_slice(x);
            // SAFETY: both go up.
            unsafe { task.sweep(upper, Z) };
            NO_SUMS
        });
        let [z, v] = self.workspace.scratch();
        (self.rest)(&self.engine.rows, z, v);
        let [gap, _] = self.pass(Flow::Free, |mut task| {
            // SAFETY: its input is final.
            unsafe { task.sweep(lower, Z) };
            let [r, r0, v] = task.parts([R, R0, V]);
            for ((r, b), v) in r.iter_mut().zip(r0).zip(&mut *v) {
                (*r, *v) = (*b - *v, *b - *v - *r);
            }
            [dot(v, v), 0.0]
        });
        let sums = self.pass(Flow::Free, |mut task| {
            let [r, r0, z] = task.parts([R, R0, Z]);
            // `x` has taken its step.
            z.fill(0.0);
            [dot(r, r), dot(r0, r)]
        });
        self.rounding = Rounding::after(gap, self.squared_norm);
        if self.rounding.is_none() {
            self.kernels = self.engine.kernels.exact();
        }
        (self.squared_norm, self.is_stale) = (sums[0], true);
        sums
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

impl Steps for FusedSteps<'_> {
    fn start(&mut self, b: &[f64]) -> Result<f64> {
        [self.squared_norm, _] = self.pass(Flow::Free, |mut task| {
            let (order, rows) = (task.order, task.rows.clone());
            let [r, r0, x] = task.parts([R, R0, X]);
            order.gather(&rows, b, r);
            r0.copy_from_slice(r);
            x.fill(0.0);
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
        let prepare = |task: &mut Task| match beta {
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
        let measure = |task: &mut Task| {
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
        let prepare = |task: &mut Task| halve(task.parts([X, Z, RSwept, VSwept]), alpha);
        let measure = |task: &mut Task| {
            let [s, t] = task.parts([R, V]);
            [dot(t, s), dot(t, t)]
        };
        Ok(self.half_step(prepare, TSwept, measure))
    }

    fn update_x_r(&mut self, _alpha: f64, omega: f64) -> Result<[f64; 2]> {
        let sums = self.advance(omega, true);
        let fall = self.squared_norm / self.peak;
        let is_due = self.rounding.as_mut().is_some_and(|it| it.is_due(fall));
        Ok(if is_due { self.correct() } else { sums })
    }

    fn update_p(&mut self, beta: f64, _omega: f64) -> Result<()> {
        self.beta = Some(beta);
        Ok(())
    }

    fn finish(&mut self, _alpha: Option<f64>, result: &mut [f64]) -> Result<()> {
        let (step, result) = (self.step, View::of(result));
        self.pass(Flow::Free, |mut task| {
            let (order, rows) = (task.order, task.rows.clone());
            let [x, z] = task.parts([X, Z]);
            // After a breakdown `z` may hold a NaN, which a step of zero must not bring in.
            if step != 0.0 {
                add_scaled(x, step, z);
            }
            // SAFETY: each row belongs to one task.
            unsafe { order.scatter(&rows, x, result) };
            NO_SUMS
        });
        Ok(())
    }
}
