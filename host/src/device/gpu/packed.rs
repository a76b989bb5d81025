//! The matrix and its triangles on the device, in slices.

use rayon::prelude::*;

use super::engine::Engine;
use super::order::{Band, RowOrder};
use super::program::{PRODUCT_DEPTH, sweep_depth};
use super::schedule::{Schedule, Tiling};
use super::slices::{Cut, NONE, Slice, Sliced, cut_spread};
use crate::device::backend::Triangle;
use crate::device::fingerprint::Fingerprint;
use crate::device::opencl::Buffer;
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

    /// Queues new values, and fails on any that is not finite.
    pub fn upload(&mut self, engine: &mut Engine, values: &[f64]) -> Result<()> {
        self.fingerprint = engine.staging.upload_checked(values, &mut self.buffer)?;
        Ok(())
    }
}

/// Some blocks of each row.
pub struct Packed {
    pub schedule: Schedule,
    /// In the new order.
    pub columns: Buffer<u32>,
    /// Where each block comes from, as `Store` in `factor.cl` numbers them.
    sources: Buffer<u32>,
    /// Each element is an `f64`, or two `f32`.
    pub blocks: Buffer<f64>,
}

impl Packed {
    /// The whole matrix, which is always kept in `f64`.
    pub fn matrix(engine: &Engine, pattern: &Pattern, order: &RowOrder) -> Result<Self> {
        let length = |new: usize| {
            pattern
                .row(order.permutation.old_of_new()[new] as usize)
                .len()
        };
        let cuts = cut_spread(0..pattern.rows(), 0, PRODUCT_DEPTH, length);
        let all = |_, _| true;
        Ok(Self::new(
            engine,
            pattern,
            order,
            &cuts,
            Precision::F64,
            all,
            |position| position as u32,
        )?
        .0)
    }

    /// The blocks strictly inside a triangle. `sources` has one for each position in the pattern.
    pub fn triangle(
        engine: &Engine,
        pattern: &Pattern,
        order: &RowOrder,
        triangle: Triangle,
        sources: &[u32],
    ) -> Result<(Self, Tiling)> {
        let upwards = triangle == Triangle::Upper;
        let inside = |row: u32, column: u32| if upwards { column > row } else { column < row };
        let length = |new: usize| {
            let row = order.permutation.old_of_new()[new];
            let columns = pattern.row_columns(row as usize).iter();
            columns.filter(|&&column| inside(row, column)).count()
        };
        let depth = sweep_depth(engine.block_size);
        let cut_band = |band: &Band| {
            let step = if upwards {
                order.levels as u32 - 1 - band.level
            } else {
                band.level
            };
            cut_spread(band.rows.clone(), step, depth, length)
        };
        let mut cuts: Vec<_> = order.bands.par_iter().flat_map_iter(cut_band).collect();
        if upwards {
            cuts.reverse();
        }
        let (packed, slices) = Self::new(
            engine,
            pattern,
            order,
            &cuts,
            engine.precision,
            inside,
            |position| sources[position],
        )?;
        Ok((packed, Tiling::new(&engine.queue, order, &cuts, slices)?))
    }

    fn new(
        engine: &Engine,
        pattern: &Pattern,
        order: &RowOrder,
        cuts: &[Cut],
        precision: Precision,
        keeps: impl Fn(u32, u32) -> bool + Sync,
        source: impl Fn(usize) -> u32 + Sync,
    ) -> Result<(Self, Vec<Slice>)> {
        let (queue, permutation) = (&engine.queue, &order.permutation);
        let list = |new: usize, entries: &mut Vec<_>| {
            let row = permutation.old_of_new()[new];
            for position in pattern.row(row as usize) {
                let column = pattern.columns()[position];
                if keeps(row, column) {
                    entries.push((
                        0,
                        [permutation.new_of_old()[column as usize], source(position)],
                    ));
                }
            }
        };
        let Sliced {
            slices, entries, ..
        } = Sliced::new(cuts, [NONE; 2], list)?;
        let upload =
            |field: usize| queue.buffer_of(&entries.iter().map(|it| it[field]).collect::<Vec<_>>());
        let values = entries.len() * engine.block_size.pow(2);
        let packed = Self {
            schedule: Schedule::new(queue, cuts, &slices)?,
            columns: upload(0)?,
            sources: upload(1)?,
            blocks: queue.buffer(match precision {
                Precision::F64 => values,
                Precision::F32 => values.div_ceil(2),
            })?,
        };
        Ok((packed, slices))
    }

    /// Queues gathering its blocks. A triangle takes the factorisation's results and their number,
    /// and is premultiplied by its rows' inverse pivots.
    pub fn pack(
        &self,
        engine: &Engine,
        values: &Values,
        results: Option<(&Buffer<f64>, u32)>,
    ) -> Result<()> {
        let (results, slots) = results.unzip();
        let into = |wanted: bool| wanted.then_some(&self.blocks);
        // SAFETY: these are `pack`'s parameters. The sources are positions in the pattern that
        // `values` has, or slots of the elimination that `results` has, and `blocks` is of the
        // precision that the kernel writes for each.
        unsafe {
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
                    &into(results.is_none()),
                    &into(results.is_some()),
                ],
            )
        }
    }
}
