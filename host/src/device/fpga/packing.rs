//! Which block each operation multiplies by, and how the streams hold it.

use std::array::from_fn;

use ilufab_rdf::native::Term;

use super::schedule::Job;
use crate::device::factoriser::{ARRAYS, BlockAddress, BlockArrays};
use crate::error::Result;
use crate::method::factor::fits_f32;
use crate::options::Precision;
use crate::sparse::matrix::Pattern;
use crate::sparse::matrix::block::{Block, blocks, multiply};
use crate::sparse::memory;
use crate::sparse::prefetch::prefetch_ends;

/// A stream visits the values in no order that the processor can foresee. Asking for them this many
/// blocks ahead makes packing nearly three times as fast.
pub const PREFETCH_BLOCKS: usize = 48;

/// For each lane, what `source` makes of each term that has a block.
pub fn map_terms<T>(terms: &[Vec<Term>], source: impl Fn(&Term) -> T) -> Result<Vec<Vec<T>>> {
    let lane = |terms: &Vec<Term>| {
        let with_blocks = terms.iter().filter(|term| !term.unit);
        let mut sources = memory::with_capacity(with_blocks.clone().count())?;
        sources.extend(with_blocks.map(&source));
        Ok(sources)
    };
    terms.iter().map(lane).collect()
}

pub fn position(pattern: &Pattern, row: u32, column: u32) -> usize {
    let found = pattern.find(row as usize, column as usize);
    found.expect("the terms are the pattern's")
}

/// The map from the caller's values to the product's streams.
pub struct MatrixMap(Vec<Vec<u32>>);

impl MatrixMap {
    /// `terms` must be those of the product on `pattern`.
    pub fn new(pattern: &Pattern, terms: &[Vec<Term>]) -> Result<Self> {
        map_terms(terms, |term| {
            position(pattern, term.row, term.column) as u32
        })
        .map(Self)
    }

    /// A lane's blocks in stream order.
    pub fn stream<'a, const B: usize>(
        &'a self,
        values: &'a [f64],
        lane: usize,
    ) -> MatrixStream<'a, B> {
        MatrixStream {
            values: blocks(values),
            positions: &self.0[lane],
        }
    }

    /// [`Self::stream`] from a factoriser's copy of the values, which is at `addresses`.
    pub fn held_stream<'a, const B: usize>(
        &'a self,
        arrays: [&'a [f64]; ARRAYS],
        addresses: &'a [BlockAddress],
        lane: usize,
    ) -> impl Iterator<Item = Block<B>> {
        let arrays = BlockArrays::<B>::new(arrays);
        let columns = self.0[lane]
            .iter()
            .map(move |&at| arrays.get(addresses[at as usize]));
        columns.map(|columns| from_fn(|i| from_fn(|j| columns[j][i])))
    }
}

pub struct MatrixStream<'a, const B: usize> {
    values: &'a [Block<B>],
    positions: &'a [u32],
}

impl<const B: usize> Iterator for MatrixStream<'_, B> {
    type Item = Block<B>;

    #[inline(always)]
    fn next(&mut self) -> Option<Block<B>> {
        let &position = self.positions.split_off_first()?;
        if let Some(&later) = self.positions.get(PREFETCH_BLOCKS) {
            prefetch_ends(&self.values[later as usize]);
        }
        Some(self.values[position as usize])
    }
}

/// An operation's block, and the inverted pivot that scales it.
#[derive(Clone, Copy)]
struct Source {
    block: BlockAddress,
    pivot: BlockAddress,
}

/// The map from a factoriser's blocks to a triangular sweep's streams.
pub struct FactorMap {
    /// Whether the pivot multiplies from the right.
    is_unit_lower: bool,
    lanes: Vec<Vec<Source>>,
}

impl FactorMap {
    /// `terms` must be those of `job` on `pattern`, whose factors are at `addresses`.
    pub fn new(
        job: Job,
        pattern: &Pattern,
        addresses: &[BlockAddress],
        terms: &[Vec<Term>],
    ) -> Result<Self> {
        let is_unit_lower = job == Job::UnitLower;
        let lanes = map_terms(terms, |&Term { row, column, .. }| {
            let pivot = if is_unit_lower { column } else { row };
            Source {
                block: addresses[position(pattern, row, column)],
                pivot: addresses[position(pattern, pivot, pivot)],
            }
        })?;
        Ok(Self {
            is_unit_lower,
            lanes,
        })
    }

    /// A lane's blocks in stream order.
    pub fn stream<'a, const B: usize>(
        &'a self,
        arrays: [&'a [f64]; ARRAYS],
        lane: usize,
    ) -> FactorStream<'a, B> {
        FactorStream {
            is_unit_lower: self.is_unit_lower,
            arrays: BlockArrays::new(arrays),
            sources: &self.lanes[lane],
        }
    }

    /// The block row that a place in a lane's stream belongs to.
    pub fn row(
        &self,
        pattern: &Pattern,
        addresses: &[BlockAddress],
        (lane, index): (usize, usize),
    ) -> usize {
        let block = self.lanes[lane][index].block;
        let found = (pattern.entries().zip(addresses)).find(|&(_, &address)| address == block);
        found.map_or(0, |((row, _), _)| row as usize)
    }
}

pub struct FactorStream<'a, const B: usize> {
    is_unit_lower: bool,
    arrays: BlockArrays<'a, B>,
    sources: &'a [Source],
}

impl<const B: usize> Iterator for FactorStream<'_, B> {
    type Item = Block<B>;

    // Inlined, the block goes from registers straight into the columns.
    #[inline(always)]
    fn next(&mut self) -> Option<Block<B>> {
        let (arrays, source) = (&self.arrays, self.sources.split_off_first()?);
        if let Some(later) = self.sources.get(PREFETCH_BLOCKS) {
            prefetch_ends(arrays.get(later.block));
            prefetch_ends(arrays.get(later.pivot));
        }
        // Both are transposed, so they multiply in the opposite order.
        let (block, pivot) = (arrays.get(source.block), arrays.get(source.pivot));
        let (sign, columns) = if self.is_unit_lower {
            (-1.0, multiply(pivot, block))
        } else if source.block != source.pivot {
            (-1.0, multiply(block, pivot))
        } else {
            (1.0, *block)
        };
        Some(from_fn(|i| from_fn(|j| sign * columns[j][i])))
    }
}

/// Fills one lane's `columns`, of `stride` words a block, and leaves the padding alone. Gives the
/// index of a block that `precision` cannot hold, if there is one.
#[inline(always)]
pub fn pack<const B: usize>(
    mut columns: [&mut [u64]; B],
    stride: usize,
    precision: Precision,
    mut blocks: impl Iterator<Item = Block<B>>,
) -> Option<usize> {
    // An adapter such as `enumerate` would not be inlined.
    for index in 0.. {
        let block = blocks.next()?;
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
