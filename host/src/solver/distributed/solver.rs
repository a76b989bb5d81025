//! The three steps on one rank.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use super::halo::clear;
use super::link::Scratch;
use super::part::Part;
use super::ranks::{self, Ranks, agree};
use super::run::{Running, Terms};
use super::subdomain::{Subdomain, explain};
use crate::device::opencl;
use crate::error::{Error, MatrixError, Result};
use crate::options::{BackendKind, Options};
use crate::solver::analysis::Analysis;
use crate::solver::coupled::has_two_stages;
use crate::solver::problem;
use crate::solver::report::{Report, Step};
use crate::solver::settings::Settings;
use crate::solver::term::CallersTerm;
use crate::sparse::matrix::{Pattern, check_block_size, check_length, check_vector};
use crate::sparse::memory;
use crate::sparse::wells::Wells;

/// A rank's part of a solver. Its vectors have an entry for each held row.
pub struct RankSolver<'a> {
    ranks: Box<dyn Ranks + 'a>,
    options: Options,
    /// Of all ranks.
    unknowns: usize,
    subdomain: Subdomain,
    scratch: Scratch,
    /// Of the square part. A rank without rows has none.
    analysis: Option<Analysis>,
    /// Whether every rank took the latest values.
    is_ready: bool,
    /// `b` and `x`, with zeros on the overlap.
    owned: [Vec<f64>; 2],
    work: [Vec<f64>; 2],
}

impl<'a> RankSolver<'a> {
    /// Analyses this rank's part. Unless a device is named, the ranks of a node take different ones
    /// as far as there are any.
    pub fn new(
        ranks: impl Ranks + 'a,
        part: &Part,
        block_size: usize,
        settings: &Settings,
    ) -> Result<Self> {
        let analyse = |square: &Arc<Pattern>, options: &Options| {
            if settings.precond_pattern.is_some() {
                let message = "a preconditioner from another matrix is for one process";
                return Err(Error::Unsupported(message.into()));
            }
            let mut settings = settings.clone();
            settings.options = *options;
            Analysis::with_settings(square, block_size, &settings)
        };
        Self::new_with(ranks, part, block_size, &settings.options, analyse)
    }

    /// [`Self::new`], where `analyse` prepares the square part, for options with this rank's device.
    #[doc(hidden)]
    pub fn new_with(
        ranks: impl Ranks + 'a,
        part: &Part,
        block_size: usize,
        options: &Options,
        analyse: impl FnOnce(&Arc<Pattern>, &Options) -> Result<Analysis>,
    ) -> Result<Self> {
        check_shared(&ranks, block_size, options)?;
        let subdomain = Subdomain::new(&ranks, part, block_size)?;
        let rows = ranks::gather(&ranks, &[part.owned_rows().count() as u64]);
        let (unknowns, turn) = (
            rows.iter().sum::<u64>() as usize * block_size,
            ranks.rank_on_node(),
        );
        let prepare = || {
            if unknowns == 0 {
                return Err(MatrixError::Empty.into());
            }
            let analysis = match subdomain.length() {
                0 => None,
                _ => Some(analyse(&subdomain.square, &with_device(options, turn)?)?),
            };
            let pair = || {
                Ok::<_, Error>([
                    memory::zeros(subdomain.length())?,
                    memory::zeros(subdomain.length())?,
                ])
            };
            Ok((analysis, Scratch::new(&subdomain)?, pair()?, pair()?))
        };
        let (analysis, scratch, owned, work) = agree(&ranks, prepare())?;
        Ok(Self {
            ranks: Box::new(ranks),
            options: *options,
            is_ready: false,
            unknowns,
            subdomain,
            scratch,
            analysis,
            owned,
            work,
        })
    }

    /// Copies and factorises the row-major blocks of this rank's part, in the order of its columns.
    /// Call it again for each new set of values. An error counts rows by their ids.
    pub fn factorise(&mut self, values: &[f64]) -> Result<()> {
        self.take(values, |analysis, square| {
            analysis.factorise(square).map(drop)
        })
    }

    /// As [`Analysis::update_operator`].
    pub fn update_operator(&mut self, values: &[f64]) -> Result<()> {
        self.take(values, |analysis, square| {
            analysis.update_operator(square).map(drop)
        })
    }

    fn take(
        &mut self,
        values: &[f64],
        update: impl FnOnce(&mut Analysis, &[f64]) -> Result<()>,
    ) -> Result<()> {
        self.is_ready = false;
        self.subdomain.set_values(&*self.ranks, values)?;
        let square = self.subdomain.square_values();
        let done = (self.analysis.as_mut()).map_or(Ok(()), |analysis| update(analysis, square));
        agree(
            &*self.ranks,
            done.map_err(|error| explain(&self.subdomain.ids, error)),
        )?;
        self.is_ready = true;
        Ok(())
    }

    /// Solves `A x = b` from the `x` given. The overlap of `x` gets its owners' values.
    ///
    /// The report is the same on all ranks, except for its times, device and cycles.
    pub fn solve(&mut self, b: &[f64], x: &mut [f64]) -> Result<Report> {
        self.solve_with(b, x, Terms::default(), |_| ControlFlow::Continue(()))
    }

    /// [`Self::solve`], with wells or a term, and a callback that sees the progress. Any rank may
    /// cancel for all.
    pub fn solve_with(
        &mut self,
        b: &[f64],
        x: &mut [f64],
        terms: Terms,
        mut progress: impl FnMut(Step) -> ControlFlow<()>,
    ) -> Result<Report> {
        let start = Instant::now();
        let taken = self.take_vectors([b, x]);
        let (ranks, no_wells) = (&*self.ranks, Wells::default());
        let mut running = Running {
            term: terms.term.map(|callback| CallersTerm {
                callback,
                cells: terms.term_cells,
                block_size: self.subdomain.block_size,
            }),
            wells: terms.wells.unwrap_or(&no_wells),
            options: &self.options,
            unknowns: self.unknowns,
            subdomain: &mut self.subdomain,
            scratch: &mut self.scratch,
            analysis: self.analysis.as_mut(),
            ranks,
        };
        agree(ranks, taken.and_then(|()| running.link_rows()))?;
        let progress = &mut |step| match ranks::all(ranks, progress(step).is_continue()) {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        let ([b, own_x], work) = (&mut self.owned, &mut self.work);
        let mut report = problem::solve(&mut running, &self.options, work, b, own_x, progress)?;
        x.copy_from_slice(own_x);
        running.spread(x);
        if let Some(analysis) = &mut self.analysis {
            (analysis.resume_unchanged(self.subdomain.square_values())?).conclude(&mut report)?;
        }
        report.seconds.solve = start.elapsed().as_secs_f64();
        Ok(report)
    }

    fn take_vectors(&mut self, given: [&[f64]; 2]) -> Result<()> {
        if !self.is_ready {
            let message = "no matrix has been factorised, or the latest values were refused";
            return Err(Error::Unsupported(message.into()));
        }
        let names = ["this rank's right-hand side", "this rank's initial guess"];
        for ((name, given), owned) in names.into_iter().zip(given).zip(&mut self.owned) {
            check_length(name, owned.len(), given.len())?;
            owned.copy_from_slice(given);
            clear(self.subdomain.block_size, &self.subdomain.overlap, owned);
            check_vector(name, owned.len(), owned)?;
        }
        Ok(())
    }

    /// Changes the tolerance and the iteration limit of later solves. The factors stay.
    pub fn set_goal(&mut self, tol: f64, max_iter: usize) -> Result<()> {
        let options = Options {
            tol,
            max_iter,
            ..self.options
        };
        check_shared(&*self.ranks, self.subdomain.block_size, &options)?;
        self.options = options;
        Ok(())
    }

    /// The options in force.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The analysis of the held rows, if there are any.
    #[doc(hidden)]
    pub fn analysis(&mut self) -> Option<&mut Analysis> {
        self.analysis.as_mut()
    }
}

/// Refuses settings on which the ranks' loops would part.
fn check_shared(ranks: &dyn Ranks, block_size: usize, options: &Options) -> Result<()> {
    let counts = [
        block_size,
        options.max_iter,
        options.method as usize,
        options.restart,
        has_two_stages(options).into(),
    ];
    let settings = Vec::from_iter(counts.iter().map(|&it| it as f64).chain([options.tol]));
    let is_shared = ranks::all_equal(ranks, &settings);
    let check = || {
        options.check()?;
        check_block_size(block_size)?;
        let message =
            "the ranks differ in block size, tolerance or iteration limit, or in the method";
        (is_shared.then_some(())).ok_or_else(|| Error::Unsupported(message.into()))
    };
    agree(ranks, check())
}

/// The options of the rank that has this `turn` on its node.
fn with_device(options: &Options, turn: usize) -> Result<Options> {
    let is_board = options.backend == BackendKind::Fpga;
    let mut options = *options;
    if options.device.is_none() && (is_board || options.backend == BackendKind::Gpu) {
        options.device = opencl::in_turn(&opencl::devices()?, is_board, turn);
    }
    Ok(options)
}
