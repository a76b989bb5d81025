//! Slices on the device, in the two orders in which they can run.

use bytemuck::{Pod, Zeroable};

use super::order::RowOrder;
use super::slices::{Cut, GROUP, LANES, Slice};
use crate::device::opencl::{Buffer, Queue};
use crate::error::Result;

/// Slices by step.
pub struct Schedule {
    pub slices: Buffer<Slice>,
    pub count: u32,
    /// Where each step begins, and then where the last one ends.
    pub step_starts: Vec<u32>,
}

impl Schedule {
    pub fn new(queue: &Queue, cuts: &[Cut], slices: &[Slice]) -> Result<Self> {
        let mut sorted: Vec<_> = cuts.iter().map(|cut| cut.step).zip(slices).collect();
        sorted.sort_by_key(|&(step, _)| step);
        let mut step_starts = vec![0];
        for (index, step) in sorted.chunk_by(|a, b| a.0 == b.0).enumerate() {
            step_starts.push(step_starts[index] + step.len() as u32);
        }
        let sorted: Vec<_> = sorted.into_iter().map(|(_, &slice)| slice).collect();
        Ok(Self {
            slices: queue.buffer_of(&sorted)?,
            count: sorted.len() as u32,
            step_starts,
        })
    }

    /// The work-groups of [`GROUP`] items that cover it.
    pub fn groups(&self) -> usize {
        (self.count as usize * LANES).div_ceil(GROUP)
    }
}

/// `Tile` in `sweep.cl`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Tile {
    first_slice: u32,
    slices: u32,
    first_row: u32,
    rows: u32,
}

/// Slices by tile, and within a tile by step.
pub struct Tiling {
    pub tiles: Buffer<Tile>,
    pub count: usize,
    pub slices: Buffer<Slice>,
}

impl Tiling {
    /// `cuts` follow the bands of `order`, forwards or backwards.
    pub fn new(
        queue: &Queue,
        order: &RowOrder,
        cuts: &[Cut],
        mut slices: Vec<Slice>,
    ) -> Result<Self> {
        let tile_of = |cut: &Cut| {
            let band = order
                .bands
                .partition_point(|band| band.rows.end <= cut.items.start);
            order.bands[band].tile
        };
        let (mut tiles, mut first_slice) = (Vec::new(), 0);
        let mut rest = cuts;
        while let [first, ..] = rest {
            let tile;
            (tile, rest) =
                rest.split_at(rest.partition_point(|cut| tile_of(cut) == tile_of(first)));
            let own = &mut slices[first_slice..][..tile.len()];
            for (slice, cut) in own.iter_mut().zip(tile) {
                slice.wait = tile.partition_point(|other| other.step < cut.step) as u32;
            }
            tiles.push(Tile {
                first_slice: first_slice as u32,
                slices: tile.len() as u32,
                first_row: own.iter().map(|slice| slice.first).fold(u32::MAX, u32::min),
                rows: own.iter().map(|slice| slice.items).sum(),
            });
            first_slice += tile.len();
        }
        Ok(Self {
            tiles: queue.buffer_of(&tiles)?,
            count: tiles.len(),
            slices: queue.buffer_of(&slices)?,
        })
    }
}
