//! Standard wells on chip: two more sweeps after the product, with a schedule of their own.
//!
//! The product goes into the head of a longer vector. One sweep puts the wells' unknowns
//! `q = inv(D) B z` into its tail, as extra rows; the other copies the head and adds `-C^T q`.

use std::collections::BTreeMap;

use ilufab_rdf::Config;
use ilufab_rdf::memory::{BURST_WORDS, GATHER_PORT};
use ilufab_rdf::native::Direction::{Backward, Forward};
use ilufab_rdf::native::{Placement, Term};
use ilufab_rdf::program::Extent;

use super::driver::Driver;
use super::program::plain::WellPasses;
use super::schedule::{self, Rules};
use super::space::{Space, Vector};
use crate::error::Result;
use crate::options::Precision;
use crate::sparse::matrix::block::Block;
use crate::sparse::wells::Wells;

/// The side of the largest lane's block.
const SIDE: usize = 4;

/// A well's equations are cut into rows that fit the lanes. For each such row and each cell that
/// it perforates: the blocks of `inv(D) B` and of `-C^T`.
pub struct Couplings(BTreeMap<(u32, u32), [Block<SIDE>; 2]>);

impl Couplings {
    pub fn new(config: &Config, wells: &Wells) -> Self {
        let (size, equations) = (wells.block_size(), wells.equations());
        let mut couplings = BTreeMap::<_, [Block<SIDE>; 2]>::new();
        for (index, well) in wells.iter().enumerate() {
            let [b, c] = [well.b, well.c].map(|blocks| blocks.chunks(equations * size));
            for (&cell, (b, c)) in well.cells.iter().zip(b.zip(c)) {
                for (equation, weights) in well.d_inverse.chunks(equations).enumerate() {
                    let row = index * equations.div_ceil(config.block) + equation / config.block;
                    let [inward, outward] = couplings.entry((row as u32, cell)).or_default();
                    let i = equation % config.block;
                    for j in 0..size {
                        let column = b.iter().skip(j).step_by(size);
                        inward[i][j] += column.zip(weights).map(|(b, d)| d * b).sum::<f64>();
                        outward[j][i] -= c[equation * size + j];
                    }
                }
            }
        }
        Self(couplings)
    }
}

/// The wells' schedule, which serves as long as they perforate the same cells.
pub struct WellSweeps {
    pub passes: WellPasses,
    links: Vec<(u32, u32)>,
    /// For both sweeps, the link of each block in each lane's stream.
    streams: [Vec<Vec<(u32, u32)>>; 2],
}

impl WellSweeps {
    /// Schedules at least one well into the `space` that the matrix leaves.
    pub fn new(
        driver: &mut Driver,
        mut space: Space,
        cells: &Placement,
        couplings: &Couplings,
    ) -> Result<Self> {
        let config = &driver.config.clone();
        let links: Vec<_> = couplings.0.keys().copied().collect();
        let rows = deal(config, links.last().map_or(0, |&(row, _)| row + 1));
        let (head_rows, extended) = extend(cells, &rows);
        let first_well_row = (head_rows * config.lanes) as u32;

        let inward = schedule::sweep(
            config,
            cells.layout(Backward),
            rows.layout(Forward),
            Rules::default(),
            |row| partners(&links, row).map(move |cell| term(row, cell, false)),
        );
        let mut by_cell: Vec<_> = links.iter().map(|&(row, cell)| (cell, row)).collect();
        by_cell.sort_unstable();
        let layouts = [&extended, cells].map(|placement| placement.layout(Forward));
        let outward = schedule::sweep(config, layouts[0], layouts[1], Rules::default(), |cell| {
            let wells = partners(&by_cell, cell).map(move |row| first_well_row + row);
            std::iter::once(term(cell, cell, true))
                .chain(wells.map(move |at| term(cell, at, false)))
        });
        let streams = [
            blocks(inward.validate_between(config, cells, &rows)?, |term| {
                (term.row, term.column)
            }),
            blocks(
                outward.validate_between(config, &extended, cells)?,
                |term| (term.column - first_well_row, term.row),
            ),
        ];

        let whole = space.vector(&extended, GATHER_PORT, Forward);
        let head = Extent::holding(whole.extent.start, head_rows * config.block);
        let tail = Extent::holding(head.end(), rows.longest() * config.block);
        let passes = WellPasses {
            inward: space.pass(&inward, Precision::F64),
            outward: space.pass(&outward, Precision::F64),
            unknowns: Vector {
                extent: tail,
                ..whole
            },
            extended: whole,
        };
        driver.reserve(&space)?;
        driver.write_schedule(&passes.inward, &inward)?;
        driver.write_schedule(&passes.outward, &outward)?;
        Ok(Self {
            passes,
            links,
            streams,
        })
    }

    pub fn fits(&self, couplings: &Couplings) -> bool {
        self.links.iter().eq(couplings.0.keys())
    }

    /// Writes the blocks of couplings that [fit](Self::fits).
    pub fn write(&self, driver: &mut Driver, couplings: &Couplings) -> Result<()> {
        for (side, pass) in [&self.passes.inward, &self.passes.outward]
            .into_iter()
            .enumerate()
        {
            let stream = |lane: usize| {
                self.streams[side][lane]
                    .iter()
                    .map(move |link| couplings.0[link][side])
            };
            match driver.config.block {
                SIDE => driver.write_blocks(pass, stream),
                _ => driver.write_blocks(pass, |lane| stream(lane).map(corner::<3>)),
            }?;
        }
        Ok(())
    }
}

/// Deals `count` rows out to the lanes, as one colour.
fn deal(config: &Config, count: u32) -> Placement {
    let lane = |lane| (lane as u32..count).step_by(config.lanes).collect();
    one_color((0..config.lanes).map(lane).collect())
}

/// The cells, then unused rows up to the same burst's end in every lane, then the wells' `rows`.
/// Also gives how many rows come before those of the wells in a lane.
fn extend(cells: &Placement, rows: &Placement) -> (usize, Placement) {
    let head_rows = cells.longest().next_multiple_of(BURST_WORDS);
    let first_well_row = (head_rows * cells.lanes.len()) as u32;
    let mut unused = cells.rows() as u32..;
    let lanes = cells.lanes.iter().zip(&rows.lanes).map(|(cells, rows)| {
        let head = cells.iter().copied().chain(&mut unused).take(head_rows);
        head.chain(rows.iter().map(|row| first_well_row + row))
            .collect()
    });
    (head_rows, one_color(lanes.collect()))
}

pub fn one_color(lanes: Vec<Vec<u32>>) -> Placement {
    let color_sizes = lanes.iter().map(|rows| rows.len() as u32).collect();
    Placement { lanes, color_sizes }
}

/// The second members of the sorted `pairs` that start with `first`.
fn partners(pairs: &[(u32, u32)], first: u32) -> impl Iterator<Item = u32> {
    let from = &pairs[pairs.partition_point(|pair| pair.0 < first)..];
    from.iter()
        .map_while(move |pair| (pair.0 == first).then_some(pair.1))
}

fn term(row: u32, column: u32, unit: bool) -> Term {
    Term {
        row,
        column,
        from_output: false,
        unit,
    }
}

fn blocks(lanes: Vec<Vec<Term>>, link: impl Fn(&Term) -> (u32, u32)) -> Vec<Vec<(u32, u32)>> {
    let lane = |terms: &Vec<Term>| terms.iter().filter(|term| !term.unit).map(&link).collect();
    lanes.iter().map(lane).collect()
}

fn corner<const B: usize>(block: Block<SIDE>) -> Block<B> {
    std::array::from_fn(|i| std::array::from_fn(|j| block[i][j]))
}
