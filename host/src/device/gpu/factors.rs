//! The factorisation on the device, and the sweeps over the factors.

use super::elimination::{Elimination, Update};
use super::engine::{Engine, PENDING};
use super::order::RowOrder;
use super::packed::{Packed, Values};
use super::schedule::{Schedule, Tiling};
use crate::device::backend::Triangle;
use crate::device::opencl::Buffer;
use crate::error::Result;
use crate::options::{Precision, Precond};

/// Inverse pivots `P`, and `N` triangles that are premultiplied by them.
///
/// With `T` for the eliminated blocks, `M^-1 r` is `y_i = P_i r_i - sum (P_i T_ij) y_j` downwards
/// and then `z_i = y_i - sum (P_i T_ij) z_j` upwards. So no pivot lies between a row's operands
/// and its result, and both sweeps are one kernel.
pub struct Factors<const N: usize> {
    schedule: Schedule,
    gates: Buffer<u32>,
    updates: Buffer<Update>,
    origins: Buffer<u32>,
    results: Buffer<f64>,
    slots: u32,
    /// How many pivots to invert: all, or none if they come inverted.
    inversions: u32,
    pub triangles: [(Packed, Tiling); N],
}

impl<const N: usize> Factors<N> {
    /// With [`Precond::None`] nothing is eliminated, and the pivots are taken as already inverted.
    pub fn new(
        engine: &Engine,
        order: &RowOrder,
        triangles: [Triangle; N],
        precond: Precond,
        precision: Precision,
    ) -> Result<Self> {
        let queue = &*engine.queue;
        let work = Elimination::new(order, precond, |bytes| queue.check_room(bytes))?;
        let packed =
            triangles.map(|side| Packed::triangle(engine, order, side, precision, &work.sources));
        let packed: Vec<_> = packed.into_iter().collect::<Result<_>>()?;
        Ok(Self {
            schedule: Schedule::new(queue, &work.cuts, &work.updates.slices)?,
            gates: queue.buffer_of(&work.gates)?,
            updates: queue.buffer_of(&work.updates.entries)?,
            origins: queue.buffer_of(&work.origins)?,
            results: queue.buffer(work.origins.len() * engine.block_size.pow(2))?,
            slots: work.origins.len() as u32,
            inversions: if precond == Precond::None {
                0
            } else {
                engine.rows
            },
            triangles: packed.try_into().ok().expect("one for each triangle"),
        })
    }

    /// Queues the factorisation, and the packing of its results.
    pub fn factorise(&mut self, engine: &Engine, values: &Values) -> Result<()> {
        engine.queue.fill(&mut self.results, PENDING)?;
        engine.run_factorise(
            &self.schedule,
            &[
                &self.gates,
                &self.updates,
                &self.origins,
                &values.buffer,
                &values.blocks,
                &self.results,
                &self.slots,
                &self.inversions,
                &engine.old_of_new,
            ],
        )?;
        let results = Some((&self.results, self.slots));
        (self.triangles.iter()).try_for_each(|(it, _)| it.pack(engine, values, results))
    }

    /// Queues the sweep over triangle `index`; the first also applies the pivots. `to` must be
    /// pending, and `spent` is left so.
    pub fn sweep(
        &self,
        engine: &Engine,
        index: usize,
        [from, to]: [&Buffer<f64>; 2],
        spent: Option<&Buffer<f64>>,
    ) -> Result<()> {
        let ((triangle, tiling), pivots) = (
            &self.triangles[index],
            (index == 0).then_some(&self.results),
        );
        engine.run_sweep(
            &triangle.schedule,
            tiling,
            &[
                &triangle.columns,
                &triangle.blocks,
                &pivots,
                &self.slots,
                from,
                to,
                &spent,
                &engine.rows,
            ],
        )
    }
}
