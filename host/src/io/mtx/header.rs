//! The banner, the comments and the sizes.

use std::io::BufRead;

use super::amgx::Amgx;
use crate::io::lines::{Lines, Parsed, quote, whole_number};
use crate::io::symmetry::Symmetry;
use crate::sparse::matrix::MAX_INDEX;

const KEPT_COMMENTS: usize = 40;

pub struct Header {
    /// Array format: values alone, column by column.
    pub dense: bool,
    /// Positions alone, each standing for a 1.
    pub pattern: bool,
    /// Whether sizes and entries leave out the column, as they may under the `vector` banner.
    pub vector: bool,
    pub symmetry: Symmetry,
    pub amgx: Amgx,
    pub block_size: Option<usize>,
    pub comments: Vec<String>,
    pub rows: usize,
    pub columns: usize,
    /// How many lines of data follow.
    pub entries: usize,
}

impl Header {
    pub fn read(lines: &mut Lines<impl BufRead>) -> Parsed<Self> {
        if !lines.advance()? {
            return Err("the file is empty".into());
        }
        let mut header = Self::from_banner(lines.text())?;
        loop {
            if !lines.advance()? {
                return Err("the file ends before the line of sizes".into());
            }
            if !lines.is_comment() {
                break;
            }
            header.block_size = istl_block_size(lines.text()).or(header.block_size);
            header.amgx.note(lines.text());
            if header.comments.len() < KEPT_COMMENTS {
                header
                    .comments
                    .push(String::from_utf8_lossy(lines.text()).into());
            }
        }
        header.block_size = header.amgx.block_size.or(header.block_size);
        header.read_sizes(lines)?;
        Ok(header)
    }

    fn from_banner(line: &[u8]) -> Parsed<Self> {
        let banner = String::from_utf8_lossy(line).to_ascii_lowercase();
        let words: Vec<_> = banner.trim_start_matches('%').split_whitespace().collect();
        let [
            "matrixmarket",
            object @ ("matrix" | "vector"),
            format,
            field,
            symmetry,
        ] = words[..]
        else {
            return Err(format!(
                "expected a banner such as \"%%MatrixMarket matrix coordinate real general\", but found {}",
                quote(line)
            ));
        };
        let unknown =
            |word: &str, known| Err(format!("{} is not one of {known}", quote(word.as_bytes())));
        let dense = match format {
            "coordinate" => false,
            "array" => true,
            _ => return unknown(format, "coordinate, array"),
        };
        let pattern = match field {
            "real" | "double" | "integer" | "unsigned-integer" => false,
            "pattern" if dense => return Err("an array cannot be a pattern".into()),
            "pattern" => true,
            "complex" => return Err("complex values are not supported".into()),
            _ => return unknown(field, "real, integer, pattern"),
        };
        let symmetry = match symmetry {
            "general" => Symmetry::General,
            "symmetric" | "hermitian" => Symmetry::Symmetric,
            "skew-symmetric" => Symmetry::Skew,
            _ => return unknown(symmetry, "general, symmetric, skew-symmetric"),
        };
        Ok(Self {
            dense,
            pattern,
            vector: object == "vector",
            amgx: Amgx::default(),
            symmetry,
            block_size: None,
            comments: Vec::new(),
            rows: 0,
            columns: 0,
            entries: 0,
        })
    }

    fn read_sizes(&mut self, lines: &Lines<impl BufRead>) -> Parsed<()> {
        self.vector &= lines.split().count() == 2 - usize::from(self.dense);
        let [rows, columns, entries] = match self.dense {
            _ if self.vector => {
                let [rows, entries, _] = lines.words(2 - usize::from(self.dense), "the length")?;
                [rows, b"1", entries]
            }
            true => lines.words(2, "the numbers of rows and columns")?,
            false => lines.words(3, "the numbers of rows, columns and entries")?,
        };
        let bounded = |count: u64, what: &str| match usize::try_from(count) {
            Ok(count @ 0..=MAX_INDEX) => Ok(count),
            _ => Err(format!(
                "{count} {what} are more than the limit of {MAX_INDEX}"
            )),
        };
        let (rows, columns) = (whole_number(rows)?, whole_number(columns)?);
        self.rows = bounded(rows, "rows")?;
        self.columns = bounded(columns, "columns")?;
        let entries = match self.symmetry {
            Symmetry::Symmetric | Symmetry::Skew if rows != columns => {
                return Err(format!(
                    "a {rows} x {columns} matrix is not square, so it has no symmetry"
                ));
            }
            _ if !self.dense => whole_number(entries)?,
            Symmetry::General => rows * columns,
            Symmetry::Symmetric => rows * (rows + 1) / 2,
            Symmetry::Skew => rows * rows.saturating_sub(1) / 2,
        };
        self.entries = bounded(entries, "entries")?;
        Ok(())
    }

    /// The positions that an array's values stand for, in order.
    pub fn array_positions(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..self.columns as u32).flat_map(|column| {
            let first = match self.symmetry {
                Symmetry::General => 0,
                Symmetry::Symmetric => column,
                Symmetry::Skew => column + 1,
            };
            (first..self.rows as u32).map(move |row| (row, column))
        })
    }
}

/// The side of square blocks, from dune-istl's comment `% ISTL_STRUCT blocked 3 3`.
fn istl_block_size(comment: &[u8]) -> Option<usize> {
    let comment = str::from_utf8(comment)
        .ok()?
        .trim_start_matches('%')
        .to_ascii_lowercase();
    match comment.split_whitespace().collect::<Vec<_>>()[..] {
        ["istl_struct", "blocked", rows, columns] if rows == columns => rows.parse().ok(),
        _ => None,
    }
}
