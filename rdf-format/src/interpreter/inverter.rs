//! The inverter during a pass.

use super::lane::Row;
use crate::blockwise::{INVERSES, STRIDE, invert};

pub struct Inverter {
    size: usize,
    /// The columns of an unfinished block.
    columns: Vec<Row>,
    inverses: Vec<Row>,
    inverted: usize,
}

impl Inverter {
    pub fn new(size: usize) -> Self {
        Self {
            size,
            columns: Vec::new(),
            inverses: vec![Row::default(); INVERSES * STRIDE],
            inverted: 0,
        }
    }

    pub fn offer(&mut self, column: Row) {
        self.columns.push(column);
        if self.columns.len() == self.size {
            let place = self.inverted % INVERSES * STRIDE;
            self.inverses[place..][..self.size].copy_from_slice(&invert(&self.columns));
            self.columns.clear();
            self.inverted += 1;
        }
    }

    /// A column of an inverse.
    pub fn row(&self, row: usize) -> Option<Row> {
        self.inverses.get(row).copied()
    }
}
