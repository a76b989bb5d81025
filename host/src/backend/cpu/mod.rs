//! The tuned back end for the host's cores. `docs/cpu-gpu.md` describes its design.

mod buffer;
mod factor;
mod layout;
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

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

pub use triangular::CpuTriangular;

use self::buffer::View;
use self::layout::Layout;
use self::schedule::{Flow, Schedule};
use self::steps::{FusedSteps, Workspace};
use self::sweep::{Kernels, Operands};
use self::team::{NO_SUMS, Team};
use super::{Backend, UpdateSeconds};
use crate::krylov::{PlainSteps, Progress, Run, Stop, bicgstab};
use crate::matrix::Pattern;
use crate::{Options, Precision, Precond, Result, Wells};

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
            team: Team::new(schedule, options)?,
        })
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
    precision: Precision,
}

impl Cpu {
    pub fn new(pattern: &Pattern, block_size: usize, options: &Options) -> Result<Self> {
        let engine = Engine::new(pattern, block_size, options)?;
        Ok(Self {
            workspace: Workspace::new(engine.layout.scalars())?,
            engine,
            precond: options.precond,
            precision: options.factors,
        })
    }
}

impl Backend for Cpu {
    fn update(&mut self, values: &[f64]) -> Result<UpdateSeconds> {
        let start = Instant::now();
        let Engine { layout, team, .. } = &mut self.engine;
        let first_failure = Mutex::new(None);
        let report = |error| {
            let mut first = first_failure.lock().unwrap_or_else(PoisonError::into_inner);
            *first = first
                .iter()
                .copied()
                .chain([error])
                .min_by_key(factor::precedence);
        };
        team.run(Flow::Down, &|rows| {
            // SAFETY: each row belongs to one task, and the pass flows down.
            unsafe {
                match self.precond {
                    Precond::None => layout.load(rows, values, &layout.diagonal),
                    _ => layout.factorise(rows, values, self.precision, &report),
                }
            }
            NO_SUMS
        });
        match first_failure
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
        {
            Some(error) => Err(error.into()),
            None => Ok(UpdateSeconds {
                factor: start.elapsed().as_secs_f64(),
                pack: 0.0,
            }),
        }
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
