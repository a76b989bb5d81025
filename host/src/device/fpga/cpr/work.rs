//! Where the cycle's work vector lies in the lanes.
//!
//! Each part of it, the right-hand side or a product's result, has a placement of its own. In every
//! lane the parts follow each other, each padded to a burst, so one sweep can read several.

use std::ops::Range;

use ilufab_rdf::Config;
use ilufab_rdf::memory::{BURST_WORDS, GATHER_PORT};
use ilufab_rdf::native::{Direction, Placement};
use ilufab_rdf::program::Extent;

use crate::device::fpga::space::{Space, Vector};
use crate::device::fpga::wells::one_color;
use crate::error::Result;
use crate::method::multigrid::Cycle;
use crate::sparse::memory;

pub struct Work {
    pub parts: Vec<Part>,
    pub whole: Placement,
    side: usize,
}

pub struct Part {
    pub placement: Placement,
    /// Its first value in the cycle's numbering.
    start: usize,
    /// How many rows come before it in each lane.
    depth: usize,
}

impl Work {
    /// Every part keeps the order of its rows, in which a sweep's operands lie near each other.
    pub fn new(config: &Config, cells: &Placement, cycle: &Cycle) -> Result<Self> {
        let mut parts = vec![Part::new(config, 0..cells.rows(), 0, |_| 1)?];
        for product in &cycle.products {
            let depth = parts.last().map_or(0, Part::end);
            let length = |row| product.links.row(row).len();
            parts.push(Part::new(config, product.result(), depth, length)?);
        }
        let lane = |lane: usize| {
            let mut rows = Vec::new();
            for part in &parts {
                let (own, first) = (&part.placement.lanes, (part.depth * config.lanes) as u32);
                let padding = |rows: &Vec<u32>| part.end() - part.depth - rows.len();
                let unused = part.placement.rows() + own[..lane].iter().map(padding).sum::<usize>();
                let all = own[lane].iter().copied().chain(unused as u32..);
                rows.extend(all.take(part.end() - part.depth).map(|row| first + row));
            }
            rows
        };
        Ok(Self {
            whole: one_color((0..config.lanes).map(lane).collect()),
            side: config.block,
            parts,
        })
    }

    /// The row of the whole that holds a value of the cycle, and its place in that row.
    pub fn home(&self, value: usize) -> (u32, usize) {
        let part = &self.parts[self.parts.partition_point(|part| part.start <= value) - 1];
        let (first, offset) = (part.depth * self.whole.lanes.len(), value - part.start);
        ((first + offset / self.side) as u32, offset % self.side)
    }

    /// Takes room for the whole, and gives that vector and each part of it.
    pub fn lay_out(&self, space: &mut Space) -> (Vector, Vec<Vector>) {
        let whole = space.vector(&self.whole, GATHER_PORT, Direction::Forward);
        let part = |part: &Part| {
            let before = Extent::holding(whole.extent.start, part.depth * self.side);
            let extent = Extent::holding(before.end(), part.placement.longest() * self.side);
            Vector { extent, ..whole }
        };
        (whole, self.parts.iter().map(part).collect())
    }
}

impl Part {
    /// Deals out the block rows of these `values`, each to the lane that has least `work` so far.
    fn new(
        config: &Config,
        values: Range<usize>,
        depth: usize,
        work: impl Fn(usize) -> usize,
    ) -> Result<Self> {
        let side = config.block;
        let (mut lanes, mut loads) = (vec![Vec::new(); config.lanes], vec![0; config.lanes]);
        for row in 0..values.len().div_ceil(side) {
            let lane = (0..config.lanes)
                .min_by_key(|&lane| loads[lane])
                .unwrap_or(0);
            loads[lane] += (row * side..values.len())
                .take(side)
                .map(&work)
                .sum::<usize>();
            memory::push(&mut lanes[lane], row as u32)?;
        }
        Ok(Self {
            placement: one_color(lanes),
            start: values.start,
            depth,
        })
    }

    /// How many rows come before the next part in each lane.
    fn end(&self) -> usize {
        self.depth + self.placement.longest().next_multiple_of(BURST_WORDS)
    }
}
