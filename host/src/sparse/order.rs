//! Colours: sets of rows with no link among them, in `A + A^T`. Both ways are deterministic.

use crate::sparse::matrix::{MatrixError, Pattern};
use crate::sparse::memory;

/// A renumbering of block rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Permutation {
    old_of_new: Vec<u32>,
    new_of_old: Vec<u32>,
}

impl Permutation {
    /// The order whose row `i` is the original row `old_of_new[i]`.
    pub fn new(old_of_new: Vec<u32>) -> Result<Self, MatrixError> {
        let rows = old_of_new.len();
        let mut new_of_old = memory::filled(u32::MAX, rows)?;
        for (new, &old) in (0..).zip(&old_of_new) {
            match new_of_old.get_mut(old as usize) {
                Some(slot) if *slot == u32::MAX => *slot = new,
                _ => return Err(MatrixError::NotPermutation { rows }),
            }
        }
        Ok(Self {
            old_of_new,
            new_of_old,
        })
    }

    /// For each new row, the original one.
    pub fn old_of_new(&self) -> &[u32] {
        &self.old_of_new
    }

    /// For each original row, the new one.
    pub fn new_of_old(&self) -> &[u32] {
        &self.new_of_old
    }

    /// Copies a vector of `block_size` values a row into the new order.
    pub fn to_new(&self, block_size: usize, old: &[f64], new: &mut [f64]) {
        gather(&self.old_of_new, block_size, old, new);
    }

    /// Copies a vector of `block_size` values a row back into the original order.
    pub fn to_old(&self, block_size: usize, new: &[f64], old: &mut [f64]) {
        gather(&self.new_of_old, block_size, new, old);
    }
}

fn gather(sources: &[u32], block_size: usize, from: &[f64], to: &mut [f64]) {
    for (to, &source) in to.chunks_exact_mut(block_size).zip(sources) {
        to.copy_from_slice(&from[source as usize * block_size..][..block_size]);
    }
}

/// A colour for each row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coloring {
    color_of_row: Vec<u32>,
}

impl Coloring {
    /// The colour of each row, from 0.
    pub fn color_of_row(&self) -> &[u32] {
        &self.color_of_row
    }

    /// The number of colours.
    pub fn count(&self) -> usize {
        self.color_of_row
            .iter()
            .max()
            .map_or(0, |&last| last as usize + 1)
    }

    /// The number of rows of each colour.
    pub fn sizes(&self) -> Vec<u32> {
        let mut sizes = vec![0; self.count()];
        for &color in &self.color_of_row {
            sizes[color as usize] += 1;
        }
        sizes
    }

    /// The rows colour by colour, in their original order within a colour.
    pub fn permutation(&self) -> Permutation {
        memory::or_abort(self.try_permutation())
    }

    /// [`Self::permutation`], or the memory that it lacks.
    pub(crate) fn try_permutation(&self) -> Result<Permutation, MatrixError> {
        let mut rows = memory::collect(0..self.color_of_row.len() as u32)?;
        memory::sort_by_key(&mut rows, |&row| self.color_of_row[row as usize])?;
        Permutation::new(rows)
    }
}

/// Level scheduling: each row comes one level after the last earlier row that it is linked to.
///
/// Linked rows keep their order, so ILU0 stays that of the natural order.
pub fn levels(pattern: &Pattern) -> Coloring {
    tiled_levels(pattern, usize::MAX)
}

/// [`levels`] of at most `widest` rows. Where one would grow wider, a new tile of rows begins, all
/// of whose levels come after those so far. So linked rows stay near each other in the order.
pub fn tiled_levels(pattern: &Pattern, widest: usize) -> Coloring {
    memory::or_abort(try_tiled_levels(pattern, widest))
}

/// [`tiled_levels`], or the memory that it lacks.
pub(crate) fn try_tiled_levels(pattern: &Pattern, widest: usize) -> Result<Coloring, MatrixError> {
    let mut level = memory::zeros::<u32>(pattern.rows())?;
    let (mut sizes, mut tile_start) = (Vec::new(), 0);
    for row in 0..pattern.rows() {
        let columns = pattern.row_columns(row);
        let (earlier, later) = columns.split_at(columns.partition_point(|&c| c as usize <= row));
        let earlier = earlier.iter().filter(|&&column| column as usize != row);
        let mut own = earlier.fold(level[row].max(tile_start), |own, &column| {
            own.max(level[column as usize] + 1)
        });
        if sizes.get(own as usize).is_some_and(|&size| size >= widest) {
            tile_start = sizes.len() as u32;
            own = tile_start;
        }
        memory::reserve(&mut sizes, 1)?;
        sizes.resize(sizes.len().max(own as usize + 1), 0);
        sizes[own as usize] += 1;
        level[row] = own;
        for &column in later {
            level[column as usize] = level[column as usize].max(own + 1);
        }
    }
    Ok(Coloring {
        color_of_row: level,
    })
}

/// Greedy graph colouring: each row in turn takes the first colour that no neighbour has.
pub fn colors(pattern: &Pattern) -> Coloring {
    memory::or_abort(try_colors(pattern))
}

/// [`colors`], or the memory that it lacks.
pub(crate) fn try_colors(pattern: &Pattern) -> Result<Coloring, MatrixError> {
    let transposed = pattern.try_transposed()?;
    let mut color_of_row: Vec<u32> = memory::with_capacity(pattern.rows())?;
    // For each colour, the last row that found it on a neighbour.
    let mut denied_to = Vec::new();
    for row in 0..pattern.rows() {
        for &other in pattern
            .row_columns(row)
            .iter()
            .chain(transposed.row_columns(row))
        {
            if let Some(&color) = color_of_row.get(other as usize) {
                denied_to[color as usize] = row;
            }
        }
        let free = denied_to.iter().position(|&denied| denied != row);
        color_of_row.push(free.unwrap_or(denied_to.len()) as u32);
        if free.is_none() {
            denied_to.push(row);
        }
    }
    Ok(Coloring { color_of_row })
}
