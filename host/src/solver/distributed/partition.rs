//! From runs of a matrix's rows, as the ranks read them, to the parts of its graph.

use bytemuck::{cast_slice, cast_slice_mut};

use super::graph;
use super::part::Part;
use super::ranks::{Ranks, agree, all_to_all};
use crate::error::Result;
use crate::io::request::share;
use crate::sparse::matrix::BlockCsr;

/// A weaker link than this brings no row into the overlap: it would cost time and save no steps.
const STRONG: f64 = 0.01;

/// A rank's part of a matrix, with one layer of overlap. Its rows keep their order.
pub struct Share {
    row_starts: Vec<u32>,
    columns: Vec<u32>,
    /// The blocks of the owned rows.
    pub values: Vec<f64>,
    ids: Vec<u64>,
    owned: Vec<bool>,
    block_size: usize,
}

/// A row on its way to its owner: the id, the count of blocks, and for each block its column, its
/// strength and its values.
struct Row<'a> {
    id: u64,
    blocks: std::slice::ChunksExact<'a, u64>,
}

fn rows_in(mut words: &[u64], area: usize) -> impl Iterator<Item = Row<'_>> {
    std::iter::from_fn(move || {
        let (&[id, count], rest) = words.split_first_chunk()?;
        let own;
        (own, words) = rest.split_at(count as usize * (area + 2));
        let blocks = own.chunks_exact(area + 2);
        Some(Row { id, blocks })
    })
}

/// The owner of each row. Rank 0 gathers the graph, and cuts it.
fn owners(ranks: &dyn Ranks, matrix: &BlockCsr, strengths: &[f64]) -> Result<Vec<u64>> {
    let (pattern, count) = (matrix.pattern(), ranks.count());
    let mut lists = vec![Vec::new(); count];
    let links = pattern.entries().zip(strengths);
    lists[0]
        .extend(links.flat_map(|((row, column), it)| [row.into(), column.into(), it.to_bits()]));
    let links = all_to_all(ranks, &lists).concat();
    let link = |&[row, column, bits]: &[u64; 3]| (row as u32, column as u32, f64::from_bits(bits));
    let owners = match ranks.rank() {
        0 => graph::cut(pattern.rows(), links.as_chunks().0.iter().map(link), count),
        _ => Ok(Vec::new()),
    };
    let owners = agree(ranks, owners)?;
    Ok(all_to_all(ranks, &vec![owners; count]).swap_remove(0))
}

impl Share {
    /// `matrix` has all the rows, and the blocks of this rank's [`share`] of them.
    pub fn new(ranks: &dyn Ranks, matrix: &BlockCsr) -> Result<Self> {
        let (pattern, area) = (matrix.pattern(), matrix.block_size().pow(2));
        let strengths = graph::strengths(matrix);
        let run = |rank| share(pattern.rows(), rank, ranks.count()).map(move |_| rank as u64);
        let (owners, strong) = match graph::is_worth_cutting(pattern.rows(), ranks.count()) {
            true => (owners(ranks, matrix, &strengths)?, STRONG),
            false => ((0..ranks.count()).flat_map(run).collect(), f64::INFINITY),
        };
        let mut lists = vec![Vec::new(); ranks.count()];
        for row in share(pattern.rows(), ranks.rank(), ranks.count()) {
            let list = &mut lists[owners[row] as usize];
            list.extend([row as u64, pattern.row(row).len() as u64]);
            for (block, &column) in pattern.row(row).zip(pattern.row_columns(row)) {
                list.extend([column.into(), strengths[block].to_bits()]);
                list.extend(cast_slice::<_, u64>(
                    &matrix.values()[block * area..][..area],
                ));
            }
        }
        let words = all_to_all(ranks, &lists).concat();
        drop(lists);
        let is_owned = |id: u64| owners[id as usize] == ranks.rank() as u64;
        Ok(Self::of_rows(&words, matrix.block_size(), strong, is_owned))
    }

    /// From the owned rows, which rise. Links that are so `strong` make the overlap.
    fn of_rows(
        words: &[u64],
        block_size: usize,
        strong: f64,
        is_owned: impl Fn(u64) -> bool,
    ) -> Self {
        let rows = || rows_in(words, block_size.pow(2));
        let (mut held, mut ghosts) = (Vec::from_iter(rows().map(|row| row.id)), Vec::new());
        for block in rows()
            .flat_map(|row| row.blocks)
            .filter(|it| !is_owned(it[0]))
        {
            let is_strong = f64::from_bits(block[1]) >= strong;
            if is_strong { &mut held } else { &mut ghosts }.push(block[0]);
        }
        for ids in [&mut held, &mut ghosts] {
            ids.sort_unstable();
            ids.dedup();
        }
        ghosts.retain(|id| held.binary_search(id).is_err());
        let place = |id: u64| {
            let ghost = |_| held.len() + ghosts.partition_point(|&ghost| ghost < id);
            held.binary_search(&id).unwrap_or_else(ghost) as u32
        };

        let (mut row_starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        let mut rows = rows().peekable();
        for &id in &held {
            for block in rows
                .next_if(|row| row.id == id)
                .into_iter()
                .flat_map(|row| row.blocks)
            {
                columns.push(place(block[0]));
                values.extend(cast_slice::<_, f64>(&block[2..]));
            }
            row_starts.push(columns.len() as u32);
        }
        Self {
            owned: held.iter().map(|&id| is_owned(id)).collect(),
            ids: [held, ghosts].concat(),
            row_starts,
            columns,
            values,
            block_size,
        }
    }

    /// Its pattern.
    pub fn part(&self) -> Part<'_> {
        Part {
            row_starts: &self.row_starts,
            columns: &self.columns,
            ids: &self.ids,
            owned: &self.owned,
        }
    }

    /// The held rows of a whole vector.
    pub fn pick(&self, whole: &[f64]) -> Vec<f64> {
        let block = |&id: &u64| &whole[id as usize * self.block_size..][..self.block_size];
        self.ids[..self.owned.len()]
            .iter()
            .flat_map(block)
            .copied()
            .collect()
    }

    /// The whole vector, on rank 0.
    pub fn collect(&self, ranks: &dyn Ranks, held: &[f64]) -> Option<Vec<f64>> {
        let (size, mut lists) = (self.block_size, vec![Vec::new(); ranks.count()]);
        for row in self.part().owned_rows().map(|row| row as usize) {
            lists[0].push(self.ids[row]);
            lists[0].extend(cast_slice::<_, u64>(&held[row * size..][..size]));
        }
        let words = all_to_all(ranks, &lists).concat();
        let mut whole = vec![0.0; words.len() / (size + 1) * size];
        for row in words.chunks_exact(size + 1) {
            cast_slice_mut(&mut whole[row[0] as usize * size..][..size]).copy_from_slice(&row[1..]);
        }
        (ranks.rank() == 0).then_some(whole)
    }
}
