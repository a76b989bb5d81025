//! Block compressed rows.

use std::sync::Arc;

use super::block::{blocks, blocks_mut, row_times, with_block_size};
use super::check::{check_block_size, check_count, check_length};
use super::coo::Coo;
use super::pattern::Pattern;
use crate::error::MatrixError;
use crate::sparse::memory;

type Triplet = (u32, u32, f64);

/// A square matrix of dense row-major blocks on a shared [`Pattern`].
#[derive(Clone, Debug, PartialEq)]
pub struct BlockCsr {
    pattern: Arc<Pattern>,
    block_size: usize,
    values: Vec<f64>,
}

impl BlockCsr {
    /// Checks the block size, and that there is one block of values for each of the pattern's.
    pub fn new(
        pattern: impl Into<Arc<Pattern>>,
        block_size: usize,
        values: Vec<f64>,
    ) -> Result<Self, MatrixError> {
        let pattern = pattern.into();
        check_block_size(block_size)?;
        check_count("rows", pattern.rows() * block_size)?;
        check_length(
            "the array of values",
            pattern.blocks() * block_size.pow(2),
            values.len(),
        )?;
        Ok(Self {
            pattern,
            block_size,
            values,
        })
    }

    /// From zero-based scalar `(row, column, value)` triplets, as [`Self::from_coo`].
    pub fn from_triplets(
        rows: usize,
        block_size: usize,
        triplets: impl IntoIterator<Item = (u32, u32, f64)>,
    ) -> Result<Self, MatrixError> {
        let mut triplets = triplets.into_iter();
        let mut entries = memory::with_capacity(triplets.size_hint().0)?;
        triplets.try_for_each(|triplet| memory::push(&mut entries, triplet))?;
        Coo::new(rows, rows, entries)?.into_blocks(block_size)
    }

    /// Stores every block that has an entry, even a zero. Repeated entries add up.
    pub fn from_coo(coo: &Coo, block_size: usize) -> Result<Self, MatrixError> {
        let mut matrix = Self::zeros_for(coo, block_size)?;
        matrix.add(coo.entries());
        Ok(matrix)
    }

    /// Zeros in every block that has an entry. They take no memory until they are written.
    fn zeros_for(coo: &Coo, block_size: usize) -> Result<Self, MatrixError> {
        check_block_size(block_size)?;
        let (rows, columns) = (coo.rows(), coo.columns());
        if rows != columns {
            return Err(MatrixError::NotSquare { rows, columns });
        }
        if !rows.is_multiple_of(block_size) {
            return Err(MatrixError::NotWholeBlocks { rows, block_size });
        }
        let pattern = with_block_size!(block_size, B => {
            Pattern::from_entries(rows / B, runs::<B>(coo.entries()).map(|(place, _)| place))?
        });
        let values = memory::zeros(pattern.blocks() * block_size.pow(2))?;
        Self::new(pattern, block_size, values)
    }

    /// Adds entries that lie in the pattern.
    fn add(&mut self, entries: &[Triplet]) {
        with_block_size!(self.block_size, B => self.add_to_blocks::<B>(entries));
    }

    fn add_to_blocks<const B: usize>(&mut self, entries: &[Triplet]) {
        for ((row, column), run) in runs::<B>(entries) {
            let at = self.pattern.find(row as usize, column as usize);
            let block = &mut blocks_mut::<B>(&mut self.values)[at.expect("it is stored")];
            for &(row, column, value) in run {
                let sum = &mut block[row as usize % B][column as usize % B];
                // Adding to the initial zero would lose the sign of a stored -0.
                *sum = if sum.to_bits() == 0 {
                    value
                } else {
                    *sum + value
                };
            }
        }
    }

    /// Which blocks are stored.
    pub fn pattern(&self) -> &Arc<Pattern> {
        &self.pattern
    }

    /// The side of a block.
    pub fn block_size(&self) -> usize {
        self.block_size
    }

    /// The number of scalar rows: the length of a vector.
    pub fn scalar_rows(&self) -> usize {
        self.pattern.rows() * self.block_size
    }

    /// The blocks, each by rows, in the pattern's order.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The blocks, to be changed in place.
    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// Every stored scalar as `(row, column, value)`, block by block.
    pub fn triplets(&self) -> impl Iterator<Item = (u32, u32, f64)> + Clone {
        let size = self.block_size as u32;
        let blocks = self.values.chunks_exact(self.block_size.pow(2));
        self.pattern
            .entries()
            .zip(blocks)
            .flat_map(move |((row, column), block)| {
                (0..).zip(block).map(move |(at, &value)| {
                    (row * size + at / size, column * size + at % size, value)
                })
            })
    }

    /// `y = A x`.
    ///
    /// # Panics
    /// If a vector's length is not [`Self::scalar_rows`].
    pub fn product(&self, x: &[f64], y: &mut [f64]) {
        assert_eq!((x.len(), y.len()), (self.scalar_rows(), self.scalar_rows()));
        with_block_size!(self.block_size, B => {
            let (values, x) = (blocks::<B>(&self.values), x.as_chunks().0);
            for (row, y) in y.as_chunks_mut().0.iter_mut().enumerate() {
                *y = row_times(&values[self.pattern.row(row)], self.pattern.row_columns(row), x);
            }
        })
    }

    /// `A x`, as [`Self::product`].
    pub fn times(&self, x: &[f64]) -> Vec<f64> {
        let mut y = vec![0.0; x.len()];
        self.product(x, &mut y);
        y
    }
}

impl Coo {
    /// [`BlockCsr::from_coo`], but it frees the triplets as the blocks fill, to lower the peak of memory.
    pub fn into_blocks(self, block_size: usize) -> Result<BlockCsr, MatrixError> {
        const BATCH: usize = 1 << 16;
        let mut matrix = BlockCsr::zeros_for(&self, block_size)?;
        // A vector can give memory back only at its end.
        let mut rest = self.into_entries();
        rest.reverse();
        while !rest.is_empty() {
            let start = rest.len() - (rest.len() / 8).max(BATCH).min(rest.len());
            rest[start..].reverse();
            matrix.add(&rest[start..]);
            rest.truncate(start);
            rest.shrink_to_fit();
        }
        Ok(matrix)
    }
}

/// Runs of entries in one block, each with that block's row and column. Files mostly come block
/// by block, so this saves most look-ups.
fn runs<const B: usize>(
    entries: &[Triplet],
) -> impl Iterator<Item = ((u32, u32), &[Triplet])> + Clone {
    let place = |entry: &Triplet| (entry.0 / B as u32, entry.1 / B as u32);
    entries
        .chunk_by(move |a, b| place(a) == place(b))
        .map(move |run| (place(&run[0]), run))
}
