//! Text that gives back every bit of every value.

use std::io::{Result, Write};

use crate::matrix::{BlockCsr, Coo};

const COORDINATE: &str = "%%MatrixMarket matrix coordinate real general";

/// Writes a block matrix as dune-istl does: block by block, with its block size in a comment.
pub fn write_matrix(out: &mut dyn Write, matrix: &BlockCsr) -> Result<()> {
    let (rows, size) = (matrix.scalar_rows(), matrix.block_size());
    writeln!(out, "{COORDINATE}\n% ISTL_STRUCT blocked {size} {size}")?;
    writeln!(out, "{rows} {rows} {}", matrix.values().len())?;
    write_entries(out, matrix.triplets())
}

/// Writes scalar triplets in their own order.
pub fn write_coo(out: &mut dyn Write, coo: &Coo) -> Result<()> {
    let entries = coo.entries();
    writeln!(
        out,
        "{COORDINATE}\n{} {} {}",
        coo.rows(),
        coo.columns(),
        entries.len()
    )?;
    write_entries(out, entries.iter().copied())
}

/// Writes vectors of `length` values, given one after another, as the columns of an array.
pub fn write_vectors(out: &mut dyn Write, length: usize, values: &[f64]) -> Result<()> {
    let columns = values.len().checked_div(length).unwrap_or(1);
    writeln!(
        out,
        "%%MatrixMarket matrix array real general\n{length} {columns}"
    )?;
    values
        .iter()
        .try_for_each(|value| writeln!(out, "{value:e}"))
}

fn write_entries(
    out: &mut dyn Write,
    mut entries: impl Iterator<Item = (u32, u32, f64)>,
) -> Result<()> {
    entries
        .try_for_each(|(row, column, value)| writeln!(out, "{} {} {value:e}", row + 1, column + 1))
}
