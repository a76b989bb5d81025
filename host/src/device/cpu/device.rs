//! The host's cores behind the seam.
//!
//! Vectors, matrices and factors serve only the device that made them, and it runs one operation
//! at a time. The `unsafe` calls here rest on that.

use std::sync::Arc;
use std::time::Instant;

use super::buffer::{Buffer, View};
use super::engine::{Engine, Input};
use super::job::Goal;
use super::layout::Layout;
use super::plan::Plan;
use super::rounding::{self, FEWEST_VALUES};
use super::rows::Rows;
use super::schedule::Flow;
use super::steps::{FusedSteps, Rest};
use super::team::NO_SUMS;
use super::vector::{combine, dot};
use super::workspace::Workspace;
use crate::device::composed::Instruments;
use crate::device::threads::Threads;
use crate::error::Result;
use crate::method::bicgstab::bicgstab;
use crate::method::coupling::Coupling;
use crate::method::device::{Device, FactorKind, Job, Planner, Side, Vectors};
use crate::method::host::Host;
use crate::method::krylov::Krylov;
use crate::method::run::Run;
use crate::method::summed::Summed;
use crate::method::system::{Alone, System};
use crate::options::{Method, Options, Precision};
use crate::sparse::matrix::Pattern;
use crate::sparse::wells::Wells;

type Vector = Buffer<f64>;

fn values(vector: &Vector) -> &[f64] {
    // SAFETY: this file writes a vector only where it has `&mut`.
    unsafe { vector.whole() }
}

pub struct Cpu {
    pub(super) engine: Engine,
    workspace: Workspace,
    /// For a run in `f32`, once there has been one.
    narrow: Option<Workspace<f32>>,
    threads: Threads,
    /// Whether a run may read the matrix as `f32`, and whether one has since that was last set.
    may_round: bool,
    has_rounded: bool,
}

pub struct CpuMatrix {
    pattern: Arc<Pattern>,
    /// The layout of the factors that took its values, if they did.
    twin: Option<Arc<Layout>>,
    /// Made when it first takes values alone.
    own: Option<Layout>,
    /// In the engine's row order.
    wells: Wells,
}

impl CpuMatrix {
    /// Its layout and its wells, if these factors took its values.
    pub(super) fn shared_with(&self, factors: &CpuFactors) -> Option<(&Layout, &Wells)> {
        let layout = (self.twin.as_ref()).filter(|twin| Arc::ptr_eq(twin, &factors.layout))?;
        Some((layout, &self.wells))
    }

    fn parts(&self) -> (&Layout, &Wells) {
        let layout = self.twin.as_deref().or(self.own.as_ref());
        (layout.expect("it was given values"), &self.wells)
    }
}

pub struct CpuFactors {
    layout: Arc<Layout>,
    /// None for the identity.
    plan: Option<Plan>,
}

impl Cpu {
    pub fn new(pattern: &Pattern, block_size: usize, options: &Options) -> Result<Self> {
        let threads = Threads::new(options);
        let engine = Engine::new(pattern, block_size, options, &threads)?;
        Ok(Self {
            workspace: Workspace::new(engine.rows.scalars())?,
            narrow: None,
            engine,
            threads,
            may_round: true,
            has_rounded: false,
        })
    }

    fn exact_steps<'a>(
        &'a mut self,
        layout: &'a Layout,
        rest: &'a mut Rest<'a, f64>,
    ) -> FusedSteps<'a, f64> {
        let kernels = self.engine.kernels.exact();
        // SAFETY: see the top.
        unsafe { FusedSteps::new(&mut self.engine, kernels, layout, rest, &mut self.workspace) }
    }

    fn run_rounded(&mut self, (layout, wells): (&Layout, &Wells), job: &mut Job) -> Result<Run> {
        let narrow = match &mut self.narrow {
            Some(workspace) => workspace,
            none => none.insert(Workspace::new(job.b.len())?),
        };
        let rest = &mut |_: &Rows, z: &[f32], v: &mut [f32]| wells.subtract_product(z, v);
        let kernels = self.engine.kernels.rounded;
        // SAFETY: see the top.
        unsafe {
            let steps = FusedSteps::new(&mut self.engine, kernels, layout, rest, narrow);
            rounding::run(steps, (layout, wells), &mut self.workspace, job)
        }
    }

    /// With no sweep there is nothing to fuse the product with. The sums go in the caller's order,
    /// as on `reference`, since unpreconditioned counts swing with every rounding.
    fn run_unpreconditioned(&mut self, matrix: &CpuMatrix, job: &mut Job) -> Result<Run> {
        let length = job.b.len();
        let mut system = System {
            space: &mut Host(length),
            operator: &mut |x: &[f64], y: &mut [f64]| {
                self.fused_product(matrix, x, y).expect("it is offered")
            },
            preconditioner: &mut |r: &[f64], z: &mut [f64]| {
                z.copy_from_slice(r);
                Ok(())
            },
            communicator: &Alone,
        };
        Krylov::new(&Options::default(), length).run(&mut system, job)
    }
}

impl Planner for Cpu {
    type Device = Self;

    fn matrix(&mut self, pattern: &Arc<Pattern>) -> Result<CpuMatrix> {
        Ok(CpuMatrix {
            pattern: pattern.clone(),
            twin: None,
            own: None,
            wells: Wells::default(),
        })
    }

    fn factors(&mut self, pattern: &Arc<Pattern>, kind: FactorKind) -> Result<CpuFactors> {
        let layout = Arc::new(self.engine.layout(pattern, kind)?);
        let plan = Plan::of_kind(&layout, kind)?;
        Ok(CpuFactors { layout, plan })
    }

    fn finish(self) -> Result<Self> {
        Ok(self)
    }
}

impl Vectors for Cpu {
    type Vector = Vector;

    fn vectors(&mut self, _: Side, count: usize) -> Result<Vec<Vector>> {
        let length = self.engine.rows.scalars();
        (0..count).map(|_| Buffer::new(length)).collect()
    }

    fn upload(&mut self, from: &[f64], to: &mut Vector) -> Result<()> {
        let (order, to) = (&self.engine.rows, to.view());
        self.engine.team.run(Flow::Free, &|rows| {
            // SAFETY: each row belongs to one task.
            order.gather(&rows, from, unsafe { to.slice(order.span(&rows)) });
            NO_SUMS
        });
        Ok(())
    }

    fn download(&mut self, from: &Vector, to: &mut [f64]) -> Result<()> {
        let (order, from, to) = (&self.engine.rows, from.view(), View::of(to));
        self.engine.team.run(Flow::Free, &|rows| {
            // SAFETY: each row belongs to one task.
            unsafe { order.scatter(&rows, from.shared(order.span(&rows)), to) };
            NO_SUMS
        });
        Ok(())
    }

    fn combine(&mut self, y: &mut Vector, keep: f64, terms: &[(f64, &Vector)]) -> Result<()> {
        let (order, y) = (&self.engine.rows, y.view());
        self.engine.team.run(Flow::Free, &|rows| {
            let span = order.span(&rows);
            let terms = terms
                .iter()
                .map(|&(factor, x)| (factor, &values(x)[span.clone()]));
            // SAFETY: each row belongs to one task.
            combine(unsafe { y.slice(span.clone()) }, keep, terms);
            NO_SUMS
        });
        Ok(())
    }

    fn dots(&mut self, x: &Vector, others: &[&Vector]) -> Result<Vec<f64>> {
        let order = &self.engine.rows;
        Ok(self.engine.team.sums(others.len(), &|rows, sums| {
            let span = order.span(&rows);
            for (sum, other) in sums.iter_mut().zip(others) {
                *sum = dot(&values(x)[span.clone()], &values(other)[span.clone()]);
            }
        }))
    }
}

impl Device for Cpu {
    type Matrix = CpuMatrix;
    type Factors = CpuFactors;

    fn load(&mut self, matrix: &mut CpuMatrix, values: &[f64]) -> Result<()> {
        let layout = match &mut matrix.own {
            Some(layout) => layout,
            none => none.insert(self.engine.layout(&matrix.pattern, FactorKind::Identity)?),
        };
        matrix.twin = None;
        // SAFETY: see the top.
        unsafe { self.engine.load(layout, values, Goal::Matrix) }
    }

    fn holds(&mut self, matrix: &CpuMatrix, values: &[f64]) -> Result<bool> {
        // SAFETY: see the top.
        Ok(unsafe { self.engine.holds(matrix.parts().0, values) })
    }

    fn set_wells(&mut self, matrix: &mut CpuMatrix, wells: &Wells) -> Result<()> {
        let new_of_old = self.engine.rows.permutation.new_of_old();
        matrix.wells = wells.renumbered(|cell| new_of_old[cell as usize]);
        Ok(())
    }

    fn product(&mut self, matrix: &CpuMatrix, x: &Vector, y: &mut Vector) -> Result<()> {
        let [copy, _] = self.workspace.scratch();
        let vectors = [copy, y.values_mut()];
        // SAFETY: see the top.
        unsafe { (self.engine).multiply(matrix.parts(), Input::Own(values(x)), vectors, None) };
        Ok(())
    }

    fn factorise(
        &mut self,
        factors: &mut CpuFactors,
        values: &[f64],
        twin: Option<&mut CpuMatrix>,
    ) -> Result<f64> {
        let start = Instant::now();
        if let Some(matrix) = twin {
            matrix.twin = Some(factors.layout.clone());
        }
        let goal = factors.plan.as_ref().map_or(Goal::Matrix, Goal::Eliminate);
        // SAFETY: see the top.
        unsafe { self.engine.load(&factors.layout, values, goal) }?;
        Ok(start.elapsed().as_secs_f64())
    }

    fn sweep(&mut self, factors: &CpuFactors, r: &Vector, z: &mut Vector) -> Result<()> {
        if factors.plan.is_none() {
            return self.combine(z, 0.0, &[(1.0, r)]);
        }
        let (sweeps, z) = (self.engine.kernels.preconditioner(), z.values_mut());
        // SAFETY: see the top.
        unsafe {
            (self.engine).substitute(&factors.layout, &sweeps, Input::Own(values(r)), z, None);
        }
        Ok(())
    }

    fn fused_product(
        &mut self,
        matrix: &CpuMatrix,
        x: &[f64],
        y: &mut [f64],
    ) -> Option<Result<()>> {
        let vectors = self.workspace.scratch();
        // SAFETY: see the top.
        unsafe { (self.engine).multiply(matrix.parts(), Input::Caller(x), vectors, Some(y)) };
        Some(Ok(()))
    }

    fn fused_sweep(
        &mut self,
        factors: &CpuFactors,
        r: &[f64],
        z: &mut [f64],
    ) -> Option<Result<()>> {
        if factors.plan.is_none() {
            z.copy_from_slice(r);
            return Some(Ok(()));
        }
        let (sweeps, [solved, _]) = (
            self.engine.kernels.preconditioner(),
            self.workspace.scratch(),
        );
        // SAFETY: see the top.
        unsafe {
            (self.engine).substitute(&factors.layout, &sweeps, Input::Caller(r), solved, Some(z));
        }
        Some(Ok(()))
    }

    /// Every value of `r` has a part in `z`, so one look at that serves for both.
    fn fused_finite_sweep(&mut self, factors: &CpuFactors, r: &[f64], z: &mut [f64]) -> bool {
        let [solved, _] = self.workspace.scratch();
        // SAFETY: see the top.
        factors.plan.is_some()
            && unsafe { self.engine.apply_if_finite(&factors.layout, r, solved, z) }
    }

    fn fused_run(
        &mut self,
        method: Method,
        matrix: &CpuMatrix,
        factors: &CpuFactors,
        job: &mut Job,
    ) -> Option<Result<Run>> {
        if method != Method::Bicgstab {
            return None;
        }
        if factors.plan.is_none() {
            return Some(self.run_unpreconditioned(matrix, job));
        }
        // One read of a block serves the sweep and the product only if they share it.
        let (layout, wells) = matrix.shared_with(factors)?;
        let is_large = layout.blocks() * layout.block_size.pow(2) >= FEWEST_VALUES;
        self.has_rounded = layout.precision == Precision::F32 && is_large && self.may_round;
        if self.has_rounded {
            return Some(self.run_rounded((layout, wells), job));
        }
        let rest = &mut |_: &Rows, z: &[f64], v: &mut [f64]| wells.subtract_product(z, v);
        let mut steps = self.exact_steps(layout, rest);
        Some(bicgstab(&mut steps, job.b, job.x, job.stop, job.progress))
    }

    fn fused_coupled_run(
        &mut self,
        matrix: &CpuMatrix,
        factors: &CpuFactors,
        coupling: &mut Coupling,
        job: &mut Job,
    ) -> Option<Result<Run>> {
        let (layout, wells) = (matrix.shared_with(factors)).filter(|_| factors.plan.is_some())?;
        Some(coupling.begin(Ok(())).and_then(|()| {
            let rest = &mut |order: &Rows, z: &[f64], v: &mut [f64]| {
                wells.subtract_product(z, v);
                order.add_term(coupling.term, z, v);
            };
            let mut steps = Summed(self.exact_steps(layout, rest), coupling.communicator);
            bicgstab(&mut steps, job.b, job.x, job.stop, job.progress)
        }))
    }
}

impl Instruments for Cpu {
    fn describe(&self) -> String {
        self.engine.describe()
    }

    fn allow_rounding(&mut self, allowed: bool) -> bool {
        self.may_round = allowed;
        std::mem::take(&mut self.has_rounded)
    }

    fn threads(&self) -> Option<Threads> {
        Some(self.threads.clone())
    }
}
