//! Putting a rank's rows together, from its caller's and from those of the overlap's owners.

use std::collections::HashMap;
use std::ops::Range;

use super::directory::Directory;
use super::part::Part;
use super::ranks::{Ranks, all_to_all};
use crate::error::Result;
use crate::sparse::matrix::Pattern;
use crate::sparse::memory;

/// Runs of the caller's blocks, and where they go.
pub type Copies = Vec<(Range<usize>, usize)>;

/// A block in a column that another rank owns.
#[derive(Clone, Copy)]
pub struct Border {
    pub row: u32,
    pub column: u32,
    /// Its place among the values.
    pub block: u32,
}

/// Where a block's values come from.
#[derive(Clone, Copy)]
pub enum Source {
    Caller(u32),
    Rank { rank: u32, at: u32 },
}

/// The ids that a rank knows, in the order of their places.
pub struct Known {
    pub ids: Vec<u64>,
    pub places: HashMap<u64, u32>,
}

impl Known {
    /// An id that is new becomes a ghost.
    fn place(&mut self, id: u64) -> u32 {
        *self.places.entry(id).or_insert_with(|| {
            self.ids.push(id);
            self.ids.len() as u32 - 1
        })
    }

    /// Asks their owners for these places. For each rank: what it wants, and what it will send.
    pub fn order(
        &self,
        (ranks, directory): (&dyn Ranks, &Directory),
        wanted: impl Iterator<Item = u32>,
    ) -> Result<[Vec<Vec<u32>>; 2]> {
        let asked = directory.by_owner(wanted.map(|place| self.ids[place as usize]))?;
        let places = |ids: &Vec<u64>| ids.iter().map(|id| self.places[id]).collect();
        Ok([all_to_all(ranks, &asked), asked].map(|it| it.iter().map(places).collect()))
    }
}

/// The column and the source of each block of some rows.
type Rows = HashMap<u32, Vec<(u32, Source)>>;

/// Swaps the patterns of the overlap's rows.
pub fn fetch_rows(
    ranks: &dyn Ranks,
    part: &Part,
    known: &mut Known,
    [sent, received]: &[Vec<Vec<u32>>; 2],
) -> Rows {
    let describe = |&row: &u32| {
        let column_id = |block| part.ids[part.columns[block as usize] as usize];
        std::iter::once(part.blocks(row).len() as u64).chain(part.blocks(row).map(column_id))
    };
    let patterns = sent.iter().map(|it| it.iter().flat_map(describe).collect());
    let patterns = all_to_all(ranks, &Vec::from_iter(patterns));
    let mut rows = Rows::new();
    for ((words, held), rank) in patterns.into_iter().zip(received).zip(0..) {
        let mut words = words.into_iter();
        let mut sources = (0..).map(|at| Source::Rank { rank, at });
        for &row in held {
            let length = words.next().unwrap_or(0) as usize;
            let columns = words.by_ref().take(length).map(|id| known.place(id));
            rows.insert(row, columns.zip(&mut sources).collect());
        }
    }
    rows
}

/// The held rows, with rising columns.
pub struct Assembly {
    row_starts: Vec<u32>,
    /// The row, the column and the source of each block of the square part, and then of the rest.
    pub blocks: Vec<(u32, u32, Source)>,
}

impl Assembly {
    pub fn new(part: &Part, mut overlap: Rows) -> Self {
        let (held, mut row_starts) = (part.owned.len() as u32, vec![0]);
        let (mut blocks, mut rest) = (Vec::new(), Vec::new());
        for row in 0..held {
            let given = |block| (part.columns[block as usize], Source::Caller(block));
            let mut entries =
                (overlap.remove(&row)).unwrap_or_else(|| part.blocks(row).map(given).collect());
            entries.sort_by_key(|&(column, _)| column);
            for (column, source) in entries {
                let list = if column < held {
                    &mut blocks
                } else {
                    &mut rest
                };
                list.push((row, column, source));
            }
            row_starts.push(blocks.len() as u32);
        }
        blocks.append(&mut rest);
        Self { row_starts, blocks }
    }

    pub fn square(&self) -> Result<Pattern> {
        let count = self.row_starts[self.row_starts.len() - 1] as usize;
        let columns = memory::collect(self.blocks[..count].iter().map(|block| block.1))?;
        Ok(Pattern::new(self.row_starts.clone(), columns)?)
    }

    pub fn borders(&self, part: &Part) -> Vec<Border> {
        let blocks = self.blocks.iter().zip(0..);
        let all = blocks.map(|(&(row, column, _), block)| Border { row, column, block });
        all.filter(|border| !part.owns(border.column)).collect()
    }

    /// The runs of the caller's blocks with their places, and for each rank the places of its blocks.
    pub fn routes(&self, ranks: usize) -> (Copies, Vec<Vec<u32>>) {
        let mut copies = Copies::new();
        let mut arrivals = vec![Vec::new(); ranks];
        for (place, &(.., source)) in self.blocks.iter().enumerate() {
            match (source, copies.last_mut()) {
                (Source::Caller(at), Some((run, first)))
                    if run.end == at as usize && *first + run.len() == place =>
                {
                    run.end += 1;
                }
                (Source::Caller(at), _) => copies.push((at as usize..at as usize + 1, place)),
                (Source::Rank { rank, at }, _) => {
                    let places = &mut arrivals[rank as usize];
                    places.resize(places.len().max(at as usize + 1), 0);
                    places[at as usize] = place as u32;
                }
            }
        }
        (copies, arrivals)
    }
}
