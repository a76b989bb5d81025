//! Cutting a matrix's graph into even parts, along its weakest links.

use metis::{Graph, Idx};

use crate::error::{Error, Result};
use crate::method::factor::invert;
use crate::sparse::matrix::BlockCsr;
use crate::sparse::matrix::block::{Block, blocks, multiply, with_block_size};

/// METIS cannot balance smaller parts than this, and an overlap would outgrow them.
const LEAST_ROWS: usize = 16;
/// The weight of a link of strength 1.
const HEAVIEST: usize = 10_000;

/// How strongly each block ties its row to its column, from 0 to 1: the trace of `inv(A_ii) A_ij`,
/// which no choice of units for the equations or the unknowns changes.
pub fn strengths(matrix: &BlockCsr) -> Vec<f64> {
    with_block_size!(matrix.block_size(), B => strengths_of::<B>(matrix))
}

fn strengths_of<const B: usize>(matrix: &BlockCsr) -> Vec<f64> {
    let (pattern, values) = (matrix.pattern(), blocks::<B>(matrix.values()));
    let trace = |block: Block<B>| (0..B).map(|i| block[i][i]).sum::<f64>();
    let of_row = |row| {
        let inverse = pattern.find(row, row).and_then(|at| invert(&values[at]));
        let strength = move |block| inverse.map_or(1.0, |it| trace(multiply(&it, block)).abs());
        values[pattern.row(row)].iter().map(strength)
    };
    // `min` also takes the place of NaN.
    (0..pattern.rows())
        .flat_map(of_row)
        .map(|it| it.min(1.0))
        .collect()
}

/// Whether so many rows make parts that are worth cutting out.
pub fn is_worth_cutting(rows: usize, parts: usize) -> bool {
    parts > 1 && rows >= LEAST_ROWS * parts
}

/// The part of each row, given each link's row, column and strength.
pub fn cut(
    rows: usize,
    links: impl Iterator<Item = (u32, u32, f64)>,
    parts: usize,
) -> Result<Vec<u64>> {
    let both_ways = |(row, column, strength)| [(row, column, strength), (column, row, strength)];
    let mut edges = Vec::from_iter(links.filter(|it| it.0 != it.1).flat_map(both_ways));
    edges.sort_unstable_by(|a, b| (a.0, a.1).cmp(&(b.0, b.1)).then(b.2.total_cmp(&a.2)));
    edges.dedup_by_key(|edge| (edge.0, edge.1));
    // METIS adds weights up in 32 bits.
    let heaviest = HEAVIEST.min(Idx::MAX as usize / 2 / edges.len().max(1));
    let failed = |cause: &dyn std::fmt::Display| {
        Error::Unsupported(format!("the matrix's graph cannot be partitioned: {cause}"))
    };
    if heaviest == 0 {
        return Err(failed(&"it has too many links"));
    }
    let start = |row| edges.partition_point(|edge| (edge.0 as usize) < row) as Idx;
    let starts = Vec::from_iter((0..=rows).map(start));
    let ends = Vec::from_iter(edges.iter().map(|edge| edge.1 as Idx));
    let weight = |edge: &(_, _, f64)| ((edge.2 * heaviest as f64) as Idx).max(1);
    let weights = Vec::from_iter(edges.iter().map(weight));
    let mut owners = vec![0; rows];
    let graph = Graph::new(1, parts as Idx, &starts, &ends).map_err(|error| failed(&error))?;
    (graph.set_adjwgt(&weights).part_kway(&mut owners)).map_err(|error| failed(&error))?;
    Ok(owners.into_iter().map(|part| part as u64).collect())
}
