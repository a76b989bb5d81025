//! Which block each operation multiplies by, and how the streams hold it.

use ilufab_rdf::native::Term;

use super::schedule::Job;
use crate::Precision;
use crate::factor::fits_f32;
use crate::matrix::Pattern;
use crate::matrix::block::{Block, blocks, multiply, prefetch};

/// A stream visits the values in no order that the processor can foresee. Asking for them this many
/// blocks ahead makes packing nearly three times as fast.
const PREFETCH_BLOCKS: usize = 48;

/// Where an operation's block and its row's pivot are among a pattern's blocks.
#[derive(Clone, Copy)]
struct Source {
    block: u32,
    pivot: u32,
}

/// The precomputed map from a matrix's or its factors' values to a sweep's streams.
pub struct Recipe {
    job: Job,
    lanes: Vec<Vec<Source>>,
}

impl Recipe {
    /// `terms` must be those of `job` on `pattern`.
    pub fn new(job: Job, pattern: &Pattern, terms: &[Vec<Term>]) -> Self {
        let find = |row: u32, column: u32| {
            let at = pattern.find(row as usize, column as usize);
            at.expect("the terms are the pattern's") as u32
        };
        let source = |term: &Term| Source {
            block: find(term.row, term.column),
            pivot: find(term.row, term.row),
        };
        let lane = |terms: &Vec<Term>| terms.iter().filter(|term| !term.unit).map(source).collect();
        Self {
            job,
            lanes: terms.iter().map(lane).collect(),
        }
    }

    /// A lane's blocks in stream order. A triangle's `values` hold inverted pivots.
    pub fn stream<const B: usize>(
        &self,
        values: &[f64],
        lane: usize,
    ) -> impl Iterator<Item = Block<B>> {
        let (job, values, sources) = (self.job, blocks::<B>(values), &self.lanes[lane]);
        sources.iter().enumerate().map(
            #[inline(always)]
            move |(index, source)| {
                if let Some(later) = sources.get(index + PREFETCH_BLOCKS) {
                    prefetch(&values[later.block as usize]);
                }
                let mut block = values[source.block as usize];
                match job {
                    Job::UnitLower => {}
                    Job::Lower | Job::Upper if source.block != source.pivot => {
                        block = multiply(&values[source.pivot as usize], &block);
                    }
                    _ => return block,
                }
                block
                    .as_flattened_mut()
                    .iter_mut()
                    .for_each(|entry| *entry = -*entry);
                block
            },
        )
    }

    /// The block row that a place in a lane's stream belongs to.
    pub fn row(&self, pattern: &Pattern, (lane, index): (usize, usize)) -> usize {
        let pivot = self.lanes[lane][index].pivot;
        pattern
            .row_starts()
            .partition_point(|&start| start <= pivot)
            - 1
    }
}

/// Fills one lane's `columns`, of `stride` words a block, and leaves the padding alone. Gives the
/// index of a block that `precision` cannot hold, if there is one.
pub fn pack<const B: usize>(
    mut columns: [&mut [u64]; B],
    stride: usize,
    precision: Precision,
    blocks: impl Iterator<Item = Block<B>>,
) -> Option<usize> {
    for (index, block) in blocks.enumerate() {
        match precision {
            Precision::F64 => store(&mut columns, index * stride, &block, |_, entry| {
                entry.to_bits()
            }),
            Precision::F32 if !fits_f32(block.as_flattened()) => return Some(index),
            Precision::F32 => store(&mut columns, index / 2 * stride, &block, |word, entry| {
                let narrow = u64::from((entry as f32).to_bits());
                if index % 2 == 0 {
                    narrow
                } else {
                    word | narrow << 32
                }
            }),
        }
    }
    None
}

#[inline(always)]
fn store<const B: usize>(
    columns: &mut [&mut [u64]; B],
    start: usize,
    block: &Block<B>,
    update: impl Fn(u64, f64) -> u64,
) {
    for (j, column) in columns.iter_mut().enumerate() {
        for (word, row) in column[start..start + B].iter_mut().zip(block) {
            *word = update(*word, row[j]);
        }
    }
}
