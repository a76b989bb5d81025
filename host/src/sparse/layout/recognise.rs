//! The layout that a matrix's pattern shows.

use std::collections::BTreeMap;

use super::numbering::Layout;
use crate::options::Unknowns;
use crate::sparse::formats::{Csr, Sparse, bytes_if_blocks_show};
use crate::sparse::matrix::{Coo, MAX_BLOCK_SIZE};

/// The leading rows that are judged: enough cells to tell, and whole blocks of every size.
const SAMPLE_ROWS: usize = 12_000;
/// Extra rows, and rows with nothing in their diagonal block, are at most one in so many.
const FEW: usize = 10;

/// What is settled about a layout already.
#[derive(Clone, Copy, Default)]
#[allow(missing_docs, reason = "they are a layout's")]
pub struct Known {
    pub block_size: Option<usize>,
    pub unknowns: Option<Unknowns>,
    pub extra_rows: Option<usize>,
}

/// The layout in blocks that clearly shows in the pattern.
///
/// Extra rows after unknowns by cell cannot be told from further cells, and are solved alike. So
/// they are counted as the rows that fill no block.
pub fn shown(coo: &Coo, known: Known) -> Option<Layout> {
    let is_plausible = |layout: &Layout| {
        known.extra_rows.is_some()
            || layout.extra_rows() <= coo.rows() / FEW
            || has_zero_diagonal(coo)
    };
    let costs = (candidates(coo, known).into_iter().filter(is_plausible))
        .filter_map(|layout| Some((layout, Sample::of(coo, layout)?.cost()?)));
    // What needs no option comes first.
    let best = costs.min_by(|(a, a_cost), (b, b_cost)| {
        (b.is_plain().cmp(&a.is_plain())).then(a_cost.total_cmp(b_cost))
    });
    best.map(|(layout, _)| layout)
}

/// [`shown`], or else a layout whose diagonal blocks have no empty row, where scalars have a zero.
pub fn recognise(coo: &Coo, known: Known) -> Option<Layout> {
    let mends = |layout: &Layout| {
        layout.extra_rows() == known.extra_rows.unwrap_or(0)
            && Sample::of(coo, *layout).is_some_and(|sample| sample.empty_rows() == 0)
    };
    shown(coo, known).or_else(|| {
        let candidates = has_zero_diagonal(coo).then(|| candidates(coo, known));
        candidates?.into_iter().find(mends)
    })
}

fn has_zero_diagonal(coo: &Coo) -> bool {
    let scalars = Layout::new(coo.rows(), 1, Unknowns::ByCell, 0).ok();
    (scalars.and_then(|layout| Sample::of(coo, layout))).is_some_and(|it| it.empty_rows() > 0)
}

fn candidates(coo: &Coo, known: Known) -> Vec<Layout> {
    let rows = coo.rows();
    let sides = (2..=MAX_BLOCK_SIZE).filter(|&side| known.block_size.is_none_or(|it| it == side));
    let mut layouts = Vec::new();
    for side in sides {
        for unknowns in [Unknowns::ByCell, Unknowns::ByEquation] {
            if known.unknowns.is_some_and(|it| it != unknowns) {
                continue;
            }
            let mut counts = vec![known.extra_rows.unwrap_or(rows % side)];
            if unknowns == Unknowns::ByEquation && known.extra_rows.is_none() {
                counts.extend(likely_cells(coo, side).map(|cells| rows - cells * side));
                counts.dedup();
            }
            let layout = |extra_rows| Layout::new(rows, side, unknowns, extra_rows).ok();
            layouts.extend(counts.into_iter().filter_map(layout));
        }
    }
    layouts
}

/// By equation, the unknowns of a cell lie the number of cells apart, which fills a diagonal.
fn likely_cells(coo: &Coo, side: usize) -> Option<usize> {
    let most = coo.rows() / side;
    let mut counts = BTreeMap::<usize, usize>::new();
    for &(row, column, _) in coo.entries() {
        let offset = row.abs_diff(column) as usize;
        if (most - most / FEW..=most).contains(&offset) {
            *counts.entry(offset).or_default() += 1;
        }
    }
    let fullest = counts.into_iter().max_by_key(|&(_, count)| count);
    fullest.map(|(offset, _)| offset)
}

/// The leading cells of a square matrix, in the solver's numbering.
struct Sample {
    csr: Csr,
    side: usize,
}

impl Sample {
    fn of(coo: &Coo, layout: Layout) -> Option<Self> {
        if coo.rows() != coo.columns() {
            return None;
        }
        let side = layout.block_size();
        let rows = (layout.cells() * side).min(SAMPLE_ROWS);
        let place = |at: u32| Some(layout.place(at as usize) as u32).filter(|&at| at < rows as u32);
        let entries = (coo.entries().iter())
            .filter_map(|&(row, column, value)| Some((place(row)?, place(column)?, value)));
        let csr = Csr::from_coo(&Coo::new(rows, rows, entries.collect()).ok()?);
        Some(Self { csr, side })
    }

    /// Rows with nothing but zeros in their diagonal block.
    fn empty_rows(&self) -> usize {
        let mut is_empty = vec![true; self.csr.shape().0];
        self.csr.for_each_entry(|row, column, value| {
            is_empty[row] &= row / self.side != column / self.side || value == 0.0;
        });
        is_empty.into_iter().filter(|&empty| empty).count()
    }

    /// The bytes for each entry, if the blocks show and are fit to be pivots. Large blocks get a
    /// discount: half cells may be a little more compact than cells, but pairs take twice as much.
    fn cost(&self) -> Option<f64> {
        let bytes = bytes_if_blocks_show(&self.csr, self.side)?;
        (self.empty_rows() <= self.csr.shape().0 / FEW)
            .then(|| bytes as f64 / self.csr.values().len() as f64 / (self.side as f64).sqrt())
    }
}
