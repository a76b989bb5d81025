//! One system over several processes.

use std::ffi::c_void;
use std::ptr::null_mut;

use ilufab::distributed::{Part, RankSolver, Ranks, agree_among};
use ilufab::{Error, Settings};

use crate::boundary::{IlufabStatus, Result, array, check_pointer, guard, indices, unsigned};
use crate::settings::IlufabSettings;
use crate::solver::IlufabSolver;

/// A message to another rank, or room for one from it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct IlufabMessage {
    /// The other rank.
    pub rank: i32,
    /// How many words it has; at least 1.
    pub length: i64,
    /// The words.
    pub words: *mut u64,
}

/// The processes that share a system. `ilufab/mpi.h` fills it in from an MPI communicator.
///
/// Only the thread that calls the solver calls these functions.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct IlufabRanks {
    /// This process's number, from 0.
    pub rank: i32,
    /// How many there are.
    pub count: i32,
    /// Its number among those on its machine, by which it picks a device.
    pub rank_on_node: i32,
    /// Fills `all` with the `length` words of each rank's `own`, in rank order.
    pub gather: Option<
        unsafe extern "C" fn(context: *mut c_void, own: *const u64, length: i64, all: *mut u64),
    >,
    /// Starts the first `receipts` of the messages as receives and the others as sends, and waits
    /// for all of them.
    pub exchange: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            messages: *const IlufabMessage,
            receipts: i32,
            count: i32,
        ),
    >,
    /// Is handed to both.
    pub context: *mut c_void,
}

/// The block rows that a rank holds, in a numbering of its own.
///
/// Each row of the system is owned by one rank. One that is held but not owned is overlap: the
/// preconditioner covers it, with the owner's blocks. The caller's are never read, nor are its
/// entries of b and x.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct IlufabPart {
    /// How many rows it holds; that may be 0.
    pub block_rows: i32,
    /// How many more, numbered after those, it only reads as columns.
    pub ghosts: i32,
    /// Where each held row begins among the columns, and then where the last one ends.
    pub row_starts: *const i32,
    /// In any order. An owned row lists all its blocks.
    pub columns: *const i32,
    /// For each held row and each ghost, the number by which all ranks know it; any will do.
    pub ids: *const u64,
    /// For each held row, 0 unless this rank owns it.
    pub owned: *const u8,
}

/// [`IlufabRanks`] that have been checked, and whose functions do what they should.
#[derive(Clone, Copy)]
pub struct Callers(IlufabRanks);

impl Callers {
    /// # Safety
    /// `ranks` is null, or as its fields describe it.
    unsafe fn new(ranks: *const IlufabRanks) -> Result<Self> {
        check_pointer("ranks", ranks)?;
        // SAFETY: the caller's promise.
        let ranks = unsafe { *ranks };
        if ranks.gather.is_none() || ranks.exchange.is_none() {
            return Err("ranks.gather or ranks.exchange is a null pointer".into());
        }
        if !(0..ranks.count).contains(&ranks.rank) || ranks.rank_on_node < 0 {
            return Err("ranks.rank or ranks.rank_on_node is out of range".into());
        }
        Ok(Self(ranks))
    }

    /// Makes one rank's bad argument a failure on all, which would otherwise wait for it.
    pub fn agree<T>(&self, result: Result<T>) -> Result<T> {
        let result = result.map_err(|error| Error::Unsupported(error.to_string()));
        Ok(agree_among(self, result)?)
    }
}

impl Ranks for Callers {
    fn rank(&self) -> usize {
        self.0.rank as usize
    }

    fn count(&self) -> usize {
        self.0.count as usize
    }

    fn rank_on_node(&self) -> usize {
        self.0.rank_on_node as usize
    }

    fn gather(&self, own: &[u64], all: &mut [u64]) {
        let gather = self.0.gather.expect("it was checked");
        // SAFETY: the promise of `new`, and `all` has room for every rank's words.
        unsafe {
            gather(
                self.0.context,
                own.as_ptr(),
                own.len() as i64,
                all.as_mut_ptr(),
            )
        }
    }

    fn exchange(&self, sent: &[(usize, &[u64])], received: &mut [(usize, &mut [u64])]) {
        let message = |rank: usize, length: usize, words| IlufabMessage {
            rank: rank as i32,
            length: length as i64,
            words,
        };
        let receipts = received.len() as i32;
        let due = (received.iter_mut()).map(|(rank, it)| message(*rank, it.len(), it.as_mut_ptr()));
        let out = (sent.iter()).map(|(rank, it)| message(*rank, it.len(), it.as_ptr().cast_mut()));
        let messages = Vec::from_iter(due.chain(out));
        let exchange = self.0.exchange.expect("it was checked");
        // SAFETY: the promise of `new`, and the words outlive the call.
        unsafe {
            exchange(
                self.0.context,
                messages.as_ptr(),
                receipts,
                messages.len() as i32,
            )
        }
    }
}

/// Analyses this rank's part of a system, for restricted additive Schwarz, and sets `*solver`: to
/// null on failure. `settings` may be null for the defaults.
///
/// This call and those that factorise, update, solve or set the goal are then collective, and fail
/// on all ranks alike. Values are copied. Vectors have an entry for each held row, and a solve gives
/// the overlap of x its owners' values. Wells and a term see those too, and only their result on
/// owned rows counts. There is no apply, product or second matrix.
///
/// # Safety
/// `part` and `ranks` are as their fields describe them, and `settings` came from
/// `ilufab_settings_new`. Only the context of `ranks` must outlive the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_analyse_part(
    settings: *const IlufabSettings,
    part: *const IlufabPart,
    block_size: i32,
    ranks: *const IlufabRanks,
    solver: *mut *mut IlufabSolver,
) -> IlufabStatus {
    // SAFETY: each pointer is checked for null, and the caller promises what it points to.
    guard(IlufabStatus::AnalysisFailed, || unsafe {
        let has_solver = check_pointer("solver", solver).map(|()| solver.write(null_mut()));
        let ranks = Callers::new(ranks)?;
        let read = || {
            has_solver.and(check_pointer("part", part))?;
            let (part, block_size) = (*part, unsigned("block_size", block_size)?);
            let rows = unsigned("part.block_rows", part.block_rows)?;
            let row_starts = indices("part.row_starts", part.row_starts, rows + 1)?;
            if row_starts[0] != 0 || !row_starts.is_sorted() {
                return Err(ilufab::matrix::MatrixError::RowStarts.into());
            }
            let columns = indices("part.columns", part.columns, row_starts[rows] as usize)?;
            let ids = array(
                "part.ids",
                part.ids,
                rows + unsigned("part.ghosts", part.ghosts)?,
            )?;
            let marks = array("part.owned", part.owned, rows)?;
            let owned = Vec::from_iter(marks.iter().map(|&mark| mark != 0));
            Ok((row_starts, columns, ids, owned, block_size))
        };
        let (row_starts, columns, ids, owned, block_size) = ranks.agree(read())?;
        let part = Part {
            row_starts: &row_starts,
            columns: &columns,
            ids,
            owned: &owned,
        };
        let settings = (settings.as_ref()).map_or_else(Settings::default, |it| it.0.clone());
        let made = RankSolver::new(ranks, &part, block_size, &settings)?;
        let made = IlufabSolver::of_rank(made, ranks, &part, block_size);
        solver.write(Box::into_raw(Box::new(made)));
        Ok(())
    })
}
