//! The schedules of a first stage, and their place on the board.

use ilufab_rdf::Config;
use ilufab_rdf::memory::GATHER_PORT;
use ilufab_rdf::native::Direction::{Backward, Forward};
use ilufab_rdf::native::{Placement, Sweep};
use rayon::prelude::*;

use super::blocked::{Entry, Sources, schedule};
use super::work::Work;
use crate::device::fpga::program::pressure::FirstStage;
use crate::device::fpga::space::Space;
use crate::error::Result;
use crate::method::cpr::HostStage;
use crate::method::multigrid::{Cycle, Links};
use crate::options::Precision;

/// One of the matrices that a first stage multiplies by.
#[derive(Clone, Copy, PartialEq)]
pub enum Matrix {
    /// `W`, from the weights.
    Weights,
    /// The cycle's product of that number, from the pool.
    Product(usize),
    /// `E`, from a single 1.
    Injection,
    /// `A E`, from a column for each entry of the finest level.
    Columns,
}

pub struct StagePlan {
    work: Work,
    /// In the order of [`FirstStage::passes`].
    pub sweeps: Vec<(Matrix, Sweep, Sources)>,
}

impl StagePlan {
    /// `finest` is the pattern of `A E`, if there is a second stage.
    pub fn new(
        config: &Config,
        cells: &Placement,
        host: &HostStage,
        cycle: &Cycle,
        finest: Option<&Links>,
    ) -> Result<Self> {
        let (work, side, size) = (
            Work::new(config, cells, cycle)?,
            config.block,
            host.cells.block_size,
        );
        let part = |index: usize| work.parts[index].placement.layout(Forward);
        let answer = part(cycle.products.len());
        // The scalar rows of a block row, each with its place there.
        let members = |row: usize, rows: usize| (row * side..rows).zip(0..side);
        let entry = |operand: usize, place, source| Entry {
            operand: operand as u32,
            place,
            source,
        };
        let plan = |matrix: Matrix| match matrix {
            Matrix::Weights => {
                schedule(config, [cells.layout(Forward), part(0)], |row, entries| {
                    for (cell, i) in members(row, cells.rows()) {
                        entries.extend((0..size).map(|j| entry(cell, [i, j], cell * size + j)));
                    }
                })
            }
            Matrix::Product(index) => {
                let product = &cycle.products[index];
                schedule(
                    config,
                    [work.whole.layout(Forward), part(index + 1)],
                    |row, entries| {
                        for (row, i) in members(row, product.links.rows()) {
                            entries.extend(product.links.row(row).map(|at| {
                                let (operand, j) = work.home(product.links.columns[at] as usize);
                                entry(operand as usize, [i, j], product.sources[at] as usize)
                            }));
                        }
                    },
                )
            }
            Matrix::Injection => {
                schedule(config, [answer, cells.layout(Backward)], |cell, entries| {
                    entries.push(entry(cell / side, [host.index, cell % side], 0));
                })
            }
            Matrix::Columns => {
                schedule(config, [answer, cells.layout(Forward)], |cell, entries| {
                    let links = finest.expect("only then is it planned");
                    for (at, &other) in links.row(cell).zip(links.row_columns(cell)) {
                        let (operand, j) = (other as usize / side, other as usize % side);
                        entries.extend((0..size).map(|i| entry(operand, [i, j], at * size + i)));
                    }
                })
            }
        };
        let matrices: Vec<_> = [Matrix::Weights]
            .into_iter()
            .chain((0..cycle.products.len()).map(Matrix::Product))
            .chain([Matrix::Injection])
            .chain(finest.map(|_| Matrix::Columns))
            .collect();
        let sweeps = (matrices.into_par_iter())
            .map(|matrix| plan(matrix).map(|(sweep, sources)| (matrix, sweep, sources)))
            .collect::<Result<_>>()?;
        Ok(Self { work, sweeps })
    }

    /// Takes room for its passes and vectors.
    pub fn lay_out(&self, space: &mut Space, cells: &Placement) -> FirstStage {
        let (work, parts) = self.work.lay_out(space);
        let mut passes =
            (self.sweeps.iter()).map(|(_, sweep, _)| space.pass(sweep, Precision::F64));
        let mut cycle: Vec<_> = parts
            .into_iter()
            .zip(&mut passes)
            .map(|(to, pass)| (pass, to))
            .collect();
        FirstStage {
            weights: cycle.remove(0),
            cycle,
            injection: passes.next().expect("it follows the cycle"),
            columns: passes.next(),
            work,
            x1: space.vector(cells, 1, Backward),
            image: space.vector(cells, 1, Forward),
            rest: space.vector(cells, GATHER_PORT, Forward),
        }
    }
}
