//! The matrix and its triangles on the device, in slices.

use rayon::prelude::*;

use super::engine::Engine;
use super::order::{Band, RowOrder};
use super::program::{PRODUCT_DEPTH, sweep_depth};
use super::schedule::{Schedule, Tiling};
use super::slices::{Cut, NONE, Slice, Sliced, cut_spread};
use crate::device::backend::Triangle;
use crate::device::opencl::{Buffer, Queue};
use crate::error::Result;
use crate::options::Precision;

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
    pub fn matrix(engine: &Engine, order: &RowOrder) -> Result<Self> {
        let length = |new: usize| {
            order
                .pattern
                .row(order.permutation.old_of_new()[new] as usize)
                .len()
        };
        let cuts = cut_spread(0..order.pattern.rows(), 0, PRODUCT_DEPTH, length);
        let all = |_, _| true;
        Ok(
            Self::new(engine, order, &cuts, Precision::F64, all, |position| {
                position as u32
            })?
            .0,
        )
    }

    /// The blocks strictly inside a triangle. `sources` has one for each position in the pattern.
    pub fn triangle(
        engine: &Engine,
        order: &RowOrder,
        triangle: Triangle,
        precision: Precision,
        sources: &[u32],
    ) -> Result<(Self, Tiling)> {
        let upwards = triangle == Triangle::Upper;
        let inside = |row: u32, column: u32| if upwards { column > row } else { column < row };
        let length = |new: usize| {
            let row = order.permutation.old_of_new()[new];
            let columns = order.pattern.row_columns(row as usize).iter();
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
        let (packed, slices) = Self::new(engine, order, &cuts, precision, inside, |position| {
            sources[position]
        })?;
        Ok((packed, Tiling::new(&engine.queue, order, &cuts, slices)?))
    }

    fn new(
        engine: &Engine,
        order: &RowOrder,
        cuts: &[Cut],
        precision: Precision,
        keeps: impl Fn(u32, u32) -> bool + Sync,
        source: impl Fn(usize) -> u32 + Sync,
    ) -> Result<(Self, Vec<Slice>)> {
        let (queue, pattern, permutation) = (&engine.queue, order.pattern, &order.permutation);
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
