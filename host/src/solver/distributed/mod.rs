//! One system over several MPI ranks, with block-Jacobi preconditioning.
//!
//! Each rank passes only its own block rows, and the ranks' rows follow one another in rank order.
//! A rank factorises its diagonal part on any back end. The host drives the loop, exchanging halos
//! and adding up dot products.
//!
//! Every call is collective. If it fails on one rank, it returns the same [`Error::Rank`] on all.
//!
//! ```no_run
//! use ilufab::distributed::{DistributedSolver, mpi::traits::Communicator};
//! use ilufab::{BackendKind, Options};
//!
//! let universe = ilufab::distributed::mpi::initialize().unwrap();
//! let world = universe.world();
//! // One row on each rank, coupled to the row before it.
//! let (columns, values) = match world.rank() as u32 {
//!     0 => (vec![0], vec![4.0]),
//!     row => (vec![row - 1, row], vec![-1.0, 4.0]),
//! };
//! let options = Options::new(BackendKind::Cpu);
//! let mut solver = DistributedSolver::new(&world, &[0, columns.len() as u32], &columns, 1, &options)?;
//! solver.factorise(&values)?;
//! let mut x = [0.0];
//! assert!(solver.solve(&[1.0], &mut x)?.converged);
//! # Ok::<(), ilufab::Error>(())
//! ```

mod halo;
mod ranks;
mod split;

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use halo::Halo;
pub use mpi;
use mpi::topology::SimpleCommunicator;
pub use ranks::agree;
use split::Split;

use super::analysis::Analysis;
use super::report::{Report, Step};
use super::restart::{self, Problem};
use super::solve::Solver;
use crate::error::{Error, Result};
use crate::method::device::Job;
use crate::method::host::Host;
use crate::method::krylov::Krylov;
use crate::method::run::{Progress, Run, Stop};
use crate::method::system::System;
use crate::options::Options;
use crate::sparse::matrix::{Pattern, check_block_size, check_vector};

/// A rank's part of a solver.
pub struct DistributedSolver<'a> {
    world: &'a SimpleCommunicator,
    options: Options,
    split: Split,
    halo: Halo,
    /// Of the diagonal part. A rank without rows has none.
    analysis: Option<Analysis>,
    krylov: Krylov<Vec<f64>>,
    work: [Vec<f64>; 2],
}

impl<'a> DistributedSolver<'a> {
    /// Analyses this rank's rows, in compressed form with global, rising block columns.
    pub fn new(
        world: &'a SimpleCommunicator,
        row_starts: &[u32],
        columns: &[u32],
        block_size: usize,
        options: &Options,
    ) -> Result<Self> {
        Self::new_with(world, row_starts, columns, block_size, options, |pattern| {
            Analysis::new(pattern, block_size, options)
        })
    }

    /// [`Self::new`], where `analyse` prepares the diagonal part, say on this rank's own board.
    pub fn new_with(
        world: &'a SimpleCommunicator,
        row_starts: &[u32],
        columns: &[u32],
        block_size: usize,
        options: &Options,
        analyse: impl FnOnce(&Arc<Pattern>) -> Result<Analysis>,
    ) -> Result<Self> {
        let first_rows = ranks::first_rows(world, row_starts.len().saturating_sub(1));
        let settings = [
            block_size as f64,
            options.tol,
            options.max_iter as f64,
            options.method as u8 as f64,
            options.restart as f64,
        ];
        let is_shared = ranks::all_equal(world, settings);
        let prepare = || {
            options.check()?;
            check_block_size(block_size)?;
            if !is_shared {
                let message = "the ranks differ in block size, tolerance or iteration limit, or in the method";
                return Err(Error::Unsupported(message.into()));
            }
            let own = ranks::own_rows(world, &first_rows)?;
            let split = Split::new(row_starts, columns, block_size, own, &first_rows)?;
            let analysis = (split.own.rows() > 0).then(|| analyse(&split.own));
            Ok((analysis.transpose()?, split))
        };
        let (analysis, split) = agree(world, prepare())?;
        Ok(Self {
            halo: Halo::new(world, &first_rows, &split.ghosts, block_size),
            work: std::array::from_fn(|_| vec![0.0; split.own.rows() * block_size]),
            krylov: Krylov::new(options, first_rows[first_rows.len() - 1] * block_size),
            options: *options,
            world,
            split,
            analysis,
        })
    }

    /// Takes the row-major blocks of this rank's rows. Call it again for each new set of values.
    pub fn factorise(&mut self, values: &[f64]) -> Result<()> {
        let done = self.split.set_values(values).and_then(|()| {
            let factorise =
                |analysis: &mut Analysis| analysis.factorise(&self.split.own_values).map(drop);
            self.analysis.as_mut().map_or(Ok(()), factorise)
        });
        agree(self.world, done.map_err(|error| self.split.explain(error)))
    }

    /// Solves `A x = b` from the `x` given, on this rank's rows of both.
    ///
    /// The report is the same on all ranks, except for its times, device and cycles.
    pub fn solve(&mut self, b: &[f64], x: &mut [f64]) -> Result<Report> {
        self.solve_with(b, x, |_| ControlFlow::Continue(()))
    }

    /// [`Self::solve`], with a callback that sees the progress. Any rank may cancel for all.
    pub fn solve_with(
        &mut self,
        b: &[f64],
        x: &mut [f64],
        mut progress: impl FnMut(Step) -> ControlFlow<()>,
    ) -> Result<Report> {
        let (start, world, length) = (Instant::now(), self.world, self.work[0].len());
        let checked = check_vector("this rank's right-hand side", length, b)
            .and_then(|()| check_vector("this rank's initial guess", length, x));
        agree(world, checked.map_err(Error::from))?;
        let resumed =
            (self.analysis.as_mut()).map(|it| it.resume_unchanged(&self.split.own_values));
        let mut part = Part {
            local: Local {
                solver: agree(world, resumed.transpose())?,
                failure: None,
            },
            krylov: &mut self.krylov,
            split: &self.split,
            halo: &mut self.halo,
            world,
        };
        let mut progress = |step| match ranks::all(world, progress(step).is_continue()) {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        let mut report = restart::solve(
            &mut part,
            &self.options,
            &mut self.work,
            b,
            x,
            &mut progress,
        )?;
        if let Some(solver) = &part.local.solver {
            solver.describe(&mut report);
        }
        report.seconds.solve = start.elapsed().as_secs_f64();
        Ok(report)
    }
}

/// A rank's part of a running solve.
struct Part<'a> {
    world: &'a SimpleCommunicator,
    split: &'a Split,
    halo: &'a mut Halo,
    krylov: &'a mut Krylov<Vec<f64>>,
    local: Local<'a>,
}

/// The solver of a rank's diagonal part, and its first failure in a run.
struct Local<'a> {
    solver: Option<Solver<'a>>,
    failure: Option<Error>,
}

impl Local<'_> {
    /// A rank that fails must not leave the others waiting. It goes on with NaN, which ends the
    /// run on all ranks at the next dot product.
    fn run(&mut self, to: &mut [f64], run: impl FnOnce(&mut Solver, &mut [f64]) -> Result<()>) {
        if let (Some(solver), None) = (&mut self.solver, &self.failure) {
            self.failure = run(solver, to).err();
        }
        if self.failure.is_some() {
            to.fill(f64::NAN);
        }
    }
}

impl Problem for Part<'_> {
    fn everywhere(&self, holds: bool) -> bool {
        ranks::all(self.world, holds)
    }

    fn whole_norm(&self, own: f64) -> f64 {
        let norms = ranks::gather(self.world, [own]);
        norms.into_iter().fold(0.0, |sum, [norm]| sum.hypot(norm))
    }

    fn residual(&mut self, b: &[f64], x: &[f64], r: &mut [f64]) -> Result<()> {
        let ghosts = self.halo.exchange(self.world, x);
        self.split.residual(b, x, ghosts, r);
        Ok(())
    }

    fn correct(
        &mut self,
        residual: &mut [f64],
        correction: &mut [f64],
        stop: Stop,
        progress: &mut Progress,
    ) -> Result<Run> {
        let (world, space) = (self.world, &mut Host(residual.len()));
        agree(world, self.krylov.reserve(space, stop).map(drop))?;
        let local = RefCell::new(&mut self.local);
        let mut system = System {
            space,
            operator: &mut |x: &[f64], y: &mut [f64]| {
                local.borrow_mut().run(y, |solver, y| solver.product(x, y));
                self.split.add_coupling(self.halo.exchange(world, x), y);
                Ok(())
            },
            preconditioner: &mut |r: &[f64], z: &mut [f64]| {
                local.borrow_mut().run(z, |solver, z| solver.apply(r, z));
                Ok(())
            },
            communicator: world,
        };
        let job = &mut Job {
            b: residual,
            x: correction,
            stop,
            progress,
        };
        let run = self.krylov.run(&mut system, job);
        let failure = self
            .local
            .failure
            .take()
            .map(|error| self.split.explain(error));
        agree(world, failure.map_or(run, Err))
    }
}
