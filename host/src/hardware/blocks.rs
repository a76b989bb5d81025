//! Which block each operation multiplies by, and how the streams hold it.

use ilufab_rdf::native::Term;

use super::schedule::Job;
use super::space::blocks_in_a_word;
use crate::Precision;
use crate::factor::fits_f32;
use crate::matrix::Pattern;
use crate::matrix::block::{Block, multiply};

/// Where an operation's block and its row's pivot are among a pattern's blocks.
#[derive(Clone, Copy)]
pub struct Source {
    block: u32,
    pivot: u32,
}

/// The precomputed map from a matrix's or its factors' values to a sweep's stream.
pub struct Recipe {
    job: Job,
    /// Each lane's blocks, in stream order.
    pub lanes: Vec<Vec<Source>>,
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

    /// The block as the lanes need it. A triangle's `values` hold inverted pivots.
    #[inline(always)]
    pub fn block<const B: usize>(&self, values: &[Block<B>], source: &Source) -> Block<B> {
        let block = values[source.block as usize];
        let negated = |block: Block<B>| block.map(|row| row.map(|entry| -entry));
        match self.job {
            Job::UnitLower => negated(block),
            Job::Lower | Job::Upper if source.block != source.pivot => {
                negated(multiply(&values[source.pivot as usize], &block))
            }
            _ => block,
        }
    }
}

impl Source {
    /// The block row that it belongs to.
    pub fn row(&self, pattern: &Pattern) -> usize {
        let starts = pattern.row_starts();
        starts.partition_point(|&start| start <= self.pivot) - 1
    }
}

/// Fills one lane's `columns`, of `stride` words a block. The padding stays zero.
pub fn pack<'a, const B: usize, S>(
    mut columns: [&mut [u64]; B],
    stride: usize,
    precision: Precision,
    sources: &'a [S],
    block: impl Fn(&S) -> Block<B>,
) -> Option<&'a S> {
    for (index, source) in sources.iter().enumerate() {
        let block = block(source);
        if precision == Precision::F32 && !fits_f32(block.as_flattened()) {
            return Some(source);
        }
        let start = index / blocks_in_a_word(precision) * stride;
        for (j, column) in columns.iter_mut().enumerate() {
            for (word, row) in column[start..start + B].iter_mut().zip(&block) {
                let narrow = u64::from((row[j] as f32).to_bits());
                *word = match precision {
                    Precision::F64 => row[j].to_bits(),
                    Precision::F32 if index % 2 == 0 => narrow,
                    Precision::F32 => *word | narrow << 32,
                };
            }
        }
    }
    None
}
