//! hypre's IJ text: a file for each rank, `NAME.00000` and on, of its bounds and then its entries.

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use super::contents::Contents;
use super::lines::{Lines, Parsed, count, finite_number, quote, real_number};
use super::request::{Attempt, Request, Wanted};
use super::source::open_text;
use crate::error::Result;
use crate::sparse::matrix::Coo;
use crate::sparse::memory;

/// The parts that have been read.
#[derive(Default)]
struct Joined {
    /// The index of the first row, and of the first column: the caller of hypre chooses them.
    base: Option<[usize; 2]>,
    rows: usize,
    columns: usize,
    entries: Vec<(u32, u32, f64)>,
}

/// Whether the file is named like a rank's, and the others can be looked for.
pub fn is_part(request: Request) -> bool {
    request.on_disk && rank(request.path).is_some()
}

fn rank(path: &Path) -> Option<usize> {
    let digits = path.extension()?.to_str().filter(|it| it.len() == 5)?;
    digits.parse().ok()
}

/// Reads the files of all ranks.
pub fn join(request: Request) -> Result<Contents> {
    let part = |rank: usize| request.path.with_extension(format!("{rank:05}"));
    let mut joined = Joined::default();
    let mut next = 0;
    while part(next).exists() {
        let path = part(next);
        let one = Request::file(&path, request.wanted);
        one.by_lines(&mut open_text(&path)?, |lines| joined.add(lines))?;
        next += 1;
    }
    let short = match request.wanted {
        Wanted::Vectors { length, .. } => joined.rows < length,
        _ => false,
    };
    if short || Some(next) <= rank(request.path) {
        return Err(request.blame(joined.missing(Some(part(next)))));
    }
    request.finish(joined.finish(Some(part(next))))
}

/// Reads a file that has to be whole.
pub fn parse(source: &mut dyn Read, request: Request) -> Result<Contents> {
    let mut joined = Joined::default();
    request.by_lines(source, |lines| joined.add(lines))?;
    request.finish(joined.finish(None))
}

impl Joined {
    fn add(&mut self, lines: &mut Lines<impl BufRead>) -> Attempt<()> {
        lines.advance_to_data()?;
        // A rank without rows has a last one before its first, which may be -1.
        let end = |word| match real_number(word)? {
            -1.0 => Ok(0),
            _ => count(word).map(|last| last + 1),
        };
        let (rows, columns) = match lines.split().take(5).collect::<Vec<_>>()[..] {
            [first, last] => (count(first)?..end(last)?, None),
            [first, last, left, right] => {
                (count(first)?..end(last)?, Some(count(left)?..end(right)?))
            }
            _ => {
                let found = quote(lines.text());
                return Err(format!(
                    "expected hypre's first and last row and column, but found {found}"
                )
                .into());
            }
        };
        let left = columns.as_ref().map_or(0, |columns| columns.start);
        let [top, left] = *self.base.get_or_insert([rows.start.min(1), left.min(1)]);
        if !rows.is_empty() && rows.start != top + self.rows {
            return Err(format!(
                "this part starts at index {}, but the parts before it hold {} rows; one of NAME.00000 and on is missing, or is of another run",
                rows.start, self.rows
            ).into());
        }
        self.rows += rows.len();
        self.columns = columns
            .as_ref()
            .map_or(1, |columns| self.columns + columns.len());
        let before = self.entries.len();
        while lines.advance_to_data()? {
            let [row, column, value] = match columns {
                Some(_) => lines.words(3, "a row, a column and a value")?,
                None => lines
                    .words(2, "an index and a value")
                    .map(|[row, value, _]| [row, b"0", value])?,
            };
            let (row, column) = (count(row)?, count(column)?);
            let in_turn = columns.is_some() || row == rows.start + self.entries.len() - before;
            if !rows.contains(&row) || column < left || !in_turn {
                return Err(format!("{} is out of place in this part", quote(lines.text())).into());
            }
            let entry = (
                (row - top) as u32,
                (column - left) as u32,
                finite_number(value)?,
            );
            memory::push(&mut self.entries, entry)?;
        }
        // Nothing counts the entries, so only this shows that a file is cut short.
        let last = |entry: &(u32, u32, f64)| entry.0 as usize + 1 == self.rows;
        if !rows.is_empty() && !self.entries[before..].iter().any(last) {
            return Err(format!(
                "the file ends with no entry in its last row, {}",
                rows.end - 1
            )
            .into());
        }
        Ok(())
    }

    fn missing(&self, next: Option<PathBuf>) -> String {
        let next = next.map_or("the next rank's file".into(), |path| {
            path.display().to_string()
        });
        format!(
            "hypre's parts end after {} rows: {next} is missing",
            self.rows
        )
    }

    fn check_whole(&self, next: Option<PathBuf>) -> Parsed<()> {
        match self
            .entries
            .iter()
            .all(|entry| (entry.1 as usize) < self.columns)
        {
            true => Ok(()),
            false => Err(self.missing(next)),
        }
    }

    fn finish(self, next: Option<PathBuf>) -> Attempt<Contents> {
        self.check_whole(next)?;
        Ok(Contents::new(Coo::new(
            self.rows,
            self.columns,
            self.entries,
        )?))
    }
}
