//! MPI's communicators as ranks, and a solver for rows that follow one another in rank order.

use std::ops::ControlFlow;
use std::sync::Arc;

use mpi::request::{WaitGuard, scope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};

use super::part::Part;
use super::ranks::{self, Ranks};
use super::run::Terms;
use super::solver::RankSolver;
use crate::error::{MatrixError, Result};
use crate::options::Options;
use crate::solver::analysis::Analysis;
use crate::solver::report::{Report, Step};
use crate::sparse::matrix::{Pattern, check_count, check_entry};

/// Of the messages between neighbours. MPI allows tags up to 32767 at least.
const TAG: mpi::Tag = 30_517;

impl Ranks for &SimpleCommunicator {
    fn rank(&self) -> usize {
        Communicator::rank(*self) as usize
    }

    fn count(&self) -> usize {
        self.size() as usize
    }

    fn rank_on_node(&self) -> usize {
        Communicator::rank(&self.split_shared(0)) as usize
    }

    fn gather(&self, own: &[u64], all: &mut [u64]) {
        self.all_gather_into(own, all);
    }

    fn exchange(&self, sent: &[(usize, &[u64])], received: &mut [(usize, &mut [u64])]) {
        let other = |rank: usize| self.process_at_rank(rank as mpi::Rank);
        scope(|scope| {
            let receipts = Vec::from_iter(received.iter_mut().map(|(rank, words)| {
                WaitGuard::from(other(*rank).immediate_receive_into_with_tag(scope, *words, TAG))
            }));
            let sendings = Vec::from_iter(sent.iter().map(|&(rank, words)| {
                WaitGuard::from(other(rank).immediate_send_with_tag(scope, words, TAG))
            }));
            drop((receipts, sendings));
        });
    }
}

/// This rank's result if all ranks succeeded, and otherwise the error of the first that did not.
///
/// Every rank must call it. Use it around any work of your own that can fail on one rank alone.
pub fn agree<T>(world: &SimpleCommunicator, result: Result<T>) -> Result<T> {
    ranks::agree(&world, result)
}

/// A [`RankSolver`] without overlap, which is block-Jacobi, for ranks whose rows follow one another.
///
/// ```no_run
/// use ilufab::distributed::{DistributedSolver, mpi::traits::Communicator};
/// use ilufab::{BackendKind, Options};
///
/// let universe = ilufab::distributed::mpi::initialize().unwrap();
/// let world = universe.world();
/// // One row on each rank, coupled to the row before it.
/// let (columns, values) = match world.rank() as u32 {
///     0 => (vec![0], vec![4.0]),
///     row => (vec![row - 1, row], vec![-1.0, 4.0]),
/// };
/// let options = Options::new(BackendKind::Cpu);
/// let mut solver = DistributedSolver::new(&world, &[0, columns.len() as u32], &columns, 1, &options)?;
/// solver.factorise(&values)?;
/// let mut x = [0.0];
/// assert!(solver.solve(&[1.0], &mut x)?.converged);
/// # Ok::<(), ilufab::Error>(())
/// ```
pub struct DistributedSolver<'a>(RankSolver<'a>);

impl<'a> DistributedSolver<'a> {
    /// Analyses this rank's rows, in compressed form with global, rising block columns.
    pub fn new(
        world: &'a SimpleCommunicator,
        row_starts: &[u32],
        columns: &[u32],
        block_size: usize,
        options: &Options,
    ) -> Result<Self> {
        let analyse = |own: &_, options: &_| Analysis::new(own, block_size, options);
        Self::in_runs(world, [row_starts, columns], block_size, options, analyse)
    }

    /// [`Self::new`], where `analyse` prepares the diagonal part, say on this rank's own board.
    pub fn new_with(
        world: &'a SimpleCommunicator,
        row_starts: &[u32],
        columns: &[u32],
        block_size: usize,
        options: &Options,
        analyse: impl FnOnce(&Arc<Pattern>) -> Result<Analysis>,
    ) -> Result<Self> {
        Self::in_runs(
            world,
            [row_starts, columns],
            block_size,
            options,
            |own, _| analyse(own),
        )
    }

    fn in_runs(
        world: &'a SimpleCommunicator,
        [row_starts, columns]: [&[u32]; 2],
        block_size: usize,
        options: &Options,
        analyse: impl FnOnce(&Arc<Pattern>, &Options) -> Result<Analysis>,
    ) -> Result<Self> {
        let held = row_starts.len().saturating_sub(1);
        let counts = ranks::gather(&world, &[held as u64]);
        let first: u64 = counts[..Ranks::rank(&world)].iter().sum();
        let all = counts.iter().sum::<u64>() as usize;
        agree(world, check_rows(row_starts, columns, first as usize, all))?;

        let own = first..first + held as u64;
        let mut ghosts = Vec::from_iter(columns.iter().map(|&column| u64::from(column)));
        ghosts.retain(|column| !own.contains(column));
        ghosts.sort_unstable();
        ghosts.dedup();
        let place = |&column: &u32| match ghosts.binary_search(&column.into()) {
            Ok(ghost) => (held + ghost) as u32,
            Err(_) => column - first as u32,
        };
        let part = Part {
            row_starts,
            columns: &Vec::from_iter(columns.iter().map(place)),
            ids: &Vec::from_iter(own.chain(ghosts.iter().copied())),
            owned: &vec![true; held],
        };
        RankSolver::new_with(world, &part, block_size, options, analyse).map(Self)
    }

    /// Takes the row-major blocks of this rank's rows. Call it again for each new set of values.
    pub fn factorise(&mut self, values: &[f64]) -> Result<()> {
        self.0.factorise(values)
    }

    /// Solves `A x = b` from the `x` given, on this rank's rows of both.
    ///
    /// The report is the same on all ranks, except for its times, device and cycles.
    pub fn solve(&mut self, b: &[f64], x: &mut [f64]) -> Result<Report> {
        self.0.solve(b, x)
    }

    /// [`Self::solve`], with a callback that sees the progress. Any rank may cancel for all.
    pub fn solve_with(
        &mut self,
        b: &[f64],
        x: &mut [f64],
        progress: impl FnMut(Step) -> ControlFlow<()>,
    ) -> Result<Report> {
        self.0.solve_with(b, x, Terms::default(), progress)
    }
}

/// Checks rows from `first` on, of `all`.
fn check_rows(row_starts: &[u32], columns: &[u32], first: usize, all: usize) -> Result<()> {
    check_count("block rows", all)?;
    for (row, ends) in (first..).zip(row_starts.windows(2)) {
        let columns = columns.get(ends[0] as usize..ends[1] as usize);
        let columns = columns.ok_or(MatrixError::RowStarts)?;
        if !columns.is_sorted_by(|a, b| a < b) {
            return Err(MatrixError::Unsorted { row }.into());
        }
        (columns.iter()).try_for_each(|&column| check_entry(row as u32, column, all, all))?;
    }
    Ok(())
}
