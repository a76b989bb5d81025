//! The matrix's values on the device, their factorisation, and the sweeps over the factors.

use super::elimination::{Elimination, Update};
use super::engine::{Engine, PENDING, Schedule};
use super::slices::{Entry, LevelOrder, NONE};
use crate::backend::Triangle;
use crate::opencl::{Buffer, Queue};
use crate::{Precision, Precond, Result};

/// The matrix or one of its triangles, in slices.
pub struct Packed {
    pub schedule: Schedule,
    pub columns: Buffer<u32>,
    sources: Buffer<u32>,
    /// Each element is an `f64`, or two `f32`.
    pub blocks: Buffer<f64>,
    /// Whether the blocks are factors, which are premultiplied by their row's inverse pivot.
    factors: bool,
}

impl Packed {
    /// The whole matrix, which is always kept in `f64`.
    pub fn matrix(engine: &Engine, levels: &LevelOrder) -> Result<Self> {
        Self::new(engine, levels, None, Precision::F64, |position| position)
    }

    fn new(
        engine: &Engine,
        levels: &LevelOrder,
        triangle: Option<Triangle>,
        precision: Precision,
        source: impl Fn(u32) -> u32,
    ) -> Result<Self> {
        let (queue, sliced) = (&engine.queue, levels.sliced(triangle)?);
        let upload = |field: &dyn Fn(&Entry) -> u32| {
            queue.buffer_of(&sliced.entries.iter().map(field).collect::<Vec<_>>())
        };
        let values = sliced.entries.len() * engine.block_size.pow(2);
        Ok(Self {
            schedule: Schedule::new(queue, &sliced)?,
            columns: upload(&|entry| entry.column)?,
            sources: upload(&|entry| match entry.position {
                NONE => NONE,
                position => source(position),
            })?,
            blocks: queue.buffer(match precision {
                Precision::F64 => values,
                Precision::F32 => values.div_ceil(2),
            })?,
            factors: triangle.is_some(),
        })
    }

    /// Queues gathering its blocks. A triangle needs the factorisation first.
    pub fn pack(
        &self,
        engine: &Engine,
        values: &Values,
        results: Option<(&Buffer<f64>, u32)>,
    ) -> Result<()> {
        let (results, slots) = results.unzip();
        let into = |wanted: bool| wanted.then_some(&self.blocks);
        engine.run(
            &engine.kernels.pack,
            self.schedule.groups(),
            &[
                &engine.state,
                &self.schedule.slices,
                &self.schedule.count,
                &self.sources,
                &values.buffer,
                &values.blocks,
                &results,
                &slots.unwrap_or(0),
                &engine.old_of_new,
                &into(!self.factors),
                &into(self.factors),
            ],
        )
    }
}

/// The values of a matrix, in the caller's layout.
pub struct Values {
    pub buffer: Buffer<f64>,
    pub blocks: u32,
}

impl Values {
    pub fn new(queue: &Queue, blocks: usize, block_size: usize) -> Result<Self> {
        Ok(Self {
            buffer: queue.buffer(blocks * block_size.pow(2))?,
            blocks: blocks as u32,
        })
    }
}

/// Inverse pivots `P`, and `N` triangles that are premultiplied by them.
///
/// With `T` for the eliminated blocks, `M^-1 r` is `y_i = P_i r_i - sum (P_i T_ij) y_j` downwards
/// and then `z_i = y_i - sum (P_i T_ij) z_j` upwards. So no pivot lies between a row's operands
/// and its result, and both sweeps are one kernel.
pub struct Factors<const N: usize> {
    schedule: Schedule,
    updates: Buffer<Update>,
    origins: Buffer<u32>,
    results: Buffer<f64>,
    slots: u32,
    /// How many pivots to invert: all, or none if they come inverted.
    inversions: u32,
    triangles: [Packed; N],
}

impl<const N: usize> Factors<N> {
    /// With [`Precond::None`] nothing is eliminated, and the pivots are taken as already inverted.
    pub fn new(
        engine: &Engine,
        levels: &LevelOrder,
        triangles: [Triangle; N],
        precond: Precond,
        precision: Precision,
    ) -> Result<Self> {
        let queue = &*engine.queue;
        let work = Elimination::new(levels, precond, |bytes| queue.check_room(bytes))?;
        let source = |position| work.sources[position as usize];
        let packed =
            triangles.map(|side| Packed::new(engine, levels, Some(side), precision, source));
        let packed: Vec<_> = packed.into_iter().collect::<Result<_>>()?;
        Ok(Self {
            schedule: Schedule::new(queue, &work.updates)?,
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
        engine.run_in_order(
            &engine.kernels.factorise,
            &self.schedule,
            &[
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
        (self.triangles.iter()).try_for_each(|it| it.pack(engine, values, results))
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
        let (triangle, pivots) = (
            &self.triangles[index],
            (index == 0).then_some(&self.results),
        );
        engine.run_in_order(
            &engine.kernels.sweep,
            &triangle.schedule,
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
