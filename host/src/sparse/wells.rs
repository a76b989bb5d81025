//! Standard wells, whose own unknowns are eliminated in the operator.

use super::real::Real;
use crate::error::WellError;
use crate::limits::MAX_WELL_EQUATIONS;
use crate::sparse::matrix::block::with_block_size;
use crate::sparse::matrix::residual::{Additions, WideSum};
use crate::sparse::matrix::{MAX_BLOCK_SIZE, all_finite};

/// One standard well, which contributes `-C^T D^-1 B` to the operator.
///
/// All blocks are stored by rows, and have a row for each of the well's equations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Well<'a> {
    /// The block row of each perforation, in any order. A cell may be perforated more than once.
    pub cells: &'a [u32],
    /// For each perforation a block of `B`, with a column for each unknown of the cell.
    pub b: &'a [f64],
    /// For each perforation a block of `C`, shaped as those of `B`: it is not transposed.
    pub c: &'a [f64],
    /// The inverse of the square block `D`.
    pub d_inverse: &'a [f64],
}

/// The standard wells of a solve: the operator becomes `A - C^T D^-1 B`, summed over the wells.
///
/// ILU0 sees `A` alone, and CPR's pressure system the wells too. Pass them with [`Solver::with_wells`](crate::Solver::with_wells).
#[derive(Clone, Debug, PartialEq)]
pub struct Wells {
    block_size: usize,
    equations: usize,
    /// Where each well begins among the perforations, and then where the last one ends.
    starts: Vec<usize>,
    cells: Vec<u32>,
    b: Vec<f64>,
    c: Vec<f64>,
    d_inverse: Vec<f64>,
}

impl Wells {
    /// The most equations of a well.
    pub const MAX_EQUATIONS: usize = MAX_WELL_EQUATIONS;

    /// No wells yet, for a matrix of this block size. A black-oil model has 3 and 4.
    pub fn new(block_size: usize, equations: usize) -> Result<Self, WellError> {
        if !(1..=MAX_BLOCK_SIZE).contains(&block_size)
            || !(1..=Self::MAX_EQUATIONS).contains(&equations)
        {
            return Err(WellError::Shape {
                block_size,
                equations,
            });
        }
        Ok(Self {
            block_size,
            equations,
            ..Self::default()
        })
    }

    /// Adds a copy of a well, if its arrays have the right lengths and are finite.
    pub fn push(&mut self, well: Well) -> Result<(), WellError> {
        let coupling = well.cells.len() * self.equations * self.block_size;
        let arrays = [
            ("B", well.b, coupling),
            ("C", well.c, coupling),
            ("the inverse of D", well.d_inverse, self.equations.pow(2)),
        ];
        for (what, values, expected) in arrays {
            let (well, found) = (self.len(), values.len());
            if found != expected {
                return Err(WellError::Length {
                    well,
                    what,
                    expected,
                    found,
                });
            }
            if !all_finite(values) {
                return Err(WellError::NotFinite { well, what });
            }
        }
        self.cells.extend(well.cells);
        self.starts.push(self.cells.len());
        self.b.extend(well.b);
        self.c.extend(well.c);
        self.d_inverse.extend(well.d_inverse);
        Ok(())
    }

    /// The unknowns of a cell: the columns of a block of `B` or `C`.
    pub fn block_size(&self) -> usize {
        self.block_size
    }

    /// The equations of a well: the rows of every block.
    pub fn equations(&self) -> usize {
        self.equations
    }

    /// The number of wells.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there is no well.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The wells, in the order in which they were added.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Well<'_>> + Clone {
        let area = self.equations * self.block_size;
        let inverses = self.d_inverse.chunks_exact(self.equations.pow(2));
        (self.starts.windows(2).zip(inverses)).map(move |(ends, d_inverse)| Well {
            cells: &self.cells[ends[0]..ends[1]],
            b: &self.b[ends[0] * area..ends[1] * area],
            c: &self.c[ends[0] * area..ends[1] * area],
            d_inverse,
        })
    }

    /// Refuses wells that do not fit a matrix with this many block rows of this size.
    pub(crate) fn check(&self, rows: usize, block_size: usize) -> Result<(), WellError> {
        if !self.is_empty() && self.block_size != block_size {
            return Err(WellError::BlockSize {
                wells: self.block_size,
                matrix: block_size,
            });
        }
        for (well, Well { cells, .. }) in self.iter().enumerate() {
            if let Some(cell) = cells.iter().map(|&cell| cell as usize).find(|&c| c >= rows) {
                return Err(WellError::Cell { well, cell, rows });
            }
        }
        Ok(())
    }

    /// The same wells in another numbering of the rows, without those that perforate nothing.
    pub(crate) fn renumbered(&self, new_of_old: impl Fn(u32) -> u32) -> Self {
        let mut starts = self.starts.clone();
        starts.dedup();
        let open = self.iter().filter(|well| !well.cells.is_empty());
        Self {
            starts,
            cells: self.cells.iter().copied().map(new_of_old).collect(),
            b: self.b.clone(),
            c: self.c.clone(),
            d_inverse: open.flat_map(|well| well.d_inverse).copied().collect(),
            ..*self
        }
    }

    /// `y -= C^T D^-1 B x`.
    pub(crate) fn subtract_product<T: Real>(&self, x: &[T], y: &mut [T]) {
        with_block_size!(self.block_size, B => {
            let (x, y) = (x.as_chunks::<B>().0, y.as_chunks_mut::<B>().0);
            for well in self.iter() {
                well.subtract_product(self.equations, x, y);
            }
        });
    }

    /// `C^T D^-1 B x`, for the true residual.
    pub(crate) fn wide_product(&self, x: &[f64]) -> Additions {
        let (size, equations) = (self.block_size, self.equations);
        let mut product = Additions::new();
        for well in self.iter() {
            // The equation and the scalar row of each entry of `B` or `C`.
            let places = well.cells.iter().flat_map(|&cell| {
                (0..equations * size).map(move |at| (at / size, cell as usize * size + at % size))
            });
            let [mut gathered, mut solved] = [[WideSum::default(); Self::MAX_EQUATIONS]; 2];
            for ((equation, row), &b) in places.clone().zip(well.b) {
                gathered[equation].add_product(b, x[row]);
            }
            for (at, &entry) in well.d_inverse.iter().enumerate() {
                solved[at / equations].add_multiple(entry, gathered[at % equations]);
            }
            for ((equation, row), &c) in places.zip(well.c) {
                let sum = product.entry(row).or_default();
                sum.add_multiple(c, solved[equation]);
            }
        }
        product
    }
}

impl Default for Wells {
    /// No wells, which suits any matrix.
    fn default() -> Self {
        Self {
            block_size: 1,
            equations: 1,
            starts: vec![0],
            cells: Vec::new(),
            b: Vec::new(),
            c: Vec::new(),
            d_inverse: Vec::new(),
        }
    }
}

impl Well<'_> {
    fn subtract_product<const B: usize, T: Real>(
        &self,
        equations: usize,
        x: &[[T; B]],
        y: &mut [[T; B]],
    ) {
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let [b, c] = [self.b, self.c].map(|it| it.as_chunks::<B>().0.chunks_exact(equations));
        let [mut gathered, mut solved] = [[0.0; Wells::MAX_EQUATIONS]; 2];
        for (block, &cell) in b.zip(self.cells) {
            for (sum, row) in gathered.iter_mut().zip(block) {
                *sum += dot(row, &x[cell as usize].map(T::into));
            }
        }
        for (solved, row) in solved.iter_mut().zip(self.d_inverse.chunks(equations)) {
            *solved = -dot(row, &gathered);
        }
        for (block, &cell) in c.zip(self.cells) {
            for (row, solved) in block.iter().zip(solved) {
                for (y, c) in y[cell as usize].iter_mut().zip(row) {
                    *y += T::nearest(c * solved);
                }
            }
        }
    }
}
