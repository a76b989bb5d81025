//! A rank's part of a running solve.
//!
//! The loop around the runs sees vectors that are zero on the overlap, so it counts each row once.

use super::assembly::Border;
use super::halo::clear;
use super::link::{self, Extras, Scratch};
use super::ranks::{self, Ranks, Sums, agree};
use super::subdomain::{Subdomain, explain};
use crate::error::Result;
use crate::method::coupling::Coupling;
use crate::method::device::Job;
use crate::method::run::{Progress, Run, Stop};
use crate::method::term::Term;
use crate::options::Options;
use crate::solver::analysis::Analysis;
use crate::solver::coupled;
use crate::solver::problem::Problem;
use crate::solver::solve::Solver;
use crate::solver::term::{Callback, CallersTerm};
use crate::sparse::matrix::residual::Residual;
use crate::sparse::wells::Wells;

/// What a solve adds to a rank's rows of the matrix, in that rank's numbering.
///
/// Both see the owners' values of `x` on all held rows, and only their result on owned rows counts.
/// So each rank that owns one of a well's cells holds all of them, and gives the whole well.
#[derive(Default)]
#[non_exhaustive]
pub struct Terms<'a> {
    /// As for [`Solver::with_wells`](crate::Solver::with_wells).
    pub wells: Option<&'a Wells>,
    /// As for [`Solver::with_term`](crate::Solver::with_term). All ranks call theirs in step.
    pub term: Option<&'a mut Callback<'a>>,
    /// As for [`Solver::with_term_on`](crate::Solver::with_term_on).
    pub term_cells: Option<&'a [u32]>,
}

pub struct Running<'a, 'b> {
    pub ranks: &'a dyn Ranks,
    pub options: &'a Options,
    pub unknowns: usize,
    pub subdomain: &'a mut Subdomain,
    pub scratch: &'a mut Scratch,
    /// A rank without rows has none.
    pub analysis: Option<&'a mut Analysis>,
    pub wells: &'a Wells,
    pub term: Option<CallersTerm<'b>>,
}

impl Running<'_, '_> {
    /// Gives the overlap's entries their owners' values.
    pub fn spread(&mut self, vector: &mut [f64]) {
        self.subdomain.halo.exchange(self.ranks, vector);
        self.subdomain.halo.unpack(&mut self.scratch.x);
        let size = self.subdomain.block_size;
        for start in self
            .subdomain
            .overlap
            .iter()
            .map(|&row| row as usize * size)
        {
            vector[start..][..size].copy_from_slice(&self.scratch.x[start..][..size]);
        }
    }

    /// The rows of the link, after a check of the wells and the term.
    pub fn link_rows(&self) -> Result<Vec<u32>> {
        let held = self.subdomain.square.rows();
        self.wells.check(held, self.subdomain.block_size)?;
        let of_term = self.term.as_ref().map(|term| term.rows(None, held));
        let of_term = of_term.transpose()?.unwrap_or_default();
        let of_wells = self.wells.iter().flat_map(|well| well.cells).copied();
        Ok(link::rows(self.subdomain, of_wells.chain(of_term)))
    }

    fn iterate(
        &mut self,
        (rows, mut extras): (&[u32], Option<Extras>),
        [residual, correction]: [&mut [f64]; 2],
        stop: Stop,
        progress: &mut Progress,
    ) -> Result<Run> {
        let (ranks, size, unknowns) = (self.ranks, self.subdomain.block_size, self.unknowns);
        let mut link = |x: &[f64], y: &mut [f64]| {
            let parts = (ranks, &mut *self.subdomain, &mut *self.scratch);
            link::apply(parts, rows, extras.as_mut(), x, y);
            Ok(())
        };
        let mut link = CallersTerm {
            callback: &mut link,
            cells: Some(rows),
            block_size: size,
        };
        let communicator = &Sums(ranks);
        if let Some(analysis) = &mut self.analysis {
            let mut solver = Solver::linked(&mut analysis.0, link, (communicator, unknowns));
            return solver.correct(residual, correction, stop, progress);
        }
        link.lend(None, 0, |term| {
            let coupling = &mut Coupling {
                term,
                communicator,
                unknowns,
            };
            let job = &mut Job {
                b: residual,
                x: correction,
                stop,
                progress,
            };
            coupled::iterate(None, self.options, coupling, job)
        })
    }
}

impl Problem for Running<'_, '_> {
    fn everywhere(&self, holds: bool) -> bool {
        ranks::all(self.ranks, holds)
    }

    fn whole_norm(&self, own: f64) -> f64 {
        (ranks::gather(self.ranks, &[own]).into_iter()).fold(0.0, f64::hypot)
    }

    fn residual(&mut self, b: &[f64], x: &[f64], r: &mut [f64]) -> Result<()> {
        let (subdomain, whole) = (&mut *self.subdomain, &mut self.scratch.x);
        whole[..x.len()].copy_from_slice(x);
        subdomain.halo.refresh(self.ranks, whole);
        let (size, x) = (subdomain.block_size, &whole[..x.len()]);

        let mut additions = self.wells.wide_product(x);
        let is_beside_square = |it: &&Border| {
            it.column as usize >= subdomain.square.rows()
                && subdomain.overlap.binary_search(&it.row).is_err()
        };
        for border in subdomain.borders.iter().filter(is_beside_square) {
            let block = &subdomain.values[border.block as usize * size * size..][..size * size];
            let ghost = &whole[border.column as usize * size..];
            for (row, entries) in (border.row as usize * size..).zip(block.chunks_exact(size)) {
                let sum = additions.entry(row).or_default();
                (entries.iter().zip(ghost)).for_each(|(&entry, &x)| sum.add_product(entry, -x));
            }
        }
        let residual = Residual {
            pattern: &subdomain.square,
            block_size: size,
            values: subdomain.square_values(),
            b,
            x,
            additions: &additions,
        };
        residual.fill(0, r);
        let added = (self.term.as_mut()).map_or(Ok(()), |term| term.add(-1.0, None, x, r));
        clear(size, &subdomain.overlap, r);
        agree(self.ranks, added)
    }

    fn correct(
        &mut self,
        residual: &mut [f64],
        correction: &mut [f64],
        stop: Stop,
        progress: &mut Progress,
    ) -> Result<Run> {
        let rows = agree(self.ranks, self.link_rows())?;
        let (wells, length) = (self.wells, residual.len());
        let has_extras = !self.everywhere(wells.is_empty() && self.term.is_none());
        self.spread(residual);
        let mut given = self.term.take();
        let mut run = |term: Option<&mut Term>| {
            let extras = has_extras.then_some(Extras { wells, term });
            self.iterate((&rows, extras), [residual, correction], stop, progress)
        };
        let run = match &mut given {
            Some(given) => given.lend(None, length, |term| run(Some(term))),
            None => run(None),
        };
        self.term = given;
        clear(
            self.subdomain.block_size,
            &self.subdomain.overlap,
            correction,
        );
        agree(
            self.ranks,
            run.map_err(|error| explain(&self.subdomain.ids, error)),
        )
    }
}
