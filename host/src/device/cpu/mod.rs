//! The tuned back end for the host's cores. `docs/cpu-gpu.md` describes its design.

mod buffer;
mod factor;
pub mod factoriser;
mod kernels;
mod layout;
mod load;
mod plan;
mod schedule;
mod simd;
mod steps;
mod sweep;
mod team;
#[cfg(test)]
mod tests;
mod triangular;
mod vector;
mod wells;

use std::time::Instant;

pub use simd::vectorised;
pub use triangular::CpuTriangular;

use self::buffer::View;
use self::factor::{Factorisation, Goal};
use self::kernels::Kernels;
use self::layout::Layout;
use self::plan::Plan;
use self::schedule::{Flow, Schedule};
use self::steps::{FusedSteps, Workspace};
use self::sweep::Operands;
use self::team::{NO_SUMS, Team};
use super::backend::{Backend, UpdateSeconds};
use crate::error::Result;
use crate::method::krylov::{PlainSteps, Progress, Run, Stop, bicgstab};
use crate::options::{Options, Precond};
use crate::sparse::matrix::Pattern;
use crate::sparse::wells::Wells;

/// The blocks, the kernels that suit them, and the threads that run those.
struct Engine {
    layout: Layout,
    kernels: Kernels,
    team: Team,
}

impl Engine {
    fn new(pattern: &Pattern, block_size: usize, options: &Options) -> Result<Self> {
        let (schedule, order) = Schedule::new(pattern);
        Ok(Self {
            layout: Layout::new(pattern, order, block_size, options.precond, options.factors)?,
            kernels: Kernels::fastest(block_size, options.factors),
            team: Team::new(schedule, pattern.blocks() * block_size.pow(2), options)?,
        })
    }

    /// Takes the caller's values.
    fn load(&mut self, values: &[f64], goal: Goal) -> Result<()> {
        let job = Factorisation::new(&self.layout, values, goal);
        self.team.run(Flow::Down, &|rows| {
            // SAFETY: each row belongs to one task, and the pass flows down.
            unsafe { (self.kernels.factorise)(&job, rows) };
            NO_SUMS
        });
        Ok(job.outcome()?)
    }

    fn device(&self) -> String {
        let set = self.kernels.instruction_set;
        match self.team.threads() {
            1 => format!("1 host thread, {set}"),
            threads => format!("{threads} host threads, {set}"),
        }
    }
}

pub struct Cpu {
    engine: Engine,
    workspace: Workspace,
    precond: Precond,
    plan: Plan,
}

impl Cpu {
    pub fn new(pattern: &Pattern, block_size: usize, options: &Options) -> Result<Self> {
        let engine = Engine::new(pattern, block_size, options)?;
        Ok(Self {
            workspace: Workspace::new(engine.layout.scalars())?,
            plan: Plan::new(&engine.layout),
            engine,
            precond: options.precond,
        })
    }
}

impl Backend for Cpu {
    fn update(&mut self, values: &[f64]) -> Result<UpdateSeconds> {
        let start = Instant::now();
        let goal = match self.precond {
            Precond::None => Goal::Matrix,
            _ => Goal::Eliminate(&self.plan),
        };
        self.engine.load(values, goal)?;
        Ok(UpdateSeconds {
            factor: start.elapsed().as_secs_f64(),
            pack: 0.0,
        })
    }

    fn checks_values(&self) -> bool {
        true
    }

    fn apply(&mut self, r: &[f64], z: &mut [f64]) -> Result<()> {
        if self.precond == Precond::None {
            z.copy_from_slice(r);
            return Ok(());
        }
        let Engine {
            layout,
            kernels,
            team,
        } = &mut self.engine;
        let ([solved, _], z) = (self.workspace.scratch(), View::of(z));
        team.run(Flow::Down, &|rows| {
            // SAFETY: each row belongs to one task, and the pass flows the kernel's way.
            unsafe {
                layout.gather(&rows, r, solved.slice(layout.span(&rows)));
                (kernels.solve_lower)(layout, rows, Operands::in_place(solved));
            }
            NO_SUMS
        });
        team.run(Flow::Up, &|rows| {
            // SAFETY: as above.
            unsafe {
                (kernels.solve_upper)(layout, rows.clone(), Operands::in_place(solved));
                layout.scatter(&rows, solved.slice(layout.span(&rows)), z);
            }
            NO_SUMS
        });
        Ok(())
    }

    fn set_wells(&mut self, wells: &Wells) -> Result<()> {
        self.workspace.wells = wells::arrange(wells, &self.engine.layout);
        Ok(())
    }

    fn product(&mut self, x: &[f64], y: &mut [f64]) -> Result<()> {
        let Engine {
            layout,
            kernels,
            team,
        } = &mut self.engine;
        let ([input, product], y) = (self.workspace.scratch(), View::of(y));
        let operands = Operands {
            solved: product,
            input,
            product,
        };
        team.run(Flow::Up, &|rows| {
            // SAFETY: each row belongs to one task, and the pass flows the kernel's way.
            unsafe {
                layout.gather(&rows, x, input.slice(layout.span(&rows)));
                (kernels.multiply_upper)(layout, rows, operands);
            }
            NO_SUMS
        });
        // SAFETY: the pass has ended.
        unsafe { wells::subtract(&self.workspace, layout) };
        team.run(Flow::Free, &|rows| {
            // SAFETY: each row belongs to one task, and the input is final.
            unsafe {
                (kernels.multiply_lower)(layout, rows.clone(), operands);
                layout.scatter(&rows, product.slice(layout.span(&rows)), y);
            }
            NO_SUMS
        });
        Ok(())
    }

    fn iterate(
        &mut self,
        b: &[f64],
        x: &mut [f64],
        stop: Stop,
        progress: &mut Progress,
    ) -> Result<Run> {
        if self.precond == Precond::None {
            // With no sweep there is nothing to fuse the product with.
            let identity = |r: &[f64], z: &mut [f64]| {
                z.copy_from_slice(r);
                Ok(())
            };
            let mut steps = PlainSteps::new(b.len(), |x, y| self.product(x, y), identity);
            return bicgstab(&mut steps, b, x, stop, progress);
        }
        let mut steps = FusedSteps::new(&mut self.engine, &self.workspace);
        bicgstab(&mut steps, b, x, stop, progress)
    }

    fn device(&self) -> String {
        self.engine.device()
    }
}
