//! The operator on the device: a matrix and its wells.

use super::engine::{Engine, Vector};
use super::order::RowOrder;
use super::packed::{Packed, Values};
use super::wells::DeviceWells;
use crate::device::opencl::Buffer;
use crate::error::Result;
use crate::sparse::matrix::Pattern;

pub struct GpuMatrix {
    pub values: Values,
    pub packed: Packed,
    pub wells: DeviceWells,
    /// Two sums for each work-group, of a product or of a kernel over vectors.
    pub partials: Buffer<f64>,
}

impl GpuMatrix {
    pub fn new(engine: &Engine, pattern: &Pattern, order: &RowOrder) -> Result<Self> {
        let values = Values::new(engine, pattern.blocks())?;
        let packed = Packed::matrix(engine, pattern, order)?;
        let groups = engine.vector_groups().max(packed.schedule.groups());
        Ok(Self {
            wells: DeviceWells::new(order.permutation.new_of_old()),
            partials: engine.queue.buffer(2 * groups)?,
            values,
            packed,
        })
    }

    /// Sends new values, and packs them.
    pub fn load(&mut self, engine: &mut Engine, values: &[f64]) -> Result<()> {
        self.values.upload(engine, values)?;
        self.packed.pack(engine, &self.values, None)?;
        engine.queue.finish()
    }

    /// Queues `w = A z`, with the partial sums of `u.w` and `w.w`.
    pub fn product(&self, engine: &Engine, [z, w, u]: [&Vector; 3]) -> Result<()> {
        let Packed {
            schedule,
            columns,
            blocks,
            ..
        } = &self.packed;
        // SAFETY: these are `product`'s parameters. Slices, columns and blocks were laid out
        // together for the engine's rows, and `partials` has a pair for each group.
        unsafe {
            engine.run(
                &engine.kernels.product,
                schedule.groups(),
                &[
                    &engine.state,
                    &schedule.slices,
                    &schedule.count,
                    columns,
                    blocks,
                    z,
                    w,
                    u,
                    &engine.rows,
                    &self.partials,
                ],
            )
        }?;
        (self.wells).subtract(engine, [z, w, u], &self.partials, schedule.groups())
    }
}
