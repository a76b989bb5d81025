//! Where the blocks of the matrix and of its factors lie.
//!
//! The preconditioner is `(D + L) D^-1 (D + U)`. Most blocks of its `L` and `U` are the matrix's
//! own: all of them under DILU, and under ILU0 those that no elimination *updates*. They are
//! stored once, so one read serves both a sweep and the product. With `f32` factors every array has
//! a *narrow* copy, the matrix's too.
//! Blocks are stored by columns.

use std::ops::Range;

use super::buffer::Buffer;
use super::fill::updated_blocks;
use super::rows::Rows;
use crate::device::backend::Triangle;
use crate::error::Result;
use crate::method::device::FactorKind;
use crate::options::Precision;
use crate::sparse::matrix::Pattern;
use crate::sparse::memory;
use crate::sparse::order::Permutation;

/// A matrix and its factors, in the schedule's row order.
pub struct Layout {
    pub block_size: usize,
    pub precision: Precision,
    /// For each row, the caller's.
    pub order: Vec<u32>,
    pub lower: Stream,
    pub upper: Stream,
    /// For each row, the position of its diagonal block among the caller's values.
    pub diagonal_sources: Vec<u32>,
    pub diagonal: Buffer<f64>,
    pub narrow_diagonal: Buffer<f32>,
    /// `D^-1`.
    pub inverse: Buffer<f64>,
    pub narrow_inverse: Buffer<f32>,
}

/// The blocks on one side of the diagonal, in the order in which a sweep meets them.
///
/// A *step* is a row's place in that order. In each row the updated blocks come last, and both
/// groups have rising columns.
pub struct Stream {
    /// For each step and one more, where the row begins in `matrix` and in `updated`.
    pub starts: Vec<[u32; 2]>,
    pub columns: Vec<u32>,
    /// For each block, its position among the caller's values.
    pub sources: Vec<u32>,
    pub matrix: Buffer<f64>,
    pub narrow_matrix: Buffer<f32>,
    /// The same as `sources`, for the updated blocks.
    pub updated_sources: Vec<u32>,
    /// The factor's blocks where they differ from the matrix's.
    pub updated: Buffer<f64>,
    pub narrow_updated: Buffer<f32>,
}

impl Stream {
    /// The blocks of `steps`, in `matrix` and in `updated`.
    #[inline(always)]
    pub fn positions(&self, steps: &Range<usize>) -> [Range<usize>; 2] {
        let (start, end) = (self.starts[steps.start], self.starts[steps.end]);
        [
            start[0] as usize..end[0] as usize,
            start[1] as usize..end[1] as usize,
        ]
    }
}

/// The positions of one row's blocks in a [`Stream`].
pub struct Row {
    pub start: usize,
    /// Where the updated blocks begin.
    pub split: usize,
    pub end: usize,
    /// Where they begin in [`Stream::updated`].
    pub updated: usize,
}

impl Row {
    /// From a row's entry of [`Stream::starts`] and the next.
    #[inline(always)]
    pub fn between([start, updated]: [u32; 2], [end, updated_end]: [u32; 2]) -> Self {
        Self {
            start: start as usize,
            split: (end - (updated_end - updated)) as usize,
            end: end as usize,
            updated: updated as usize,
        }
    }
}

impl Layout {
    /// For a pattern that stores its whole diagonal, and whose links the order keeps.
    pub fn new(
        pattern: &Pattern,
        rows: &Rows,
        kind: FactorKind,
        precision: Precision,
    ) -> Result<Self> {
        let (permutation, block_size) = (&rows.permutation, rows.block_size);
        let pivot = |row| pattern.find(row, row).expect("the solver stores it") as u32;
        let diagonal = memory::collect((0..pattern.rows()).map(pivot))?;
        let builder = Builder {
            pattern,
            is_updated: match kind {
                FactorKind::Ilu0 => updated_blocks(pattern, &diagonal)?,
                FactorKind::Dilu | FactorKind::Identity => memory::zeros(pattern.blocks())?,
            },
            diagonal: &diagonal,
            permutation,
            area: block_size.pow(2),
            narrow: precision == Precision::F32,
        };
        let values = pattern.rows() * builder.area;
        let order = permutation.old_of_new();
        Ok(Self {
            block_size,
            precision,
            lower: builder.stream(Triangle::Lower)?,
            upper: builder.stream(Triangle::Upper)?,
            diagonal_sources: memory::collect(order.iter().map(|&row| diagonal[row as usize]))?,
            diagonal: Buffer::new(values)?,
            narrow_diagonal: Buffer::new(if builder.narrow { values } else { 0 })?,
            inverse: Buffer::new(values)?,
            narrow_inverse: Buffer::new(if builder.narrow { values } else { 0 })?,
            order: memory::copy(order)?,
        })
    }

    /// The blocks of its pattern.
    pub fn blocks(&self) -> usize {
        self.order.len() + self.lower.sources.len() + self.upper.sources.len()
    }

    #[inline(always)]
    pub fn lower_row(&self, row: usize) -> Row {
        Row::between(self.lower.starts[row], self.lower.starts[row + 1])
    }

    #[inline(always)]
    pub fn upper_row(&self, row: usize) -> Row {
        let step = self.order.len() - 1 - row;
        Row::between(self.upper.starts[step], self.upper.starts[step + 1])
    }

    /// The steps of `rows` in the upper stream.
    #[inline(always)]
    pub fn upper_steps(&self, rows: &Range<usize>) -> Range<usize> {
        self.order.len() - rows.end..self.order.len() - rows.start
    }
}

struct Builder<'a> {
    pattern: &'a Pattern,
    diagonal: &'a [u32],
    is_updated: Vec<bool>,
    permutation: &'a Permutation,
    area: usize,
    narrow: bool,
}

impl Builder<'_> {
    fn stream(&self, triangle: Triangle) -> Result<Stream> {
        let rows = self.pattern.rows();
        let side = |row: usize| match triangle {
            Triangle::Lower => self.pattern.row(row).start as u32..self.diagonal[row],
            Triangle::Upper => self.diagonal[row] + 1..self.pattern.row(row).end as u32,
        };
        let column_of = |&source: &u32| {
            self.permutation.new_of_old()[self.pattern.columns()[source as usize] as usize]
        };
        let is_updated = |&source: &u32| self.is_updated[source as usize];

        let mut sources = memory::with_capacity((0..rows).map(|row| side(row).len()).sum())?;
        let mut starts = memory::with_capacity(rows + 1)?;
        let mut updated = 0;
        starts.push([0, 0]);
        for step in 0..rows {
            let row = match triangle {
                Triangle::Lower => step,
                Triangle::Upper => rows - 1 - step,
            };
            let start = sources.len();
            sources.extend(side(self.permutation.old_of_new()[row] as usize));
            let own = &mut sources[start..];
            own.sort_unstable_by_key(|source| (is_updated(source), column_of(source)));
            updated += own.iter().filter(|source| is_updated(source)).count();
            starts.push([sources.len() as u32, updated as u32]);
        }
        let mut updated_sources = memory::with_capacity(updated)?;
        updated_sources.extend(sources.iter().copied().filter(is_updated));
        let (values, updated) = (sources.len() * self.area, updated * self.area);
        Ok(Stream {
            starts,
            columns: memory::collect(sources.iter().map(column_of))?,
            updated_sources,
            sources,
            matrix: Buffer::new(values)?,
            narrow_matrix: Buffer::new(if self.narrow { values } else { 0 })?,
            updated: Buffer::new(updated)?,
            narrow_updated: Buffer::new(if self.narrow { updated } else { 0 })?,
        })
    }
}
