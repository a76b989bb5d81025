//! Factorising and packing in one pass, while each row is in the cache.

use std::sync::Arc;

use ilufab_rdf::opm::{
    BLOCK, Block, Buffers, Capacity, Limits, Part, StreamWriter, declared_columns,
};

use super::analysis::{Analysis, INSERTED};
use super::arithmetic::{invert, is_dropped, is_finite, multiply};
use super::order::ColorOrder;
use crate::error::{Error, FactorError, OpmError, Result};
use crate::method::factor;
use crate::sparse::matrix::{BlockCsr, MatrixError, Pattern};
use crate::sparse::memory;
use crate::sparse::prefetch::prefetch_ends;

/// How many blocks ahead the matrix is fetched. Level order jumps about in it, and waiting for
/// memory would take a quarter of the time.
const LOOKAHEAD: usize = 32;

/// Refuses blocks that OPM's kernel is not wired for.
pub fn check_block_size(block_size: usize) -> Result<(), OpmError> {
    match block_size {
        BLOCK => Ok(()),
        other => Err(OpmError::BlockSize(other)),
    }
}

/// Turns matrices of one pattern into OPM's buffers, reusing its memory.
pub struct Encoder {
    pattern: Arc<Pattern>,
    order: ColorOrder,
    limits: Limits,
    analysis: Analysis,
    elimination: Elimination,
    buffers: Buffers,
}

impl Encoder {
    /// Analyses a pattern, and checks the limits that do not depend on the values.
    /// A diagonal block that the pattern lacks is taken as a stored block of zeros.
    pub fn new(pattern: Arc<Pattern>, order: ColorOrder, limits: Limits) -> Result<Self> {
        order.check(&pattern)?;
        let analysis = Analysis::new(&pattern, &order, &limits)?;
        let mut buffers = empty_buffers(&analysis, &limits)?;
        let sizes =
            (analysis.capacities.each_ref()).map(|colors| Capacity::result_sizes(colors, &limits));
        buffers
            .result_sizes_after_analysis
            .copy_from_slice(sizes.as_flattened());
        Ok(Self {
            elimination: Elimination::new(&analysis)?,
            pattern,
            order,
            limits,
            analysis,
            buffers,
        })
    }

    /// The order in which the buffers hold the rows.
    pub fn order(&self) -> &ColorOrder {
        &self.order
    }

    /// Factorises a matrix of the analysed pattern and packs it. It may follow a failed call.
    pub fn encode(&mut self, matrix: &BlockCsr) -> Result<&Buffers> {
        check_block_size(matrix.block_size())?;
        if *matrix.pattern() != self.pattern {
            return Err(OpmError::OtherPattern.into());
        }
        let (analysis, elimination) = (&self.analysis, &mut self.elimination);
        let values: &[Block] = matrix.values().as_chunks().0;
        let Buffers { a, l, u, .. } = &mut self.buffers;
        let writer = |stream, part| {
            StreamWriter::new(
                stream,
                part,
                &analysis.capacities[part as usize],
                self.limits,
            )
        };
        let (mut a, mut l, mut u) = (writer(a, Part::A), writer(l, Part::L), writer(u, Part::U));

        for rows in &analysis.colors {
            a.begin_color();
            l.begin_color();
            for row in rows.clone() {
                let (all, lower) = (analysis.blocks(Part::A, row), analysis.blocks(Part::L, row));
                let coming = analysis.source.iter().skip(all.start + LOOKAHEAD);
                (coming.take(all.len()))
                    .filter_map(|&at| values.get(at as usize))
                    .for_each(prefetch_ends);
                elimination.load(&analysis.source[all.clone()], values);
                a.block_row(&elimination.row, &analysis.place_in_a[all])?;
                let old = self.order.permutation().old_of_new()[row] as usize;
                // A value that is not finite spreads to the factors, so only a failure looks for one.
                (elimination.eliminate(analysis, row, old))
                    .map_err(|error| not_finite(matrix).unwrap_or(error))?;
                l.block_row(
                    &elimination.row[..lower.len()],
                    &analysis.place_in_factor[lower],
                )?;
            }
            a.end_color()?;
            l.end_color()?;
        }
        for rows in analysis.colors.iter().rev() {
            u.begin_color();
            for row in rows.clone().rev() {
                let places = &analysis.place_in_factor[analysis.blocks(Part::U, row)];
                u.block_row(&elimination.upper[analysis.upper(row)], places)?;
            }
            u.end_color()?;
        }
        for writer in [a, l, u] {
            writer.finish()?;
        }
        self.buffers
            .complete(&elimination.inverses, &analysis.capacities[0]);
        Ok(&self.buffers)
    }
}

/// Buffers with room for full blocks, so that packing allocates none of the large arrays.
fn empty_buffers(analysis: &Analysis, limits: &Limits) -> Result<Buffers> {
    let mut buffers = Buffers::default();
    let Buffers {
        a,
        l,
        u,
        block_diag,
        ..
    } = &mut buffers;
    for (stream, colors) in [a, l, u].into_iter().zip(&analysis.capacities) {
        let [_, values, _, _, offsets, diagonal] =
            Capacity::result_sizes(colors, limits).map(|size| size as usize);
        let columns = colors.iter().map(|it| declared_columns(it.columns.len()));
        memory::reserve(&mut stream.p_indices_addr, columns.sum())?;
        memory::reserve(&mut stream.nnz_values, values)?;
        memory::reserve(&mut stream.col_indices, values)?;
        memory::reserve(&mut stream.nr_offsets, offsets)?;
        memory::reserve(block_diag, diagonal)?;
    }
    Ok(buffers)
}

fn not_finite(matrix: &BlockCsr) -> Option<Error> {
    let (row, column, value) = matrix.triplets().find(|entry| !entry.2.is_finite())?;
    let (row, column) = (row as usize, column as usize);
    Some(MatrixError::NotFinite { row, column, value }.into())
}

/// ILU0 row by row. A row of L is packed at once, so only U and the pivots are kept.
struct Elimination {
    /// The row in hand: first of A, then of the factors.
    row: Vec<Block>,
    upper: Vec<Block>,
    inverses: Vec<Block>,
    /// For each column, its position in the latest row that has it.
    marker: Vec<u32>,
}

impl Elimination {
    fn new(analysis: &Analysis) -> Result<Self> {
        let rows = analysis.pattern.rows();
        let upper = (0..rows).map(|row| analysis.upper(row).len()).sum();
        Ok(Self {
            row: Vec::new(),
            upper: memory::zeros(upper)?,
            inverses: memory::zeros(rows)?,
            marker: memory::filled(u32::MAX, rows)?,
        })
    }

    #[inline]
    fn load(&mut self, sources: &[u32], values: &[Block]) {
        self.row.clear();
        self.row.extend(sources.iter().map(|&source| match source {
            INSERTED => Block::default(),
            source => values[source as usize],
        }));
    }

    /// Turns the row in hand into the factors' row `row`, which the caller knows as `old`.
    #[inline]
    fn eliminate(&mut self, analysis: &Analysis, row: usize, old: usize) -> Result<()> {
        let (own, columns) = (analysis.pattern.row(row), analysis.pattern.columns());
        let pivot = analysis.blocks(Part::L, row).len();
        let diagonal = self.row[pivot];
        for at in own.clone() {
            self.marker[columns[at] as usize] = at as u32;
        }
        for (at, &earlier) in columns[own.start..][..pivot].iter().enumerate() {
            let earlier = earlier as usize;
            let lower = multiply(&self.row[at], &self.inverses[earlier]);
            self.row[at] = lower;
            let upper = &self.upper[analysis.upper(earlier)];
            for (upper, &column) in upper
                .iter()
                .zip(&columns[analysis.blocks(Part::U, earlier)])
            {
                let target = (self.marker[column as usize] as usize).wrapping_sub(own.start);
                if let Some(target) = self.row.get_mut(target) {
                    for (entry, term) in target.iter_mut().zip(multiply(&lower, upper)) {
                        *entry -= term;
                    }
                }
            }
        }
        if !is_finite(&self.row) {
            return Err(FactorError::Overflow { row: old }.into());
        }
        if is_dropped(&diagonal, &self.row[pivot]) {
            return Err(OpmError::DroppedPivot { row: old }.into());
        }
        let inserted = analysis.source[own.start + pivot] == INSERTED;
        let failure = || no_inverse(&self.row[pivot], inserted, old);
        self.inverses[row] = invert(&self.row[pivot]).ok_or_else(failure)?;
        self.upper[analysis.upper(row)].copy_from_slice(&self.row[pivot + 1..]);
        Ok(())
    }
}

/// Tells a singular pivot from a sound one that cofactors cannot invert.
#[cold]
fn no_inverse(pivot: &Block, inserted: bool, row: usize) -> Error {
    let rows: [[f64; BLOCK]; BLOCK] = std::array::from_fn(|at| pivot.as_chunks().0[at]);
    match factor::invert(&rows) {
        Some(_) => OpmError::Cofactors { row }.into(),
        None if inserted => FactorError::MissingPivot { row }.into(),
        None => FactorError::SingularPivot { row }.into(),
    }
}
