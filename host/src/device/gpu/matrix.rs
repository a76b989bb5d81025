//! The operator on the device: a matrix and its wells.

use rayon::prelude::*;

use super::engine::{Engine, Vector};
use super::order::RowOrder;
use super::packed::Values;
use super::program::PRODUCT_DEPTH;
use super::schedule::Schedule;
use super::slices::{NONE, Sliced, cut_spread};
use super::wells::DeviceWells;
use crate::device::opencl::{Buffer, Kernel};
use crate::error::Result;
use crate::sparse::matrix::Pattern;

/// The rows that a thread of the analysis cuts into slices at a time.
const STRETCH: usize = 1 << 12;

/// Only its columns are in slices. The values are read where they arrive.
pub struct GpuMatrix {
    pub values: Values,
    pub schedule: Schedule,
    /// In the new order.
    columns: Buffer<u32>,
    /// For each new row, where its blocks end among the values.
    ends: Buffer<u32>,
    pub wells: DeviceWells,
    /// Two sums for each work-group, of a product or of a kernel over vectors.
    pub partials: Buffer<f64>,
}

impl GpuMatrix {
    pub fn new(engine: &Engine, pattern: &Pattern, order: &RowOrder) -> Result<Self> {
        let (queue, order, rows) = (&engine.queue, &order.permutation, pattern.rows());
        let values = Values::new(engine, pattern.blocks())?;
        let row = |new: usize| pattern.row(order.old_of_new()[new] as usize);
        let cut = |first: usize| {
            let stretch = first..rows.min(first + STRETCH);
            cut_spread(stretch, 0, PRODUCT_DEPTH, |new| row(new).len())
        };
        let cuts: Vec<_> = (0..rows)
            .into_par_iter()
            .step_by(STRETCH)
            .flat_map_iter(cut)
            .collect();
        let sliced = Sliced::new(&cuts, NONE, |new, entries| {
            let columns = pattern.columns()[row(new)].iter();
            entries.extend(columns.map(|&column| (0, order.new_of_old()[column as usize])));
        })?;
        let ends: Vec<_> = (0..rows)
            .into_par_iter()
            .map(|new| row(new).end as u32)
            .collect();
        let schedule = Schedule::new(queue, &cuts, &sliced.slices)?;
        Ok(Self {
            columns: queue.buffer_of(&sliced.entries)?,
            ends: queue.buffer_of(&ends)?,
            wells: DeviceWells::new(order.new_of_old()),
            partials: queue.buffer(2 * engine.vector_groups().max(schedule.groups()))?,
            values,
            schedule,
        })
    }

    /// Sends new values.
    pub fn load(&mut self, engine: &mut Engine, values: &[f64]) -> Result<()> {
        self.values.upload(engine, values)
    }

    /// Queues `w = A z`, with the partial sums of `u.w` and `w.w`.
    pub fn product(&self, engine: &Engine, vectors: [&Vector; 3]) -> Result<()> {
        self.run(engine, &engine.kernels.product, vectors)?;
        (self.wells).subtract(engine, vectors, &self.partials, self.schedule.groups())
    }

    /// Queues `r = b - A x` in twice the precision and without the wells, with the partial sums of `r.r`.
    pub fn residual(&self, engine: &Engine, [x, r, b]: [&Vector; 3]) -> Result<()> {
        self.run(engine, &engine.kernels.residual, [x, r, b])
    }

    fn run(&self, engine: &Engine, kernel: &Kernel, [z, w, u]: [&Vector; 3]) -> Result<()> {
        // SAFETY: these are the `PRODUCT_PARAMETERS`, which both kernels have. Slices, columns and
        // ends were laid out together for the engine's rows, and `partials` has a pair for each group.
        unsafe {
            engine.run(
                kernel,
                self.schedule.groups(),
                &[
                    &engine.state,
                    &self.schedule.slices,
                    &self.schedule.count,
                    &self.columns,
                    &self.ends,
                    &self.values.buffer,
                    z,
                    w,
                    u,
                    &engine.rows,
                    &self.partials,
                ],
            )
        }
    }
}
