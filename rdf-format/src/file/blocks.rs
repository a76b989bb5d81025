//! The value arrays of the native layout, with the place of each block in its matrix.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{Error, require};
use crate::native::{PlanTerms, Values};

/// A block row and a block column.
pub type Place = [u32; 2];

/// The matrices of the lower, upper and product sweeps of a [`Plan`](crate::native::Plan).
///
/// The first is strictly lower and the second upper. In those two, the diagonal holds the pivots,
/// which multiply the sweep's input and are the identity where there is no block. Their other
/// blocks multiply the sweep's output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blocks {
    /// Block rows.
    pub rows: u32,
    /// The side of a block.
    pub block: u32,
    /// The place of each block, sweep by sweep, in stream order.
    pub places: [Vec<Place>; 3],
    /// `nnzValues`: all blocks but the pivots, row-major.
    pub nnz_values: Vec<f64>,
    /// `blockDiag`: the pivots.
    pub block_diag: Vec<f64>,
}

fn is_pivot(sweep: usize, [row, column]: Place) -> bool {
    sweep < 2 && row == column
}

impl Blocks {
    /// Labels values with the places of their terms.
    pub fn new(rows: usize, terms: &PlanTerms, values: Values) -> Self {
        let places = terms.each_ref().map(|lanes| {
            let streamed = lanes.iter().flatten().filter(|term| !term.unit);
            streamed.map(|term| [term.row, term.column]).collect()
        });
        Self {
            rows: rows as u32,
            block: values.block,
            places,
            nnz_values: values.nnz_values,
            block_diag: values.block_diag,
        }
    }

    /// The sweep and the place of each block.
    pub fn labels(&self) -> impl Iterator<Item = (usize, Place)> + Clone {
        (self.places.iter().enumerate())
            .flat_map(|(sweep, places)| places.iter().map(move |&place| (sweep, place)))
    }

    /// The label and the values of each block. The blocks must be valid.
    pub fn iter(&self) -> impl Iterator<Item = ((usize, Place), &[f64])> {
        let area = (self.block as usize).pow(2);
        let mut arrays = [&self.nnz_values, &self.block_diag].map(|array| array.chunks(area));
        self.labels().map_while(move |(sweep, place)| {
            let block = arrays[usize::from(is_pivot(sweep, place))].next()?;
            Some(((sweep, place), block))
        })
    }

    /// Checks that each place is in its sweep's triangle, once, and has one finite block.
    pub fn validate(&self) -> Result<(), Error> {
        require(
            (1..=255).contains(&self.block),
            "the block size is out of range",
        )?;
        let (mut needed, mut seen) = ([0, 0], HashSet::new());
        for (sweep, place @ [row, column]) in self.labels() {
            let inside = [column < row, column >= row, true][sweep] && row.max(column) < self.rows;
            require(inside, "a block lies outside its matrix")?;
            require(seen.insert((sweep, place)), "two blocks have one place")?;
            needed[usize::from(is_pivot(sweep, place))] += (self.block as usize).pow(2);
        }
        let found = [self.nnz_values.len(), self.block_diag.len()];
        require(needed == found, "there is not one block for each place")?;
        let mut values = self.nnz_values.iter().chain(&self.block_diag);
        require(
            values.all(|value| value.is_finite()),
            "a value is not finite",
        )
    }

    /// The values with which a plan of these terms computes what the blocks say, if there are any.
    /// A term that has no block gets zeros.
    pub fn pack(&self, terms: &PlanTerms) -> Option<Values> {
        let side = self.block as usize;
        let zeros = vec![0.0; side * side];
        let mut identity = zeros.clone();
        identity
            .iter_mut()
            .step_by(side + 1)
            .for_each(|one| *one = 1.0);
        let pivots = (0..self.rows).flat_map(|row| [0, 1].map(|sweep| (sweep, [row, row])));
        let mut unused: HashMap<_, _> = pivots.map(|label| (label, &identity[..])).collect();
        unused.extend(self.iter());

        let mut arrays = [Vec::new(), Vec::new()];
        for (sweep, lanes) in terms.iter().enumerate() {
            for term in lanes.iter().flatten() {
                let place = [term.row, term.column];
                let pivot = is_pivot(sweep, place);
                let block = unused.remove(&(sweep, place)).unwrap_or(&zeros);
                if pivot != Values::is_pivot(sweep, term) || (term.unit && block != identity) {
                    return None;
                }
                if !term.unit {
                    arrays[usize::from(pivot)].extend_from_slice(block);
                }
            }
        }
        let [nnz_values, block_diag] = arrays;
        unused.is_empty().then_some(Values {
            block: self.block,
            nnz_values,
            block_diag,
        })
    }
}
