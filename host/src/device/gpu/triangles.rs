//! The factorisation on the device, and the sweeps over the factors.

use rayon::prelude::*;

use super::elimination::{Elimination, Update};
use super::engine::{Engine, PENDING, Vector};
use super::order::RowOrder;
use super::packed::{Packed, Values};
use super::schedule::{Schedule, Tiling};
use super::slices::Turn;
use crate::device::backend::Triangle;
use crate::device::opencl::Buffer;
use crate::error::Result;
use crate::method::device::FactorKind;
use crate::sparse::matrix::Pattern;

/// Inverse pivots `P`, and `N` triangles that are premultiplied by them.
///
/// With `T` for the eliminated blocks, `M^-1 r` is `y_i = P_i r_i - sum (P_i T_ij) y_j` downwards
/// and then `z_i = y_i - sum (P_i T_ij) z_j` upwards. So no pivot lies between a row's operands
/// and its result, and both sweeps are one kernel.
pub struct Triangles<const N: usize> {
    schedule: Schedule,
    gates: Buffer<u32>,
    turns: Buffer<Turn>,
    updates: Buffer<Update>,
    origins: Buffer<u32>,
    results: Buffer<f64>,
    slots: u32,
    /// How many pivots to invert: all, or none if they come inverted.
    inversions: u32,
    pub triangles: [(Packed, Tiling); N],
}

impl<const N: usize> Triangles<N> {
    /// With [`FactorKind::Identity`] nothing is eliminated, and the pivots are taken as already inverted.
    pub fn new(
        engine: &Engine,
        pattern: &Pattern,
        order: &RowOrder,
        triangles: [Triangle; N],
        kind: FactorKind,
    ) -> Result<Self> {
        let queue = &*engine.queue;
        let work = Elimination::new(pattern, order, kind, |bytes| queue.check_room(bytes))?;
        let form = (queue, engine.block_size, engine.precision);
        let pack = |&side| Packed::triangle(form, pattern, order, side, &work.sources);
        let (packed, updates) = rayon::join(
            || triangles.par_iter().map(pack).collect::<Result<Vec<_>>>(),
            || -> Result<_> {
                let (turns, updates) = work.updates.compact(|it| it.is_real().then_some(*it));
                Ok((queue.buffer_of(&turns)?, queue.buffer_of(&updates)?))
            },
        );
        let (turns, updates) = updates?;
        Ok(Self {
            schedule: Schedule::new(queue, &work.cuts, &work.updates.slices)?,
            gates: queue.buffer_of(&work.gates)?,
            turns,
            updates,
            origins: queue.buffer_of(&work.origins)?,
            results: queue.buffer(work.origins.len() * engine.block_size.pow(2))?,
            slots: work.origins.len() as u32,
            inversions: if kind == FactorKind::Identity {
                0
            } else {
                engine.rows
            },
            triangles: packed?.try_into().ok().expect("one for each triangle"),
        })
    }

    /// Queues the factorisation, and the packing of its results.
    pub fn factorise(&mut self, engine: &Engine, values: &Values) -> Result<()> {
        engine.queue.fill(&mut self.results, PENDING)?;
        // SAFETY: these are `factorise`'s later parameters, all from one elimination of the
        // pattern that `values` has.
        unsafe {
            engine.run_factorise(
                &self.schedule,
                &[
                    &self.gates,
                    &self.turns,
                    &self.updates,
                    &self.origins,
                    &values.buffer,
                    &values.blocks,
                    &self.results,
                    &self.slots,
                    &self.inversions,
                    &engine.old_of_new,
                ],
            )
        }?;
        (self.triangles.iter())
            .try_for_each(|(it, _)| it.pack(engine, values, &self.results, self.slots))
    }

    /// Queues the sweep over triangle `index`; the first also applies the pivots. `to` must be
    /// pending, and `spent` is left so.
    pub fn sweep(
        &self,
        engine: &Engine,
        index: usize,
        [from, to]: [&Vector; 2],
        spent: Option<&Vector>,
    ) -> Result<()> {
        let ((triangle, tiling), pivots) = (
            &self.triangles[index],
            (index == 0).then_some(&self.results),
        );
        // SAFETY: these are the `SWEEP_PARAMETERS`. Schedule, tiling, columns and blocks were laid
        // out together for the engine's rows, and `results` begins with a pivot for each row.
        unsafe {
            engine.run_sweep(
                &triangle.schedule,
                tiling,
                &[
                    &triangle.columns,
                    &triangle.turns,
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
}
