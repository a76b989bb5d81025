//! What the inverter computes, bit for bit: Gauss-Jordan elimination in place.
//!
//! The pivot of a column is its entry in the largest term of the determinant. A term has one entry
//! from each row and each column, so no scaling of those changes the choice.

use crate::field::Field;

/// About `16 (1023 + log2 |x|)`: a double's exponent and the next four bits.
pub const LOG: Field = Field::at(48, 15);
/// An entry whose [`LOG`] is this far below that of a term summed into it is rounding noise.
pub const NOISE_GAP: usize = 49 * 16;

/// An entry, with the [`LOG`] of the largest term that was summed into it.
#[derive(Clone, Copy)]
struct Entry {
    value: f64,
    terms: usize,
}

impl Entry {
    fn log(self) -> usize {
        LOG.get(self.value.to_bits())
    }

    /// The logarithm of an entry that may be a pivot.
    fn usable(self) -> Option<usize> {
        let log = self.log();
        (log > 0 && self.value.is_finite() && log + NOISE_GAP > self.terms).then_some(log)
    }
}

/// A row, with its place in the block as it was given.
type Row = (usize, [Entry; 4]);

/// The inverse of a block of `size`, both by columns. It has a NaN or an infinity if the block has
/// one, or is singular within rounding.
pub fn invert(columns: &[[f64; 4]]) -> Vec<[f64; 4]> {
    let size = columns.len();
    let entry = |i: usize, j: usize| {
        let value = columns.get(j).map_or(0.0, |column| column[i]);
        let terms = LOG.get(value.to_bits());
        Entry { value, terms }
    };
    let row = |i| (i, std::array::from_fn(|j| entry(i, j)));
    let mut rows: Vec<Row> = (0..size).map(row).collect();
    for k in 0..size {
        let Some((_, best)) = largest_term(&rows[..size - k], 0, k) else {
            return vec![[f64::NAN; 4]; size];
        };
        let mut pivot = rows.remove(best);
        eliminate(&mut pivot.1, &mut rows, k);
        rows.push(pivot);
    }
    let mut inverse = vec![[0.0; 4]; size];
    for (j, &(origin, _)) in rows.iter().enumerate() {
        for (value, (_, row)) in inverse[origin].iter_mut().zip(&rows) {
            *value = row[j].value;
        }
    }
    inverse
}

/// The logarithm of the largest term on the rows that are not in `taken` and the columns from `k`
/// on, and the first row that gives such a term its entry of column `k`.
fn largest_term(rows: &[Row], taken: usize, k: usize) -> Option<(usize, usize)> {
    if taken.count_ones() as usize == rows.len() {
        return Some((0, 0));
    }
    let term = |i: usize| {
        let (rest, _) = largest_term(rows, taken | 1 << i, k + 1)?;
        Some((rows[i].1[k].usable()? + rest, i))
    };
    let free = (0..rows.len()).rev().filter(|i| taken >> i & 1 == 0);
    free.filter_map(term).max_by_key(|&(log, _)| log)
}

/// Column `k` gives way to one of the inverse.
fn eliminate(pivot: &mut [Entry; 4], others: &mut [Row], k: usize) {
    let lead = pivot[k];
    let reciprocal = 1.0 / std::mem::replace(&mut pivot[k].value, 1.0);
    pivot.iter_mut().for_each(|it| it.value *= reciprocal);
    for (_, row) in others {
        let factor = row[k];
        row[k].value = 0.0;
        for (entry, above) in row.iter_mut().zip(&*pivot) {
            entry.value += -factor.value * above.value;
            let raised = (factor.log() + above.terms).wrapping_sub(lead.log());
            if factor.log() > 0 && above.terms > 0 && raised <= LOG.max() {
                entry.terms = entry.terms.max(raised);
            }
        }
    }
}
