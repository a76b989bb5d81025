//! What AMGX adds to MatrixMarket: a line `%%AMGX 3 3 diagonal rhs`, and numbers after the entries.

use std::io::BufRead;

use crate::io::lines::{Lines, finite_number};
use crate::io::request::Attempt;
use crate::sparse::memory;

#[derive(Clone, Copy, Default)]
pub struct Amgx {
    pub block_size: Option<usize>,
    /// Whether indices count from 0.
    pub base0: bool,
    /// Whether the diagonal blocks follow the entries, among which they are not counted.
    pub diagonal: bool,
    pub rhs: bool,
    pub solution: bool,
}

/// What follows the entries.
#[derive(Default)]
pub struct Trailer {
    /// Block after block, each by rows.
    pub diagonal: Vec<f64>,
    pub rhs: Option<Vec<f64>>,
    pub x0: Option<Vec<f64>>,
}

impl Amgx {
    /// Takes in a line of comment, if it is AMGX's.
    pub fn note(&mut self, comment: &[u8]) {
        let comment = String::from_utf8_lossy(comment).to_ascii_lowercase();
        let words: Vec<_> = comment.split_whitespace().collect();
        let ["%%amgx" | "%%nvamg", words @ ..] = &words[..] else {
            return;
        };
        let sides: Vec<usize> = words.iter().filter_map(|word| word.parse().ok()).collect();
        if sides.first() == sides.last() {
            self.block_size = sides.first().copied().or(self.block_size);
        }
        self.base0 |= words.contains(&"base0");
        self.diagonal |= words.contains(&"diagonal");
        self.rhs |= words.contains(&"rhs");
        self.solution |= words.contains(&"solution");
    }

    /// How many values of diagonal blocks follow the entries.
    pub fn diagonal_values(self, rows: usize) -> usize {
        rows.saturating_mul(self.block_size.unwrap_or(1)) * usize::from(self.diagonal)
    }

    /// Reads to the end of the file, if anything is announced.
    pub fn trailer(self, lines: &mut Lines<impl BufRead>, rows: usize) -> Attempt<Trailer> {
        let vectors = usize::from(self.rhs) + usize::from(self.solution);
        if vectors == 0 && !self.diagonal {
            return Ok(Trailer::default());
        }
        let diagonal = self.diagonal_values(rows);
        let most = diagonal.saturating_add(vectors * (rows + 1));
        let mut numbers = Vec::new();
        while numbers.len() <= most && lines.advance()? {
            let before = numbers.len();
            for word in lines.split() {
                memory::push(&mut numbers, finite_number(word)?)?;
            }
            lines.allow(numbers.len() - before);
        }
        // AMGX writes each vector's length before it, though its manual leaves that out.
        let tail = numbers.get(diagonal..).unwrap_or_default();
        let counted = usize::from(tail.first() == Some(&(rows as f64)));
        let expected = diagonal.saturating_add(vectors * (rows + counted));
        let mut parts = tail.chunks((rows + counted).max(1));
        if numbers.len() != expected || counted == 1 && parts.clone().any(|it| it[0] != rows as f64)
        {
            return Err(format!(
                "the AMGX line announces {diagonal} diagonal values and {vectors} vectors, each after its length of {rows}, but {} numbers follow the entries",
                numbers.len()
            ).into());
        }
        let mut vector = |present: bool| {
            let part = present.then(|| parts.next()).flatten();
            part.map(|part| memory::copy(&part[counted..])).transpose()
        };
        let (rhs, x0) = (vector(self.rhs)?, vector(self.solution)?);
        numbers.truncate(diagonal);
        Ok(Trailer {
            diagonal: numbers,
            rhs,
            x0,
        })
    }
}
