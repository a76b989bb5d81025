//! The passes over a layout: new values, sweeps and products.

use std::ops::Range;

use super::buffer::View;
use super::job::{Goal, LoadJob};
use super::kernels::{Kernels, SweepFn};
use super::layout::Layout;
use super::load;
use super::rows::Rows;
use super::schedule::{Flow, Schedule};
use super::sweep::Operands;
use super::team::{NO_SUMS, Team};
use super::vector::are_finite;
use crate::device::threads::Threads;
use crate::device::vectorised::vectorised;
use crate::error::Result;
use crate::method::device::FactorKind;
use crate::options::{Options, Precision};
use crate::sparse::matrix::Pattern;
use crate::sparse::order::Permutation;
use crate::sparse::wells::Wells;

/// A row order, the kernels that suit it, and the threads that run those.
pub struct Engine {
    pub rows: Rows,
    pub kernels: Kernels,
    pub team: Team,
    precision: Precision,
}

/// Where a pass takes its input from.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// A vector in the caller's order.
    Caller(&'a [f64]),
    /// A vector in the engine's order.
    Own(&'a [f64]),
}

impl Input<'_> {
    fn copy(self, order: &Rows, rows: &Range<usize>, part: &mut [f64]) {
        match self {
            Self::Caller(vector) => order.gather(rows, vector, part),
            Self::Own(vector) => part.copy_from_slice(&vector[order.span(rows)]),
        }
    }
}

impl Engine {
    pub fn new(
        pattern: &Pattern,
        block_size: usize,
        options: &Options,
        threads: &Threads,
    ) -> Result<Self> {
        let (schedule, order) = Schedule::new(pattern)?;
        let values = pattern.blocks() * block_size.pow(2);
        Ok(Self {
            rows: Rows {
                permutation: Permutation::new(order)?,
                block_size,
            },
            kernels: Kernels::fastest(block_size, options.factors),
            team: Team::new(schedule, values, options, threads)?,
            precision: options.factors,
        })
    }

    /// Room for a pattern within the engine's own.
    pub fn layout(&self, pattern: &Pattern, kind: FactorKind) -> Result<Layout> {
        Layout::new(pattern, &self.rows, kind, self.precision)
    }

    /// Takes the caller's values.
    ///
    /// # Safety
    /// The layout, and the plan in `goal`, are this engine's, and nothing else uses the layout.
    pub unsafe fn load(&mut self, layout: &Layout, values: &[f64], goal: Goal) -> Result<()> {
        let job = LoadJob::new(layout, values, goal);
        self.team.run(Flow::Down, &|rows| {
            // SAFETY: each row belongs to one task, and the pass flows down.
            unsafe { (self.kernels.factorise)(&job, rows) };
            NO_SUMS
        });
        Ok(job.outcome()?)
    }

    /// Whether a layout's matrix has these values.
    ///
    /// # Safety
    /// Nothing writes the layout meanwhile.
    pub unsafe fn holds(&mut self, layout: &Layout, values: &[f64]) -> bool {
        // SAFETY: the caller's promise.
        let differs = |rows| f64::from(!unsafe { load::holds(layout, values, rows) });
        self.team.run(Flow::Free, &|rows| [differs(rows), 0.0]) == NO_SUMS
    }

    /// Copies `input` into `solved`, runs the `sweeps` on it in place, and copies it out into
    /// `result`, in the caller's order.
    ///
    /// # Safety
    /// The layout is this engine's, and nothing writes it meanwhile. Each sweep is one of the
    /// engine's, with its own flow.
    pub unsafe fn substitute(
        &mut self,
        layout: &Layout,
        sweeps: &[(SweepFn, Flow)],
        input: Input,
        solved: &mut [f64],
        result: Option<&mut [f64]>,
    ) {
        let order = &self.rows;
        assert_eq!(solved.len(), order.scalars());
        let (solved, result) = (View::of(solved), result.map(View::of));
        for (index, &(sweep, flow)) in sweeps.iter().enumerate() {
            let result = result.filter(|_| index + 1 == sweeps.len());
            self.team.run(flow, &|rows| {
                // SAFETY: each row belongs to one task, and the pass flows the kernel's way.
                unsafe {
                    if index == 0 {
                        input.copy(order, &rows, solved.slice(order.span(&rows)));
                    }
                    sweep(layout, rows.clone(), Operands::in_place(solved));
                    if let Some(result) = result {
                        order.scatter(&rows, solved.shared(order.span(&rows)), result);
                    }
                }
                NO_SUMS
            });
        }
    }

    /// `z = M^-1 r` by way of `solved`, if that is finite. Otherwise it returns false, and `z` stays.
    ///
    /// # Safety
    /// The layout is this engine's and holds factors, and nothing writes it meanwhile.
    pub unsafe fn apply_if_finite(
        &mut self,
        layout: &Layout,
        r: &[f64],
        solved: &mut [f64],
        z: &mut [f64],
    ) -> bool {
        let (order, kernels) = (&self.rows, &self.kernels);
        assert_eq!([r.len(), solved.len(), z.len()], [order.scalars(); 3]);
        let (solved, z) = (View::of(solved), View::of(z));
        let operands = Operands {
            input: View::of_shared(r),
            ..Operands::in_place(solved)
        };
        self.team.run(Flow::Down, &|rows| {
            // SAFETY: each row belongs to one task, and the pass flows the kernel's way.
            unsafe { (kernels.apply_lower_to_given)(layout, rows, operands) };
            NO_SUMS
        });
        let faults = self.team.run(Flow::Up, &|rows| {
            // SAFETY: each row belongs to one task, and the pass flows the kernel's way.
            let part = unsafe {
                (kernels.solve_upper)(layout, rows.clone(), operands);
                solved.shared(order.span(&rows))
            };
            [
                f64::from(!vectorised(
                    #[inline(always)]
                    || are_finite(part),
                )),
                0.0,
            ]
        });
        if faults == NO_SUMS {
            self.team.run(Flow::Free, &|rows| {
                // SAFETY: the tasks' ranges part the caller's rows too, and `solved` is final.
                let (whole, part) =
                    unsafe { (solved.shared(0..r.len()), z.slice(order.span(&rows))) };
                order.gather_back(&rows, whole, part);
                NO_SUMS
            });
        }
        faults == NO_SUMS
    }

    /// Copies `input` into `x`, sets `y = A x` with the wells, and copies that out into `result`,
    /// in the caller's order.
    ///
    /// The wells go between the two passes: the upward one has finished `x` and begun `y`. They
    /// touch few cells, so one thread does them all, and two wells in one cell cannot race.
    ///
    /// # Safety
    /// The layout is this engine's, and nothing writes it meanwhile.
    pub unsafe fn multiply(
        &mut self,
        (layout, wells): (&Layout, &Wells),
        input: Input,
        [x, y]: [&mut [f64]; 2],
        result: Option<&mut [f64]>,
    ) {
        let (order, kernels, result) = (&self.rows, &self.kernels, result.map(View::of));
        assert_eq!([x.len(), y.len()], [order.scalars(); 2]);
        let operands = Operands::product(x, y);
        self.team.run(Flow::Up, &|rows| {
            // SAFETY: each row belongs to one task, and the pass flows the kernel's way.
            unsafe {
                input.copy(order, &rows, operands.input.slice(order.span(&rows)));
                (kernels.multiply_upper)(layout, rows, operands);
            }
            NO_SUMS
        });
        wells.subtract_product(x, y);
        let operands = Operands::product(x, y);
        self.team.run(Flow::Free, &|rows| {
            // SAFETY: each row belongs to one task, and the input is final.
            unsafe {
                (kernels.multiply_lower)(layout, rows.clone(), operands);
                if let Some(result) = result {
                    order.scatter(&rows, operands.product.shared(order.span(&rows)), result);
                }
            }
            NO_SUMS
        });
    }

    pub fn describe(&self) -> String {
        let set = self.kernels.instruction_set;
        match self.team.size() {
            1 => format!("1 host thread, {set}"),
            threads => format!("{threads} host threads, {set}"),
        }
    }
}
