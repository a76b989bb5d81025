//! The caller's matrix as a back end sees it: with a whole diagonal, and perhaps renumbered.

use std::borrow::Cow;
use std::sync::Arc;

use crate::error::{Error, FactorError, Result};
use crate::options::Ordering;
use crate::sparse::matrix::{MatrixError, Pattern, check_block_size, check_count, check_length};
use crate::sparse::memory;
use crate::sparse::order::{self, Permutation};

/// Turns the caller's pattern, values and vectors into those of a back end.
#[derive(Clone, Debug)]
pub struct Arrangement {
    original: Arc<Pattern>,
    pattern: Arc<Pattern>,
    block_size: usize,
    permutation: Option<Permutation>,
    /// Where each original block goes. Empty if none moves.
    targets: Vec<u32>,
    values: Vec<f64>,
}

impl Arrangement {
    /// In natural order for level scheduling, and colour by colour for graph colouring.
    pub fn new(pattern: &Arc<Pattern>, block_size: usize, ordering: Ordering) -> Result<Self> {
        let permutation = match ordering {
            Ordering::Level => None,
            Ordering::Color => Some(order::try_colors(pattern)?.try_permutation()?),
        };
        Self::with_permutation(pattern, block_size, permutation)
    }

    /// In the order given, or else in natural order.
    pub fn with_permutation(
        original: &Arc<Pattern>,
        block_size: usize,
        permutation: Option<Permutation>,
    ) -> Result<Self> {
        let rows = original.rows();
        check_block_size(block_size)?;
        check_count("rows", rows * block_size)?;
        if rows == 0 {
            return Err(MatrixError::Empty.into());
        }
        if let Some(permutation) = &permutation {
            check_length("the order", rows, permutation.old_of_new().len())?;
        }
        let (mut pattern, mut targets, mut values) = (original.clone(), Vec::new(), Vec::new());
        if permutation.is_some() || (0..rows).any(|row| original.find(row, row).is_none()) {
            let new = |old: u32| {
                permutation
                    .as_ref()
                    .map_or(old, |order| order.new_of_old()[old as usize])
            };
            let moved = original
                .entries()
                .map(|(row, column)| (new(row), new(column)));
            let diagonal = (0..rows as u32).map(|row| (row, row));
            pattern = Arc::new(Pattern::from_entries(rows, moved.clone().chain(diagonal))?);
            let find = |(row, column): (u32, u32)| pattern.find(row as usize, column as usize);
            targets = memory::with_capacity(original.blocks())?;
            targets.extend(moved.map(|place| find(place).expect("just inserted") as u32));
            values = memory::zeros(pattern.blocks() * block_size.pow(2))?;
        }
        Ok(Self {
            original: original.clone(),
            pattern,
            block_size,
            permutation,
            targets,
            values,
        })
    }

    /// The caller's pattern.
    pub fn original(&self) -> &Arc<Pattern> {
        &self.original
    }

    /// The back end's pattern.
    pub fn pattern(&self) -> &Arc<Pattern> {
        &self.pattern
    }

    /// The side of a block.
    pub fn block_size(&self) -> usize {
        self.block_size
    }

    /// The length of a vector.
    pub fn scalar_rows(&self) -> usize {
        self.pattern.rows() * self.block_size
    }

    /// The renumbering, if there is one.
    pub fn permutation(&self) -> Option<&Permutation> {
        self.permutation.as_ref()
    }

    /// The caller's values on the back end's pattern. They are copied only if a block moves.
    pub fn values<'a>(&'a mut self, original: &'a [f64]) -> Result<&'a [f64]> {
        let area = self.block_size.pow(2);
        check_length(
            "the array of values",
            self.original.blocks() * area,
            original.len(),
        )?;
        if self.values.is_empty() {
            return Ok(original);
        }
        move_blocks(original, &self.targets, area, &mut self.values);
        Ok(&self.values)
    }

    /// [`Self::values`] of the right length, without its own room for them.
    pub(crate) fn arranged<'a>(&self, original: &'a [f64]) -> Result<Cow<'a, [f64]>> {
        if self.values.is_empty() {
            return Ok(original.into());
        }
        let mut values = memory::zeros(self.values.len())?;
        move_blocks(original, &self.targets, self.block_size.pow(2), &mut values);
        Ok(values.into())
    }

    /// Copies a vector of the caller's into the back end's order.
    pub fn to_new(&self, old: &[f64], new: &mut [f64]) {
        match &self.permutation {
            Some(permutation) => permutation.to_new(self.block_size, old, new),
            None => new.copy_from_slice(old),
        }
    }

    /// Copies a vector of the back end's into the caller's order.
    pub fn to_old(&self, new: &[f64], old: &mut [f64]) {
        match &self.permutation {
            Some(permutation) => permutation.to_old(self.block_size, new, old),
            None => old.copy_from_slice(new),
        }
    }

    /// A back end's error in the caller's terms: its rows, and the diagonal blocks that it lacks.
    pub fn explain(&self, error: Error) -> Error {
        let Error::Factor(mut error) = error else {
            return error;
        };
        let row = error.row_mut();
        if let Some(permutation) = &self.permutation {
            *row = permutation.old_of_new()[*row] as usize;
        }
        Error::Factor(match error {
            FactorError::SingularPivot { row } if self.original.find(row, row).is_none() => {
                FactorError::MissingPivot { row }
            }
            _ => error,
        })
    }
}

fn move_blocks(from: &[f64], targets: &[u32], area: usize, to: &mut [f64]) {
    for (block, &target) in from.chunks_exact(area).zip(targets) {
        to[target as usize * area..][..area].copy_from_slice(block);
    }
}
