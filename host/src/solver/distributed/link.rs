//! The term that turns a rank's square product into its rows of the whole operator's.
//!
//! The preconditioner leaves each rank with values of its own on the overlap, where only the
//! owner's count. So after one exchange, each block in a foreign column adds its product with the
//! difference between the two. Owners and copies then get the same row of the result, and every
//! rank can iterate on all its held rows as if it were alone, with any short cut of its device.
//! Dot products count the overlap more than once, which makes them those of another norm.

use super::halo::{clear, pick, put};
use super::ranks::Ranks;
use super::subdomain::Subdomain;
use crate::error::Result;
use crate::method::term::Term;
use crate::sparse::matrix::block::{blocks, times, with_block_size};
use crate::sparse::memory;
use crate::sparse::wells::Wells;

/// Vectors with an entry for each place, of which the link uses only a few.
pub struct Scratch {
    /// With the owners' values.
    pub x: Vec<f64>,
    /// With this rank's values, and zero for the ghosts.
    own_x: Vec<f64>,
    y: Vec<f64>,
}

impl Scratch {
    pub fn new(subdomain: &Subdomain) -> Result<Self> {
        let vector = || memory::zeros(subdomain.ids.len() * subdomain.block_size);
        Ok(Self {
            x: vector()?,
            own_x: vector()?,
            y: vector()?,
        })
    }
}

/// What a solve adds to the matrix.
pub struct Extras<'a, 'b> {
    pub wells: &'a Wells,
    pub term: Option<&'a mut Term<'b>>,
}

/// The held rows that the link touches, with these cells of wells and terms. They rise.
pub fn rows(subdomain: &Subdomain, cells: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut is_touched = vec![false; subdomain.square.rows()];
    let borders = subdomain.borders.iter().map(|border| border.row);
    let shared = (subdomain.halo.sent_places()).chain(subdomain.overlap.iter().copied());
    (shared.chain(borders).chain(cells)).for_each(|row| is_touched[row as usize] = true);
    let rows = 0..is_touched.len() as u32;
    rows.filter(|&row| is_touched[row as usize]).collect()
}

/// Sets `y` to the link times `x`, both on these `rows`. All ranks have `extras`, or none.
pub fn apply(
    (ranks, subdomain, scratch): (&dyn Ranks, &mut Subdomain, &mut Scratch),
    rows: &[u32],
    extras: Option<&mut Extras>,
    x: &[f64],
    y: &mut [f64],
) {
    let size = subdomain.block_size;
    put(size, rows, x, &mut scratch.own_x);
    put(size, rows, x, &mut scratch.x);
    subdomain.halo.refresh(ranks, &mut scratch.x);
    clear(size, rows, &mut scratch.y);
    if let Some(Extras { wells, term }) = extras {
        wells.subtract_product(&scratch.x, &mut scratch.y);
        if let Some(term) = term {
            term.add(1.0, |row| row, &scratch.x, &mut scratch.y);
        }
        subdomain.halo.refresh(ranks, &mut scratch.y);
    }
    with_block_size!(size, B => {
        let values = blocks::<B>(&subdomain.values);
        let [x, own_x] = [&scratch.x, &scratch.own_x].map(|it| it.as_chunks::<B>().0);
        let y = scratch.y.as_chunks_mut::<B>().0;
        for border in &subdomain.borders {
            let (x, own_x) = (&x[border.column as usize], &own_x[border.column as usize]);
            let difference = std::array::from_fn(|i| x[i] - own_x[i]);
            let image = times(&values[border.block as usize], &difference);
            y[border.row as usize].iter_mut().zip(image).for_each(|(y, image)| *y += image);
        }
    });
    pick(size, rows, &scratch.y, y);
}
