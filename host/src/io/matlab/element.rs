//! The tagged elements of which a file is made.

use crate::io::request::Attempt;
use crate::sparse::memory;

pub const ARRAY: u32 = 14;
pub const COMPRESSED: u32 = 15;
pub const DAMAGED: &str = "this MATLAB file is cut short or damaged";

/// A type, and data of that type: numbers, or more elements.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub kind: u32,
    pub data: &'a [u8],
    pub big_endian: bool,
}

impl<'a> Element<'a> {
    /// Takes the first of the elements inside this one.
    pub fn take(&mut self) -> Attempt<Self> {
        let word = |at: usize| self.data.get(at..at + 4).map(|it| self.bits(it) as usize);
        let (tag, size) = word(0).zip(word(4)).ok_or(DAMAGED)?;
        // Up to four bytes of data fit in the tag, whose first word then also has their number.
        let (kind, data) = match tag >> 16 {
            0 => (tag as u32, 8..8 + size),
            size => (tag as u32 & 0xffff, 4..4 + size),
        };
        let end = match kind {
            COMPRESSED => data.end,
            _ => data.end.next_multiple_of(8),
        };
        let data = self.data.get(data).ok_or(DAMAGED)?;
        self.data = self.data.get(end..).unwrap_or_default();
        Ok(Self {
            kind,
            data,
            ..*self
        })
    }

    /// MATLAB stores an array of any class in the smallest type that holds its values.
    pub fn numbers(self) -> Attempt<Vec<f64>> {
        let (size, number): (usize, fn(u64) -> f64) = match self.kind {
            1 => (1, |bits| (bits as i8).into()),
            2 => (1, |bits| bits as f64),
            3 => (2, |bits| (bits as i16).into()),
            4 => (2, |bits| bits as f64),
            5 => (4, |bits| (bits as i32).into()),
            6 => (4, |bits| bits as f64),
            7 => (4, |bits| f32::from_bits(bits as u32).into()),
            9 => (8, f64::from_bits),
            12 => (8, |bits| bits as i64 as f64),
            13 => (8, |bits| bits as f64),
            _ => return Err(DAMAGED.into()),
        };
        let numbers = self.data.chunks_exact(size).map(|it| number(self.bits(it)));
        Ok(memory::collect(numbers)?)
    }

    pub fn integers(self) -> Attempt<Vec<i64>> {
        Ok(memory::collect(
            self.numbers()?.into_iter().map(|it| it as i64),
        )?)
    }

    fn bits(&self, bytes: &[u8]) -> u64 {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        match self.big_endian {
            true => bytes.iter().fold(0, append),
            false => bytes.iter().rev().fold(0, append),
        }
    }
}
