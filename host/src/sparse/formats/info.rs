//! What a matrix is like, and which format suits it.

use serde::Serialize;

use super::block_size::{count_blocks, likely_block_size};
use super::compressed::{Bsr, Csr};
use super::dia::{self, Dia};
use super::ell::Ell;
use super::ell_width::EllWidth;
use super::traits::Sparse;
use crate::error::Result;
use crate::sparse::matrix::{Coo, Pattern, check_block_size};
use crate::sparse::order;

/// A description of a matrix. Repeated entries count once, and stored zeros count.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Info {
    /// Scalar rows.
    pub rows: usize,
    /// Scalar columns.
    pub columns: usize,
    /// Stored scalars.
    pub entries: usize,
    /// Those of them that are zero.
    pub stored_zeros: usize,
    /// Whether the transpose stores the same places.
    pub symmetric_pattern: bool,
    /// Whether the matrix equals its transpose.
    pub symmetric_values: bool,
    /// The block size that the pattern suggests.
    pub likely_block_size: usize,
    /// The block size at which blocks, levels and colours are counted.
    pub block_size: usize,
    /// Stored blocks.
    pub blocks: usize,
    /// Entries in a row.
    pub row_lengths: RowLengths,
    /// Diagonals that hold an entry.
    pub diagonals: usize,
    /// Levels of level scheduling, if the matrix is square.
    pub levels: Option<usize>,
    /// Colours of graph colouring, if the matrix is square.
    pub colors: Option<usize>,
    /// The width of HYB's ELL part.
    pub ell_width: usize,
    /// The memory that each format would take.
    pub bytes: Footprint,
    /// The formats that a conversion would refuse as too wasteful.
    pub refused: Vec<&'static str>,
    /// The smallest of the others: a product runs at the speed of memory.
    pub recommended: &'static str,
}

/// Entries in a row.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RowLengths {
    /// In the shortest.
    pub min: usize,
    /// On average.
    pub mean: f64,
    /// In the longest.
    pub max: usize,
    /// How many rows have none.
    pub empty: usize,
}

/// Bytes in each format, with `f64` values and 32-bit indices.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is a format")]
pub struct Footprint {
    pub coo: usize,
    pub csr: usize,
    /// At [`Info::block_size`], or at the likely block size if that is 1.
    pub bsr: usize,
    pub ell: usize,
    pub dia: usize,
    pub hyb: usize,
}

impl Footprint {
    /// Each format's name and bytes. Of equals, the earlier is the better choice.
    pub fn named(&self) -> [(&'static str, usize); 6] {
        let Self {
            coo,
            csr,
            bsr,
            ell,
            dia,
            hyb,
        } = *self;
        [
            ("csr", csr),
            ("bsr", bsr),
            ("dia", dia),
            ("ell", ell),
            ("coo", coo),
            ("hyb", hyb),
        ]
    }
}

impl Info {
    /// Describes a matrix of `block_size` blocks, without building a format that might swell.
    pub fn new(coo: &Coo, block_size: usize, ell_width: EllWidth) -> Result<Self> {
        check_block_size(block_size)?;
        let sorted = coo.to_coo();
        let ((rows, columns), entries) = (sorted.shape(), sorted.entries().len());
        let blocked = Bsr::from_coo(&sorted, (block_size, block_size))?;
        let pattern = (rows == columns)
            .then(|| Pattern::new(blocked.row_starts().to_vec(), blocked.columns().to_vec()))
            .transpose()?;
        let csr = Csr::from_coo(&sorted);
        let likely_block_size = likely_block_size(&csr);
        let row_lengths = RowLengths::new(&sorted);
        let stored_zeros = csr.values().iter().filter(|&&value| value == 0.0).count();
        let diagonals = dia::occupied(&sorted)?.len();
        let ell_width = ell_width.resolve(&sorted)?;

        let side = if block_size > 1 {
            block_size
        } else {
            likely_block_size
        };
        let rest = sorted
            .filled_rows()
            .map(|row| row.len().saturating_sub(ell_width));
        let bytes = Footprint {
            coo: sorted.bytes(),
            csr: csr.bytes(),
            bsr: Bsr::<f64>::bytes_for(rows / side, count_blocks(&csr, side, 0), side * side),
            ell: Ell::<f64>::bytes_for(rows, row_lengths.max),
            dia: Dia::<f64>::bytes_for(columns, diagonals, stored_zeros),
            hyb: Ell::<f64>::bytes_for(rows, ell_width) + Coo::<f64>::bytes_for(rest.sum()),
        };
        let mut refused = Vec::new();
        refused.extend(EllWidth::Max.resolve(&sorted).is_err().then_some("ell"));
        refused.extend(
            dia::check_fill(&sorted, diagonals, Dia::MAX_FILL)
                .is_err()
                .then_some("dia"),
        );
        let allowed = bytes
            .named()
            .into_iter()
            .filter(|format| !refused.contains(&format.0));
        let (recommended, _) = allowed
            .min_by_key(|format| format.1)
            .expect("CSR is never refused");

        let (symmetric_pattern, symmetric_values) = symmetry(&sorted);
        Ok(Self {
            rows,
            columns,
            entries,
            stored_zeros,
            symmetric_pattern,
            symmetric_values,
            likely_block_size,
            block_size,
            blocks: blocked.columns().len(),
            row_lengths,
            diagonals,
            levels: pattern
                .as_ref()
                .map(|pattern| order::levels(pattern).count()),
            colors: pattern
                .as_ref()
                .map(|pattern| order::colors(pattern).count()),
            ell_width,
            bytes,
            refused,
            recommended,
        })
    }
}

impl RowLengths {
    fn new(sorted: &Coo) -> Self {
        let lengths = || sorted.filled_rows().map(<[_]>::len);
        let empty = sorted.rows() - lengths().count();
        Self {
            min: lengths().min().filter(|_| empty == 0).unwrap_or(0),
            mean: sorted.entries().len() as f64 / sorted.rows().max(1) as f64,
            max: lengths().max().unwrap_or(0),
            empty,
        }
    }
}

/// Whether the pattern, and whether the values, are those of the transpose.
fn symmetry(sorted: &Coo) -> (bool, bool) {
    if sorted.rows() != sorted.columns() {
        return (false, false);
    }
    let transposed = sorted.transposed().to_coo();
    let [places, mirrored_places] =
        [sorted, &transposed].map(|coo| coo.entries().iter().map(|entry| (entry.0, entry.1)));
    let [values, mirrored_values] =
        [sorted, &transposed].map(|coo| coo.entries().iter().filter(|entry| entry.2 != 0.0));
    (places.eq(mirrored_places), values.eq(mirrored_values))
}
