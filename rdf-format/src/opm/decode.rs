//! Checking buffers as a whole, and turning them back into blocks.

use std::ops::Range;

use super::read::require;
use super::{BLOCK, Block, Buffers, DIAGONAL_ROW, Error, Limits, Part, diagonal_segment};

/// A block matrix: for each block row, its block columns in ascending order and their blocks.
pub type BlockRows = Vec<Vec<(usize, Block)>>;

/// What buffers mean: a matrix and its preconditioner `M = (I + L)(D + U)`, both reordered.
///
/// A block of which no scalar was kept is absent.
#[derive(Clone, Debug, PartialEq)]
pub struct Decoded {
    /// The block rows of each colour.
    pub rows_per_color: Vec<usize>,
    /// The matrix.
    pub a: BlockRows,
    /// The strictly lower factor.
    pub lower: BlockRows,
    /// The strictly upper factor.
    pub upper: BlockRows,
    /// The inverse of each block of `D`.
    pub inverse_pivots: Vec<Block>,
}

impl Buffers {
    /// Checks that a kernel with these limits can run the buffers, and returns the block rows of
    /// each colour. Entries that the kernel never reads are not checked.
    pub fn validate(&self, limits: &Limits) -> Result<Vec<usize>, Error> {
        let colors = self.walk(limits, |_, _, _, _| {})?;
        Ok(colors.iter().map(|rows| rows.len() / BLOCK).collect())
    }

    /// Validates the buffers and gathers their scalars into blocks.
    pub fn decode(&self, limits: &Limits) -> Result<Decoded, Error> {
        let rows_per_color = self.validate(limits)?;
        let block_rows = rows_per_color.iter().sum();
        let mut parts: [BlockRows; 3] = Part::ALL.map(|_| vec![Vec::new(); block_rows]);
        self.walk(limits, |part, row, column, value| {
            let blocks = &mut parts[part as usize][row / BLOCK];
            let at = blocks
                .binary_search_by_key(&(column / BLOCK), |block| block.0)
                .unwrap_or_else(|at| {
                    blocks.insert(at, (column / BLOCK, Block::default()));
                    at
                });
            blocks[at].1[row % BLOCK * BLOCK + column % BLOCK] += value;
        })?;
        let [a, lower, upper] = parts;
        Ok(Decoded {
            inverse_pivots: self.inverse_pivots(&rows_per_color),
            rows_per_color,
            a,
            lower,
            upper,
        })
    }

    fn inverse_pivots(&self, rows_per_color: &[usize]) -> Vec<Block> {
        let mut inverses = Vec::new();
        let mut end = self.block_diag.len();
        for &rows in rows_per_color {
            let start = end - diagonal_segment(rows);
            let blocks = self.block_diag[start..end].chunks_exact(BLOCK * DIAGONAL_ROW);
            inverses.extend(blocks.rev().map(|stored| -> Block {
                std::array::from_fn(|at| {
                    stored[(BLOCK - 1 - at / BLOCK) * DIAGONAL_ROW + at % BLOCK]
                })
            }));
            end = start;
        }
        inverses
    }

    /// Visits every scalar of the three streams, and returns the scalar rows of each colour.
    fn walk(
        &self,
        limits: &Limits,
        mut visit: impl FnMut(Part, usize, usize, f64),
    ) -> Result<Vec<Range<usize>>, Error> {
        let mut colors: Vec<Range<usize>> = Vec::new();
        for (part, sizes) in Part::ALL.into_iter().zip(self.result_sizes.chunks(6)) {
            let stream = self.stream(part);
            let segments = stream.segments(part, limits)?;
            let rows = segments.iter().map(|segment| segment.rows.clone());
            if part == Part::A {
                colors = rows.collect();
            } else {
                require(rows.eq(colors.clone()), || {
                    format!("the colours of {part:?} are not those of A")
                })?;
            }
            require(sizes == stream.result_sizes(), || {
                format!("resultSizes disagrees with {part:?}'s colorSizes")
            })?;
            let lengths = colors
                .iter()
                .map(|rows| diagonal_segment(rows.len() / BLOCK));
            let diagonal = lengths.sum::<usize>();
            require(
                self.block_diag.len() == diagonal && sizes[5] as usize == diagonal,
                || format!("blockDiag should have {diagonal} entries"),
            )?;
            if part == Part::L {
                for (segment, previous) in segments.iter().skip(1).zip(&colors) {
                    segment.check_tail(previous)?;
                }
            }
            for segment in &segments {
                segment.walk(limits, |row, column, value| visit(part, row, column, value))?;
            }
        }
        require(
            self.block_diag.iter().all(|value| value.is_finite()),
            || "blockDiag holds a NaN or an infinity".into(),
        )?;
        Ok(colors)
    }
}
