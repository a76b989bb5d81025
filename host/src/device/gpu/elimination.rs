//! What the factorisation has to compute, found once for a pattern. `factor.cl` has the formula.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::order::{Band, RowOrder};
use super::slices::{Cut, NONE, Sliced, cut_whole};
use crate::error::Result;
use crate::method::device::FactorKind;
use crate::sparse::matrix::Pattern;

/// The rows that a thread searches at a time.
const STRETCH: usize = 512;

/// One term `T_im T_mm^-1 T_mj`. The pivot is a slot, and the others are sources.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Update {
    left: u32,
    pivot: u32,
    right: u32,
}

impl Update {
    /// Whether it is not padding.
    pub fn is_real(&self) -> bool {
        self.pivot != NONE
    }
}

/// The blocks to compute. Each has a *slot*: first the pivots, in the new order, and then the other
/// blocks that elimination changes. On a 7-point grid, and in DILU, there are no others.
pub struct Elimination {
    pub cuts: Vec<Cut>,
    pub updates: Sliced<Update>,
    /// For each of [`Sliced::needs`], a slot of the level before it.
    pub gates: Vec<u32>,
    /// For each slot, the position of its block in the pattern.
    pub origins: Vec<u32>,
    /// For each position, its *source*: the position itself if the block stays as it is, and
    /// otherwise the number of blocks plus its slot.
    pub sources: Vec<u32>,
}

/// A block off the diagonal that ILU0 changes.
struct Changed {
    level: u32,
    terms: usize,
    row: u32,
    position: u32,
}

impl Elimination {
    /// With [`FactorKind::Identity`] the pivots are only copied. `check_room` refuses a number of bytes.
    pub fn new(
        pattern: &Pattern,
        row_order: &RowOrder,
        kind: FactorKind,
        check_room: impl Fn(u64) -> Result<()> + Sync,
    ) -> Result<Self> {
        let RowOrder {
            permutation: order,
            level_of,
            bands,
            levels,
        } = row_order;
        let (rows, transposed) = (pattern.rows(), transposed(pattern));
        let terms = |row: u32, position: u32| {
            let column = pattern.columns()[position as usize];
            links(pattern, &transposed, row, column)
        };

        // Dense patterns have cubically many terms, so they are counted before any is stored.
        let total = AtomicU64::new(0);
        let changes = |first: usize| {
            let (mut found, mut uncounted) = (Vec::new(), 0);
            for row in first as u32..rows.min(first + STRETCH) as u32 {
                for position in pattern.row(row as usize).map(|at| at as u32) {
                    let (column, terms) = (
                        pattern.columns()[position as usize],
                        terms(row, position).count(),
                    );
                    if row != column && terms > 0 {
                        uncounted += (terms * size_of::<Update>()) as u64;
                        found.push(Changed {
                            level: level_of[row.min(column) as usize],
                            terms,
                            row,
                            position,
                        });
                    }
                }
                // Threads that shared the count for each row would spend their time on that.
                if uncounted > 1 << 16 {
                    check_room(total.fetch_add(uncounted, Relaxed) + uncounted)?;
                    uncounted = 0;
                }
            }
            Ok(found)
        };
        let stretches = match kind {
            FactorKind::Ilu0 => (0..rows)
                .into_par_iter()
                .step_by(STRETCH)
                .map(changes)
                .collect::<Result<_>>()?,
            FactorKind::Dilu | FactorKind::Identity => Vec::new(),
        };
        let mut changed: Vec<Changed> = stretches.into_iter().flatten().collect();
        changed.par_sort_by_key(|block| (block.level, Reverse(block.terms)));

        let position = |row: u32, column: u32| {
            let found = pattern.find(row as usize, column as usize);
            found.expect("the diagonal and both blocks of a term are stored") as u32
        };
        let pivots = order.old_of_new().par_iter().map(|&row| position(row, row));
        let others = changed.par_iter().map(|block| block.position);
        let origins: Vec<u32> = pivots.chain(others).collect();
        let mut sources: Vec<u32> = (0..pattern.blocks() as u32).into_par_iter().collect();
        for (source, &origin) in (pattern.blocks() as u32..).zip(&origins) {
            sources[origin as usize] = source;
        }

        let cut_band = |band: &Band| {
            let length = |slot: usize| pattern.row(order.old_of_new()[slot] as usize).len();
            cut_whole(band.rows.clone(), band.level, length)
        };
        let (mut cuts, mut first) = (
            bands.par_iter().flat_map_iter(cut_band).collect::<Vec<_>>(),
            rows,
        );
        for level in changed.chunk_by(|a, b| a.level == b.level) {
            let slots = first..first + level.len();
            cuts.extend(cut_whole(slots, level[0].level, |slot| {
                changed[slot - rows].terms
            }));
            first += level.len();
        }
        let list = |slot: usize, updates: &mut Vec<_>| {
            let row = match slot.checked_sub(rows) {
                _ if kind == FactorKind::Identity => return,
                Some(other) => changed[other].row,
                None => order.old_of_new()[slot],
            };
            let column = pattern.columns()[origins[slot] as usize];
            updates.extend(terms(row, origins[slot]).map(|link| {
                let update = Update {
                    left: sources[position(row, link) as usize],
                    pivot: order.new_of_old()[link as usize],
                    right: sources[position(link, column) as usize],
                };
                (level_of[link as usize], update)
            }));
        };
        let padding = Update {
            left: NONE,
            pivot: NONE,
            right: NONE,
        };
        let updates = Sliced::new(&cuts, padding, list)?;
        let mut gate_of = vec![NONE; levels + 1];
        for band in bands {
            gate_of[band.level as usize + 1] = band.rows.end as u32 - 1;
        }
        Ok(Self {
            gates: (updates.needs.iter())
                .map(|&level| gate_of[level as usize])
                .collect(),
            cuts,
            updates,
            origins,
            sources,
        })
    }
}

/// Most patterns are their own transpose, which threads can check faster than one can build it.
fn transposed(pattern: &Pattern) -> Cow<'_, Pattern> {
    let is_mirrored = |row| {
        let mut columns = pattern.row_columns(row).iter();
        columns.all(|&column| pattern.find(column as usize, row).is_some())
    };
    match (0..pattern.rows()).into_par_iter().all(is_mirrored) {
        true => Cow::Borrowed(pattern),
        false => Cow::Owned(pattern.transposed()),
    }
}

/// Each `m` before both `row` and `column` for which `(row, m)` and `(m, column)` are stored.
fn links<'a>(
    pattern: &'a Pattern,
    transposed: &'a Pattern,
    row: u32,
    column: u32,
) -> impl Iterator<Item = u32> + use<'a> {
    let earlier = |all: &'a [u32]| &all[..all.partition_point(|&m| m < row.min(column))];
    let mut lists = [
        earlier(pattern.row_columns(row as usize)),
        earlier(transposed.row_columns(column as usize)),
    ];
    // Walk the shorter one, so that one long row does not make the work quadratic.
    lists.sort_by_key(|list| list.len());
    let [short, long] = lists;
    (short.iter().copied()).filter(move |m| long.binary_search(m).is_ok())
}
