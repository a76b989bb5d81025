//! Text that gives back every bit of every value.

use std::io::{Result, Write};

use crate::io::contents::Contents;
use crate::sparse::matrix::{BlockCsr, Coo};

const COORDINATE: &str = "%%MatrixMarket matrix coordinate real general";

/// Writes a block matrix as dune-istl does: block by block, with its block size in a comment.
pub fn write_matrix(out: &mut dyn Write, matrix: &BlockCsr) -> Result<()> {
    let rows = matrix.scalar_rows();
    let sizes = [rows, rows, matrix.values().len()];
    write_entries(out, Some(matrix.block_size()), sizes, matrix.triplets())
}

/// Writes scalar triplets in their own order.
pub fn write_coo(out: &mut dyn Write, coo: &Coo) -> Result<()> {
    write_triplets(out, coo, None)
}

/// [`write_coo`], with the block size in a comment.
pub fn write_contents(out: &mut dyn Write, contents: &Contents) -> Result<()> {
    write_triplets(out, &contents.coo, contents.block_size)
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

fn write_triplets(out: &mut dyn Write, coo: &Coo, block_size: Option<usize>) -> Result<()> {
    let sizes = [coo.rows(), coo.columns(), coo.entries().len()];
    write_entries(out, block_size, sizes, coo.entries().iter().copied())
}

fn write_entries(
    out: &mut dyn Write,
    block_size: Option<usize>,
    [rows, columns, count]: [usize; 3],
    mut entries: impl Iterator<Item = (u32, u32, f64)>,
) -> Result<()> {
    writeln!(out, "{COORDINATE}")?;
    if let Some(size) = block_size {
        writeln!(out, "% ISTL_STRUCT blocked {size} {size}")?;
    }
    writeln!(out, "{rows} {columns} {count}")?;
    entries
        .try_for_each(|(row, column, value)| writeln!(out, "{} {} {value:e}", row + 1, column + 1))
}
