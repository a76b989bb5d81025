//! A sparse matrix as a sweep, whose blocks gather their entries from an array of the host.

use std::array::from_fn;

use ilufab_rdf::Config;
use ilufab_rdf::native::{Layout, Sweep, Term};

use crate::device::fpga::driver::Driver;
use crate::device::fpga::schedule::{self, Rules};
use crate::device::fpga::space::Pass;
use crate::error::Result;
use crate::method::multigrid::Links;
use crate::sparse::matrix::block::with_block_size;
use crate::sparse::memory;

/// The source of an entry that is zero.
const ZERO: u32 = u32::MAX;

/// An entry of a block row.
pub struct Entry {
    /// The row of the input that its block multiplies.
    pub operand: u32,
    /// Its row and column in that block.
    pub place: [usize; 2],
    /// Where its value is in the array.
    pub source: usize,
}

/// For each lane, the sources of its blocks' entries.
pub struct Sources(Vec<Vec<u32>>);

/// Schedules a matrix, given the `entries` of each row of the output. No row is empty.
pub fn schedule(
    config: &Config,
    [input, output]: [Layout; 2],
    entries: impl Fn(usize, &mut Vec<Entry>),
) -> Result<(Sweep, Sources)> {
    let (area, mut own) = (config.block.pow(2), Vec::new());
    let (mut starts, mut columns, mut sources) = (vec![0], Vec::new(), Vec::new());
    for row in 0..output.placement.rows() {
        own.clear();
        entries(row, &mut own);
        own.sort_unstable_by_key(|entry| entry.operand);
        for block in own.chunk_by(|a, b| a.operand == b.operand) {
            let first = sources.len();
            memory::push(&mut columns, block[0].operand)?;
            memory::reserve(&mut sources, area)?;
            sources.resize(first + area, ZERO);
            for &Entry { place, source, .. } in block {
                sources[first + place[0] * config.block + place[1]] = source as u32;
            }
        }
        memory::push(&mut starts, columns.len() as u32)?;
    }
    let blocks = Links { starts, columns };
    let sweep = schedule::sweep(config, input, output, Rules::default(), |row| {
        (blocks.row_columns(row as usize).iter()).map(move |&column| Term {
            row,
            column,
            from_output: false,
            unit: false,
        })
    });
    let stream = |terms: &Vec<Term>| -> Result<Vec<u32>> {
        let mut stream = memory::with_capacity(terms.len() * area)?;
        for term in terms {
            let at = (blocks.find(term.row as usize, term.column)).expect("it was scheduled");
            stream.extend(&sources[at * area..][..area]);
        }
        Ok(stream)
    };
    let lanes = sweep.validate_between(config, input.placement, output.placement)?;
    Ok((
        sweep,
        Sources(memory::try_collect(lanes.iter().map(stream))?),
    ))
}

impl Sources {
    /// Writes the blocks of its pass.
    pub fn write(&self, driver: &mut Driver, pass: &Pass, values: &[f64]) -> Result<()> {
        let value = |source: u32| values.get(source as usize).copied().unwrap_or(0.0);
        with_block_size!(driver.config.block, B => driver.write_blocks::<B, _>(pass, |lane| {
            let blocks = self.0[lane].chunks_exact(B * B);
            blocks.map(move |sources| from_fn(|i| from_fn(|j| value(sources[i * B + j]))))
        }))
        .map(drop)
    }
}
