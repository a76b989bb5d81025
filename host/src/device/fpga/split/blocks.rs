//! The blocks that the split form multiplies by, made from the factors and the matrix.

use std::array::from_fn;

use ilufab_rdf::native::Term;

use crate::device::factoriser::{ARRAYS, BlockAddress, BlockArrays, Factoriser};
use crate::device::fpga::packing::{PREFETCH_BLOCKS, map_terms, position};
use crate::error::Result;
use crate::sparse::matrix::Pattern;
use crate::sparse::matrix::block::{Block, multiply};
use crate::sparse::prefetch::prefetch_ends;

/// For each block of the pattern, where a factoriser holds the factors' and the matrix's.
pub struct Addresses<'a> {
    factors: &'a [BlockAddress],
    matrix: Vec<BlockAddress>,
}

impl<'a> Addresses<'a> {
    /// `factors` are the factoriser's [addresses](Factoriser::addresses).
    pub fn of(factoriser: &dyn Factoriser, factors: &'a [BlockAddress]) -> Result<Self> {
        Ok(Self {
            factors,
            matrix: factoriser.matrix_addresses()?,
        })
    }

    /// Whether the block is on the diagonal, or one that elimination changes.
    pub fn differ(&self, position: usize) -> bool {
        self.factors[position] != self.matrix[position]
    }
}

/// How a block is made from the factors' `F`, the matrix's `A`, and its column's inverted pivot `P`.
#[derive(Clone, Copy, PartialEq)]
pub enum Recipe {
    /// `F P`
    Factor,
    /// `F P`, of the block across the diagonal
    Across,
    /// `-F P`
    LessFactor,
    /// `A P - 2 I`
    Diagonal,
    /// `(A - F) P`
    Change,
    /// `P`
    Pivot,
}

#[derive(Clone, Copy)]
struct Source {
    recipe: Recipe,
    factor: BlockAddress,
    matrix: BlockAddress,
    pivot: BlockAddress,
}

/// The map from a factoriser's blocks to a sweep's streams.
pub struct BlockMap(Vec<Vec<Source>>);

impl BlockMap {
    pub fn new(
        pattern: &Pattern,
        addresses: &Addresses,
        terms: &[Vec<Term>],
        recipe: impl Fn(&Term) -> Recipe,
    ) -> Result<Self> {
        let source = |term: &Term| {
            let (recipe, mut row, mut column) = (recipe(term), term.row, term.column);
            if recipe == Recipe::Across {
                (row, column) = (column, row);
            }
            let at = position(pattern, row, column);
            Source {
                recipe,
                factor: addresses.factors[at],
                matrix: addresses.matrix[at],
                pivot: addresses.factors[position(pattern, column, column)],
            }
        };
        map_terms(terms, source).map(Self)
    }

    /// A lane's blocks in stream order.
    pub fn stream<'a, const B: usize>(
        &'a self,
        arrays: [&'a [f64]; ARRAYS],
        lane: usize,
    ) -> BlockStream<'a, B> {
        BlockStream {
            arrays: BlockArrays::new(arrays),
            sources: &self.0[lane],
        }
    }
}

pub struct BlockStream<'a, const B: usize> {
    arrays: BlockArrays<'a, B>,
    sources: &'a [Source],
}

impl<const B: usize> Iterator for BlockStream<'_, B> {
    type Item = Block<B>;

    #[inline(always)]
    fn next(&mut self) -> Option<Block<B>> {
        let (arrays, source) = (&self.arrays, self.sources.split_off_first()?);
        if let Some(later) = self.sources.get(PREFETCH_BLOCKS) {
            for address in [later.factor, later.matrix, later.pivot] {
                prefetch_ends(arrays.get(address));
            }
        }
        // All are transposed, so they multiply in the opposite order.
        let (factor, pivot) = (arrays.get(source.factor), arrays.get(source.pivot));
        let matrix = arrays.get(source.matrix);
        let (block, sign, shift) = match source.recipe {
            Recipe::Pivot => return Some(from_fn(|i| from_fn(|j| pivot[j][i]))),
            Recipe::Factor | Recipe::Across => (*factor, 1.0, 0.0),
            Recipe::LessFactor => (*factor, -1.0, 0.0),
            Recipe::Diagonal => (*matrix, 1.0, 2.0),
            Recipe::Change => (
                from_fn(|i| from_fn(|j| matrix[i][j] - factor[i][j])),
                1.0,
                0.0,
            ),
        };
        let columns = multiply(pivot, &block);
        let entry = |i: usize, j: usize| sign * columns[j][i] - if i == j { shift } else { 0.0 };
        Some(from_fn(|i| from_fn(|j| entry(i, j))))
    }
}
