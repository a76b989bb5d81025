//! A rank's rows with their owners' blocks: the square part that it factorises, and the rest.
//!
//! A *place* numbers the held rows, and after them the *ghosts*, which are only read as columns.

use std::sync::Arc;

use super::assembly::{Assembly, Border, Copies, Known, fetch_rows};
use super::directory::Directory;
use super::halo::Halo;
use super::part::Part;
use super::ranks::{Ranks, agree};
use crate::error::{Error, Result};
use crate::sparse::matrix::{Pattern, all_finite, check_length};
use crate::sparse::memory;

pub struct Subdomain {
    pub block_size: usize,
    /// Of the held rows and their own columns.
    pub square: Arc<Pattern>,
    /// The square part's blocks, and then those in the ghosts' columns.
    pub values: Vec<f64>,
    pub borders: Vec<Border>,
    /// The held rows that others own.
    pub overlap: Vec<u32>,
    /// The id of each place.
    pub ids: Vec<u64>,
    /// Brings a vector's entries to the overlap and the ghosts.
    pub halo: Halo,
    /// Brings the overlap's blocks.
    overlap_blocks: Halo,
    copies: Copies,
    callers_blocks: usize,
}

impl Subdomain {
    pub fn new(ranks: &dyn Ranks, part: &Part, block_size: usize) -> Result<Self> {
        let mut known = Known {
            places: agree(ranks, part.places())?,
            ids: part.ids.to_vec(),
        };
        let owned = part.owned_rows().map(|row| part.ids[row as usize]);
        let owners = (ranks, &Directory::new(ranks, owned)?);
        let foreign = |count: usize| (0..count as u32).filter(|&place| !part.owns(place));

        let overlap = Vec::from_iter(foreign(part.owned.len()));
        let orders = known.order(owners, overlap.iter().copied())?;
        let assembly = Assembly::new(part, fetch_rows(ranks, part, &mut known, &orders));
        let blocks_of = |rows: &Vec<u32>| rows.iter().flat_map(|&row| part.blocks(row)).collect();
        let departures = orders[0].iter().map(blocks_of).collect();
        let (copies, arrivals) = assembly.routes(ranks.count());

        let [sent, received] = known.order(owners, foreign(known.ids.len()))?;
        let area = block_size.pow(2);
        let values = memory::zeros(assembly.blocks.len() * area);
        Ok(Self {
            square: Arc::new(agree(ranks, assembly.square())?),
            values: agree(ranks, values.map_err(Error::from))?,
            borders: assembly.borders(part),
            halo: Halo::new(block_size, sent, received),
            overlap_blocks: Halo::new(area, departures, arrivals),
            callers_blocks: part.columns.len(),
            ids: known.ids,
            block_size,
            overlap,
            copies,
        })
    }

    /// The length of the held rows' part of a vector.
    pub fn length(&self) -> usize {
        self.square.rows() * self.block_size
    }

    pub fn square_values(&self) -> &[f64] {
        &self.values[..self.square.blocks() * self.block_size.pow(2)]
    }

    /// Takes the caller's values, and the overlap's from their owners. Those of the square part
    /// are left for its analysis to check.
    pub fn set_values(&mut self, ranks: &dyn Ranks, values: &[f64]) -> Result<()> {
        let area = self.block_size.pow(2);
        let expected = self.callers_blocks * area;
        let checked = check_length("the array of values", expected, values.len());
        agree(ranks, checked.map_err(Error::from))?;
        self.overlap_blocks.exchange(ranks, values);
        self.overlap_blocks.unpack(&mut self.values);
        for (run, place) in &self.copies {
            let run = &values[run.start * area..run.end * area];
            self.values[place * area..][..run.len()].copy_from_slice(run);
        }
        let message = "a value in another rank's columns is not finite";
        let is_finite = all_finite(&self.values[self.square_values().len()..]);
        let checked = is_finite.then_some(());
        agree(
            ranks,
            checked.ok_or_else(|| Error::Unsupported(message.into())),
        )
    }
}

/// An error of the square part, with its row's id in the place of its number.
pub fn explain(ids: &[u64], mut error: Error) -> Error {
    if let Error::Factor(error) = &mut error {
        *error.row_mut() = ids[*error.row_mut()] as usize;
    }
    error
}
