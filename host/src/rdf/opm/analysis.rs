//! All that the encoder works out from the pattern alone.

use std::ops::Range;

use ilufab_rdf::opm::{BLOCK, Capacity, Limit, Limits, Part, declared_columns};

use super::order::ColorOrder;
use crate::error::Result;
use crate::sparse::matrix::Pattern;
use crate::sparse::memory;

/// The source of a diagonal block that the matrix does not store.
pub const INSERTED: u32 = u32::MAX;

/// The reordered pattern and each colour's column lists.
pub struct Analysis {
    /// In the new numbering, with the whole diagonal.
    pub pattern: Pattern,
    /// For each of its blocks, the position in the caller's matrix.
    pub source: Vec<u32>,
    /// The position of each row's diagonal block.
    pub diagonal: Vec<u32>,
    /// Where each row starts among the blocks of U, and then where the last one ends.
    upper_starts: Vec<u32>,
    /// For each block, where its first scalar column stands in its colour's list of A...
    pub place_in_a: Vec<i16>,
    /// ...and in that of the factor to which it belongs.
    pub place_in_factor: Vec<i16>,
    /// The block rows of each colour.
    pub colors: Vec<Range<usize>>,
    /// The colours of A, L and U.
    pub capacities: [Vec<Capacity>; 3],
}

impl Analysis {
    /// Checks every limit that does not depend on the values.
    pub fn new(original: &Pattern, order: &ColorOrder, limits: &Limits) -> Result<Self> {
        let rows = original.rows();
        limits.check(Limit::Rows, rows * BLOCK, None)?;
        limits.check(Limit::Colors, order.rows_per_color().len(), None)?;

        let new = |old: u32| order.permutation().new_of_old()[old as usize];
        let moved = original
            .entries()
            .map(|(row, column)| (new(row), new(column)));
        let diagonal = (0..rows as u32).map(|row| (row, row));
        let pattern = Pattern::from_entries(rows, moved.clone().chain(diagonal))?;
        let mut source = memory::filled(INSERTED, pattern.blocks())?;
        for (from, (row, column)) in (0..).zip(moved) {
            let to = pattern.find(row as usize, column as usize);
            source[to.expect("just inserted")] = from;
        }
        let find = |row| pattern.find(row, row).expect("just inserted") as u32;
        let diagonal = memory::collect((0..rows).map(find))?;
        let mut upper_starts = memory::zeros::<u32>(rows + 1)?;
        for row in 0..rows {
            upper_starts[row + 1] =
                upper_starts[row] + pattern.row_starts()[row + 1] - diagonal[row] - 1;
        }
        let colors = order.rows_per_color().iter().scan(0, |end, &size| {
            *end += size as usize;
            Some(*end - size as usize..*end)
        });
        let mut analysis = Self {
            place_in_a: memory::zeros(pattern.blocks())?,
            place_in_factor: memory::zeros(pattern.blocks())?,
            colors: colors.collect(),
            capacities: Default::default(),
            pattern,
            source,
            diagonal,
            upper_starts,
        };
        for part in Part::ALL {
            analysis.list_columns(part, limits)?;
        }
        Ok(analysis)
    }

    /// The positions of those blocks of a row that belong to `part`.
    #[inline]
    pub fn blocks(&self, part: Part, row: usize) -> Range<usize> {
        let (all, diagonal) = (self.pattern.row(row), self.diagonal[row] as usize);
        match part {
            Part::A => all,
            Part::L => all.start..diagonal,
            Part::U => diagonal + 1..all.end,
        }
    }

    /// The positions of a row's blocks in an array that holds U alone.
    #[inline]
    pub fn upper(&self, row: usize) -> Range<usize> {
        self.upper_starts[row] as usize..self.upper_starts[row + 1] as usize
    }

    /// Lists each colour's columns by first appearance. L's list ends with the previous colour.
    fn list_columns(&mut self, part: Part, limits: &Limits) -> Result<()> {
        let mut place_of_column = memory::zeros::<usize>(self.pattern.rows())?;
        for (color, rows) in self.colors.iter().enumerate() {
            let at = Some((part, color));
            limits.check(Limit::RowsPerColor, rows.len() * BLOCK, at)?;
            let tail = match (part, color) {
                (Part::L, 1..) => self.colors[color - 1].clone(),
                _ => 0..0,
            };
            let blocks: Vec<usize> = rows
                .clone()
                .flat_map(|row| self.blocks(part, row))
                .collect();
            let column_of = |block: usize| self.pattern.columns()[block] as usize;
            let met = blocks.iter().map(|&block| column_of(block));
            let mut columns: Vec<u32> = Vec::new();
            for column in met
                .filter(|column| !tail.contains(column))
                .chain(tail.clone())
            {
                // A place left over from an earlier colour points at some other column.
                if columns.get(place_of_column[column]) != Some(&(column as u32)) {
                    place_of_column[column] = columns.len();
                    columns.push(column as u32);
                }
            }
            limits.check(Limit::ColumnsPerColor, declared_columns(columns.len()), at)?;

            let places = match part {
                Part::A => &mut self.place_in_a,
                Part::L | Part::U => &mut self.place_in_factor,
            };
            for &block in &blocks {
                places[block] = (place_of_column[column_of(block)] * BLOCK) as i16;
            }
            self.capacities[part as usize].push(Capacity {
                rows: rows.len(),
                blocks: blocks.len(),
                columns,
            });
        }
        Ok(())
    }
}
