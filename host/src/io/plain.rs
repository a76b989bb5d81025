//! Vectors as bare numbers: a row on each line, perhaps after a count and behind its index.

use std::io::{BufRead, Read};

use super::contents::Contents;
use super::lines::{Lines, finite_number, is_banner, is_integer, quote};
use super::request::{Attempt, Request, misfit};
use crate::error::Result;
use crate::sparse::memory;

/// The lines of a file. The first is apart, since it may be a count.
#[derive(Default)]
struct Table {
    first: Vec<f64>,
    rest: Vec<f64>,
    /// How many lines follow the first, and how many numbers each has.
    rows: usize,
    width: usize,
    /// Whether a line begins with a number that is not spelled as an integer.
    begins_real: bool,
    first_is_real: bool,
    any_real: bool,
}

/// Only `length` tells the forms apart.
pub fn parse(source: &mut dyn Read, request: Request, length: usize) -> Result<Contents> {
    request.by_lines(source, |lines| {
        let contents = Table::read(lines, length)?.vectors(length)?;
        request.wanted.narrow(contents)
    })
}

impl Table {
    fn read(lines: &mut Lines<impl BufRead>, length: usize) -> Attempt<Self> {
        let mut table = Self::default();
        while lines.advance()? {
            if is_banner(lines.text()) {
                return Err("the MatrixMarket banner must be the first line".into());
            }
            let is_first = table.first.is_empty();
            let values = if is_first {
                &mut table.first
            } else {
                &mut table.rest
            };
            let mut width = 0;
            for word in lines.split().take_while(|word| word[0] != b'#') {
                memory::push(values, finite_number(word)?)?;
                let real = !is_integer(word);
                table.any_real |= real;
                table.first_is_real |= real && is_first;
                table.begins_real |= real && width == 0;
                width += 1;
            }
            lines.allow(width);
            if is_first || width == 0 {
                continue;
            }
            if table.rows > 0 && width != table.width {
                let (expected, found) = (table.width, quote(lines.text()));
                return Err(
                    format!("expected {expected} numbers, as above, but found {found}").into(),
                );
            }
            (table.rows, table.width) = (table.rows + 1, width);
            if table.rows > length {
                return Err(format!(
                    "the file goes on, but the matrix needs a vector of length {length}"
                )
                .into());
            }
        }
        Ok(table)
    }

    fn vectors(mut self, length: usize) -> Attempt<Contents> {
        let (rows, width, count) = (self.rows, self.width, length as f64);
        let counted = !self.first_is_real && self.first == [count];
        // hypre gives the first and the last index.
        let ranged = !self.first_is_real && self.first == [0.0, count - 1.0];
        if rows == length && (counted || ranged) {
            if width == 2 && !self.begins_real && counts_rows(&self.rest) {
                let values = self.rest.into_iter().skip(1).step_by(2);
                return Ok(Contents::by_rows(rows, 1, values)?);
            }
            if counted && (width != 2 || self.begins_real) {
                return Ok(Contents::by_rows(rows, width, self.rest.into_iter())?);
            }
            return Err(
                "expected each value after its index, and the indices in order from 0 or 1".into(),
            );
        }
        let columns = self.first.len();
        if rows > 0 && columns != width {
            return Err(format!(
                "the first line is neither a row like the {rows} others nor their count, and the matrix needs a vector of length {length}"
            ).into());
        }
        // Among reals, an integer in the place of a count or of indices is hardly a value.
        if counted && self.any_real {
            return Err(format!(
                "the file ends after {rows} of its {length} values; if its first line is a value, write it as {length}.0"
            ).into());
        }
        if columns == 0 {
            return Err(misfit(0, 0, length).into());
        }
        memory::reserve(&mut self.first, self.rest.len())?;
        self.first.append(&mut self.rest);
        if width == 2 && self.any_real && !self.begins_real && counts_rows(&self.first) {
            return Err("the first column looks like indices; remove it, or write its values with a decimal point".into());
        }
        Ok(Contents::by_rows(
            rows + 1,
            columns,
            self.first.into_iter(),
        )?)
    }
}

/// Whether the first numbers of the pairs count up from 0 or from 1.
fn counts_rows(pairs: &[f64]) -> bool {
    let counts_from = |base| {
        (base..)
            .zip(pairs.chunks(2))
            .all(|(index, pair)| pair[0] == f64::from(index))
    };
    counts_from(0_u32) || counts_from(1)
}
