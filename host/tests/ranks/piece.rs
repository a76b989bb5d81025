//! A rank's piece of a whole system, as a simulator would hold it.

use ilufab::distributed::Part;
use ilufab::matrix::BlockCsr;

#[derive(Clone, Copy, PartialEq)]
pub enum Border {
    /// Owned rows come first, and then their neighbours as overlap, with NaN as their blocks.
    Overlap,
    /// The same rows, all in falling order.
    Reversed,
    /// The neighbours are only columns.
    Ghosts,
}

pub struct Piece {
    /// The whole system's row for each held one.
    pub rows: Vec<usize>,
    pub row_starts: Vec<u32>,
    pub columns: Vec<u32>,
    pub ids: Vec<u64>,
    pub owned: Vec<bool>,
    pub values: Vec<f64>,
    size: usize,
}

impl Piece {
    pub fn new(a: &BlockCsr, owns: impl Fn(usize) -> bool, border: Border) -> Self {
        let (pattern, size) = (a.pattern(), a.block_size());
        let mut rows = Vec::from_iter((0..pattern.rows()).filter(|&row| owns(row)));
        let mut held = rows.len();
        for (row, column) in pattern.entries() {
            if owns(row as usize) && !rows.contains(&(column as usize)) {
                rows.push(column as usize);
            }
        }
        match border {
            Border::Ghosts => {}
            Border::Overlap | Border::Reversed => held = rows.len(),
        }
        if border == Border::Reversed {
            rows.sort_by(|a, b| b.cmp(a));
        }
        let (mut row_starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for &row in &rows[..held] {
            for (block, &column) in pattern.row(row).zip(pattern.row_columns(row)) {
                if let Some(place) = rows.iter().position(|&it| it == column as usize) {
                    columns.push(place as u32);
                    let block = &a.values()[block * size * size..][..size * size];
                    values.extend(
                        block
                            .iter()
                            .map(|&it| if owns(row) { it } else { f64::NAN }),
                    );
                }
            }
            row_starts.push(columns.len() as u32);
        }
        let ids = rows.iter().map(|&row| 7 * row as u64).collect();
        rows.truncate(held);
        Self {
            owned: rows.iter().map(|&row| owns(row)).collect(),
            rows,
            row_starts,
            columns,
            ids,
            values,
            size,
        }
    }

    pub fn part(&self) -> Part<'_> {
        Part {
            row_starts: &self.row_starts,
            columns: &self.columns,
            ids: &self.ids,
            owned: &self.owned,
        }
    }

    pub fn place(&self, row: u32) -> Option<u32> {
        let place = self.rows.iter().position(|&it| it == row as usize);
        place.map(|place| place as u32)
    }

    /// Its entries of a whole vector, with NaN on the overlap.
    pub fn pick(&self, whole: &[f64]) -> Vec<f64> {
        let entry = |at: usize| match self.owned[at / self.size] {
            true => whole[self.rows[at / self.size] * self.size + at % self.size],
            false => f64::NAN,
        };
        (0..self.rows.len() * self.size).map(entry).collect()
    }

    /// Writes its entries into a whole vector, which must agree where it has some already.
    pub fn join(&self, held: &[f64], whole: &mut [f64]) {
        for (at, &value) in held.iter().enumerate() {
            let entry = &mut whole[self.rows[at / self.size] * self.size + at % self.size];
            assert!(entry.is_nan() || *entry == value, "the copies differ");
            *entry = value;
        }
    }
}
