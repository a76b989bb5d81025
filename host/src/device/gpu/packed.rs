//! A matrix's values on the device, and the triangles that are packed from them.

use rayon::prelude::*;

use super::engine::Engine;
use super::order::{Band, RowOrder};
use super::program::sweep_depth;
use super::schedule::{Schedule, Tiling};
use super::slices::{LANES, NONE, Sliced, Turn, cut_spread};
use super::state::State;
use crate::device::backend::Triangle;
use crate::device::fingerprint::Fingerprint;
use crate::device::opencl::{Argument, Buffer, Queue};
use crate::error::Result;
use crate::options::Precision;
use crate::sparse::matrix::Pattern;

/// The values of a matrix, in the caller's layout.
pub struct Values {
    pub buffer: Buffer<f64>,
    pub blocks: u32,
    pub fingerprint: Fingerprint,
}

impl Values {
    pub fn new(engine: &Engine, blocks: usize) -> Result<Self> {
        Ok(Self {
            buffer: engine.queue.buffer(blocks * engine.block_size.pow(2))?,
            blocks: blocks as u32,
            fingerprint: Fingerprint::EMPTY,
        })
    }

    /// Sends new values, and fails on any that is not finite.
    pub fn upload(&mut self, engine: &mut Engine, values: &[f64]) -> Result<()> {
        engine.staging.upload(values, &mut self.buffer)?;
        self.inspect(engine)
    }

    /// [`Self::upload`] of values that are on the device already.
    pub fn copy(&mut self, engine: &mut Engine, values: &Buffer<f64>) -> Result<()> {
        engine.queue.copy(values, &mut self.buffer)?;
        self.inspect(engine)
    }

    fn inspect(&mut self, engine: &mut Engine) -> Result<()> {
        let length = self.buffer.len() as u64;
        let ((), state) = engine.attempt(State::new(), |engine| {
            let arguments: [&dyn Argument; 3] = [&engine.state, &self.buffer, &length];
            // SAFETY: these are `inspect`'s parameters, and the buffer has that length.
            unsafe { engine.run(&engine.kernels.inspect, engine.vector_groups(), &arguments) }
        })?;
        self.fingerprint = state.fingerprint().checked()?;
        Ok(())
    }
}

/// A triangle in slices. Its columns are padded, and its blocks are not.
pub struct Packed {
    pub schedule: Schedule,
    /// In the new order.
    pub columns: Buffer<u32>,
    pub turns: Buffer<Turn>,
    /// Where each block comes from, as `Store` in `factor.cl` numbers them.
    sources: Buffer<u32>,
    /// Each element is an `f64`, or two `f32`.
    pub blocks: Buffer<f64>,
}

impl Packed {
    /// The blocks strictly inside a triangle. `sources` has one for each position in the pattern.
    pub fn triangle(
        (queue, block_size, precision): (&Queue, usize, Precision),
        pattern: &Pattern,
        order: &RowOrder,
        triangle: Triangle,
        sources: &[u32],
    ) -> Result<(Self, Tiling)> {
        let upwards = triangle == Triangle::Upper;
        let permutation = &order.permutation;
        let inside = |new: usize| {
            let row = permutation.old_of_new()[new];
            let (all, columns) = (pattern.row(row as usize), pattern.row_columns(row as usize));
            match triangle {
                Triangle::Lower => all.start..all.start + columns.partition_point(|&it| it < row),
                Triangle::Upper => all.start + columns.partition_point(|&it| it <= row)..all.end,
            }
        };
        let depth = sweep_depth(block_size);
        let cut_band = |band: &Band| {
            let step = if upwards {
                order.levels as u32 - 1 - band.level
            } else {
                band.level
            };
            cut_spread(band.rows.clone(), step, depth, |new| inside(new).len())
        };
        let mut cuts: Vec<_> = order.bands.par_iter().flat_map_iter(cut_band).collect();
        if upwards {
            cuts.reverse();
        }
        let list = |new: usize, entries: &mut Vec<_>| {
            let column = |at: usize| permutation.new_of_old()[pattern.columns()[at] as usize];
            entries.extend(inside(new).map(|at| (0, [column(at), sources[at]])));
        };
        let sliced = Sliced::new(&cuts, [NONE; 2], list)?;
        let (turns, sources) =
            sliced.compact(|&[column, source]| (column != NONE).then_some(source));
        let Sliced {
            slices, entries, ..
        } = sliced;
        let values = sources.len().next_multiple_of(LANES) * block_size.pow(2);
        let packed = Self {
            schedule: Schedule::new(queue, &cuts, &slices)?,
            columns: queue.buffer_of(&Vec::from_iter(entries.iter().map(|it| it[0])))?,
            turns: queue.buffer_of(&turns)?,
            sources: queue.buffer_of(&sources)?,
            blocks: queue.buffer(match precision {
                Precision::F64 => values,
                Precision::F32 => values / 2,
            })?,
        };
        Ok((packed, Tiling::new(queue, order, &cuts, slices)?))
    }

    /// Queues gathering its blocks from `values` and from the factorisation's `slots` results, and
    /// premultiplying them by their rows' inverse pivots.
    pub fn pack(
        &self,
        engine: &Engine,
        values: &Values,
        results: &Buffer<f64>,
        slots: u32,
    ) -> Result<()> {
        // SAFETY: these are `pack`'s parameters. The sources are positions in the pattern that
        // `values` has, or slots of the elimination that `results` has, and `blocks` is of the
        // kernel's precision.
        unsafe {
            engine.run(
                &engine.kernels.pack,
                self.schedule.groups(),
                &[
                    &engine.state,
                    &self.schedule.slices,
                    &self.schedule.count,
                    &self.turns,
                    &self.sources,
                    &values.buffer,
                    &values.blocks,
                    results,
                    &slots,
                    &engine.old_of_new,
                    &self.blocks,
                ],
            )
        }
    }
}
