//! OPM's order of rows, in colours that its kernel can hold.

use std::iter::once;

use ilufab_rdf::opm::{BLOCK, Limit, Limits, declared_columns};

use crate::error::{OpmError, Result};
use crate::options::Ordering;
use crate::sparse::matrix::{Pattern, check_length};
use crate::sparse::memory;
use crate::sparse::order::{self, Coloring, Permutation};

/// An order of the block rows, cut into runs of which no two rows are linked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColorOrder {
    permutation: Permutation,
    rows_per_color: Vec<u32>,
}

impl ColorOrder {
    /// Orders a pattern. A level or colour is split if it would pass a limit with full blocks.
    pub fn new(pattern: &Pattern, ordering: Ordering, limits: &Limits) -> Self {
        let (coloring, permutation) = match ordering {
            Ordering::Level => {
                let levels = order::levels(pattern);
                let permutation = by_first_neighbor(pattern, &levels);
                (levels, permutation)
            }
            Ordering::Color => {
                let colors = order::colors(pattern);
                let permutation = colors.permutation();
                (colors, permutation)
            }
        };
        Self {
            rows_per_color: split(pattern, &coloring, &permutation, limits),
            permutation,
        }
    }

    /// Takes an order made elsewhere, and checks that it is a colouring of `pattern`.
    pub fn given(
        pattern: &Pattern,
        from_order: Vec<u32>,
        rows_per_color: Vec<u32>,
    ) -> Result<Self> {
        check_length("the order", pattern.rows(), from_order.len())?;
        let order = Self {
            permutation: Permutation::new(from_order)?,
            rows_per_color,
        };
        order.check(pattern)?;
        Ok(order)
    }

    pub(super) fn check(&self, pattern: &Pattern) -> Result<()> {
        let (rows, sizes) = (pattern.rows(), &self.rows_per_color);
        let new_of_old = self.permutation.new_of_old();
        let colored: usize = sizes.iter().map(|&size| size as usize).sum();
        if sizes.contains(&0) || colored != rows || new_of_old.len() != rows {
            return Err(OpmError::ColorSizes { rows }.into());
        }
        let mut color_of_new = memory::with_capacity(rows)?;
        for (color, &size) in sizes.iter().enumerate() {
            color_of_new.extend(std::iter::repeat_n(color, size as usize));
        }
        let color_of = |old: usize| color_of_new[new_of_old[old] as usize];
        for (row, column) in pattern.entries() {
            let (row, column) = (row as usize, column as usize);
            let color = color_of(row);
            if row != column && color == color_of(column) {
                return Err(OpmError::Linked { row, column, color }.into());
            }
        }
        Ok(())
    }

    /// The order. OPM calls its two directions `fromOrder` and `toOrder`.
    pub fn permutation(&self) -> &Permutation {
        &self.permutation
    }

    /// The block rows of each colour.
    pub fn rows_per_color(&self) -> &[u32] {
        &self.rows_per_color
    }
}

/// Level by level; within a level by the first neighbour in the level before, then by old index.
fn by_first_neighbor(pattern: &Pattern, levels: &Coloring) -> Permutation {
    let transposed = pattern.transposed();
    let level = levels.color_of_row();
    let mut placed: Vec<bool> = level.iter().map(|&level| level == 0).collect();
    let mut queue: Vec<u32> = (0..)
        .take(level.len())
        .filter(|&row| placed[row as usize])
        .collect();
    // A breadth-first search meets each row from just that neighbour.
    for head in 0..level.len() {
        let (row, found) = (queue[head] as usize, queue.len());
        for &other in pattern
            .row_columns(row)
            .iter()
            .chain(transposed.row_columns(row))
        {
            if level[other as usize] == level[row] + 1 && !placed[other as usize] {
                placed[other as usize] = true;
                queue.push(other);
            }
        }
        queue[found..].sort_unstable();
    }
    // Every row has a neighbour in the level before its own, so the queue holds them all.
    memory::or_abort(Permutation::new(queue))
}

/// What the rows of a colour need of the kernel, in blocks.
#[derive(Clone, Copy, Default)]
struct Load {
    rows: usize,
    blocks: usize,
    columns: usize,
    /// L's list: the columns before the previous colour, and all rows of that colour.
    lower_columns: usize,
}

impl Load {
    /// `headroom` columns stay free for the next colour, whose L list takes in all these rows.
    fn fits(&self, limits: &Limits, headroom: usize) -> bool {
        let list = self
            .columns
            .max(self.lower_columns)
            .max(self.rows + headroom);
        self.rows * BLOCK <= limits.of(Limit::RowsPerColor)
            && self.blocks * BLOCK * BLOCK <= limits.of(Limit::ValuesPerColor)
            && declared_columns(list) <= limits.of(Limit::ColumnsPerColor)
    }
}

/// Cuts each colour into the longest runs that fit. A row that does not fit alone gets a colour
/// to itself, and the encoder names the limit.
fn split(pattern: &Pattern, coloring: &Coloring, order: &Permutation, limits: &Limits) -> Vec<u32> {
    let longest = (0..pattern.rows()).map(|row| pattern.row(row).len()).max();
    let headroom = longest
        .unwrap_or(0)
        .min(limits.of(Limit::ColumnsPerColor) / BLOCK / 2);
    let color_at = |new: usize| coloring.color_of_row()[order.old_of_new()[new] as usize];
    // For each column, the start of the last colour that listed it.
    let mut listed_by = vec![usize::MAX; pattern.rows()];
    let mut sizes = Vec::new();
    let (mut previous, mut start) = (0, 0);
    while start < pattern.rows() {
        let mut load = Load {
            lower_columns: start - previous,
            ..Load::default()
        };
        let mut end = start;
        while end < pattern.rows() && color_at(end) == color_at(start) {
            let row = order.old_of_new()[end];
            let others = pattern
                .row_columns(row as usize)
                .iter()
                .filter(|&&other| other != row);
            load.rows += 1;
            for &column in others.chain(once(&row)) {
                let column = order.new_of_old()[column as usize] as usize;
                load.blocks += 1;
                if std::mem::replace(&mut listed_by[column], start) != start {
                    load.columns += 1;
                    load.lower_columns += usize::from(column < previous);
                }
            }
            if end > start && !load.fits(limits, headroom) {
                break;
            }
            end += 1;
        }
        sizes.push((end - start) as u32);
        (previous, start) = (start, end);
    }
    sizes
}
