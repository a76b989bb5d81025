//! The order of the rows on the device: by tile, within a tile by level, and then the longest first.
//!
//! A tile is a range of the caller's rows, so it depends on earlier tiles alone. One work-group
//! sweeps it, and passes results from level to level through its local memory.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;

use crate::sparse::matrix::Pattern;
use crate::sparse::order::{Permutation, levels};

/// The most rows that one level has in one tile. A work-group could not keep up with more.
pub const BAND_ROWS: usize = 256;
/// Narrower bands, on average, would only lengthen the chain of waits between tiles.
const FEWEST_BAND_ROWS: usize = 10;

/// The rows of one level in one tile, which do not depend on each other.
#[derive(Clone, Debug, PartialEq)]
pub struct Band {
    pub tile: u32,
    pub level: u32,
    /// In the new order.
    pub rows: Range<usize>,
}

pub struct RowOrder {
    pub permutation: Permutation,
    /// The level of each original row.
    pub level_of: Vec<u32>,
    pub levels: usize,
    pub bands: Vec<Band>,
}

impl RowOrder {
    /// For a device that runs `groups` work-groups side by side.
    pub fn new(pattern: &Pattern, groups: usize) -> Self {
        let coloring = levels(pattern);
        let (level_of, levels) = (coloring.color_of_row().to_vec(), coloring.count());
        let tiles = (pattern.rows() / levels / FEWEST_BAND_ROWS).clamp(1, groups.max(1));
        let tile_of = cut_tiles(&level_of, levels, pattern.rows().div_ceil(tiles));

        let band_of = |row: u32| (tile_of[row as usize], level_of[row as usize]);
        let mut rows: Vec<u32> = (0..pattern.rows() as u32).collect();
        let same_tile = |&a: &u32, &b: &u32| tile_of[a as usize] == tile_of[b as usize];
        let tiles: Vec<_> = rows.chunk_by_mut(same_tile).collect();
        tiles.into_par_iter().for_each(|tile| {
            let length = |row: u32| pattern.row(row as usize).len();
            tile.sort_by_cached_key(|&row| (level_of[row as usize], Reverse(length(row))));
        });
        let mut end = 0;
        let band = |members: &[u32]| {
            let (tile, level) = band_of(members[0]);
            end += members.len();
            Band {
                tile,
                level,
                rows: end - members.len()..end,
            }
        };
        Self {
            bands: rows
                .chunk_by(|&a, &b| band_of(a) == band_of(b))
                .map(band)
                .collect(),
            permutation: Permutation::new(rows).expect("sorting permutes"),
            level_of,
            levels,
        }
    }
}

/// Each row's tile. A tile ends at `most_rows`, or before one of its bands would grow too wide.
fn cut_tiles(level_of: &[u32], levels: usize, most_rows: usize) -> Vec<u32> {
    let (mut tile, mut first, mut widths) = (0, 0, vec![0; levels]);
    let place = |(row, &level): (usize, &u32)| {
        if row - first == most_rows || widths[level as usize] == BAND_ROWS {
            for &level in &level_of[first..row] {
                widths[level as usize] = 0;
            }
            (tile, first) = (tile + 1, row);
        }
        widths[level as usize] += 1;
        tile
    };
    level_of.iter().enumerate().map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_ends_at_its_size_or_at_a_full_band() {
        assert_eq!(cut_tiles(&[0, 1, 2, 0, 1], 3, 2), [0, 0, 1, 1, 2]);
        let tile_of = cut_tiles(&[0; 2 * BAND_ROWS + 1], 1, usize::MAX);
        let sizes: Vec<_> = tile_of.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
        assert_eq!(sizes, [BAND_ROWS, BAND_ROWS, 1]);
    }
}
