//! The calls on a solver.

use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex, TryLockError};

use ilufab::matrix::Pattern;
use ilufab::{Analysis, Solver};

use crate::boundary::{
    Result, array, check_pointer, guard, indices, set_message, unsigned, vectors,
};
use crate::{IlufabExtras, IlufabOptions, IlufabResult, IlufabStatus, ilufab_default_options};

/// An analysed pattern, with its latest factors.
pub struct IlufabSolver(Mutex<State>);

struct State {
    analysis: Analysis,
    block_size: usize,
    /// The length of a vector.
    length: usize,
    /// The caller's values; null unless the latest factorisation succeeded.
    values: *const f64,
    value_count: usize,
}

impl State {
    /// # Safety
    /// The values that were factorised are still there.
    unsafe fn solver(&mut self) -> Result<Solver<'_>> {
        if self.values.is_null() {
            return Err("no matrix has been factorised".into());
        }
        // SAFETY: the caller's promise.
        let values = unsafe { array("values", self.values, self.value_count) }?;
        Ok(self.analysis.resume(values)?)
    }
}

/// Runs the body of a call, as the solver's only user.
///
/// # Safety
/// `solver` is null, or came from [`ilufab_analyse`] and was not freed.
unsafe fn call(
    solver: *mut IlufabSolver,
    failure: IlufabStatus,
    body: impl FnOnce(&mut State) -> Result<()>,
) -> IlufabStatus {
    guard(failure, || {
        check_pointer("solver", solver)?;
        // SAFETY: the caller's promise.
        match unsafe { &*solver }.0.try_lock() {
            Ok(mut state) => body(&mut state),
            Err(TryLockError::WouldBlock) => Err("the solver is in another call".into()),
            Err(TryLockError::Poisoned(_)) => Err("the solver has hit a bug; free it".into()),
        }
    })
}

/// # Safety
/// `extras` is null or valid.
unsafe fn or_none(extras: *const IlufabExtras) -> IlufabExtras {
    // SAFETY: the caller's promise; and the fields are numbers and pointers that may be null.
    unsafe { extras.as_ref().copied().unwrap_or(std::mem::zeroed()) }
}

/// Analyses a square pattern of blocks, and sets `*solver`: to null on failure.
///
/// The columns of each row rise. `options` may be null for the defaults. Nothing is kept of the
/// arguments.
///
/// # Safety
/// `row_starts` has `block_rows + 1` entries, and `columns` as many as the last of those says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_analyse(
    options: *const IlufabOptions,
    block_rows: i32,
    block_size: i32,
    row_starts: *const i32,
    columns: *const i32,
    solver: *mut *mut IlufabSolver,
) -> IlufabStatus {
    // SAFETY: each pointer is checked for null, and the caller promises what it points to.
    guard(IlufabStatus::AnalysisFailed, || unsafe {
        check_pointer("solver", solver)?;
        solver.write(null_mut());
        let options = options
            .as_ref()
            .copied()
            .unwrap_or(ilufab_default_options());
        let (options, xclbin) = options.read()?;
        let rows = unsigned("block_rows", block_rows)?;
        let block_size = unsigned("block_size", block_size)?;
        let row_starts = indices("row_starts", row_starts, rows + 1)?;
        if row_starts[0] != 0 || !row_starts.is_sorted() {
            return Err(ilufab::matrix::MatrixError::RowStarts.into());
        }
        let columns = indices("columns", columns, row_starts[rows] as usize)?;
        let pattern = Arc::new(Pattern::new(row_starts, columns)?);
        let state = State {
            analysis: match xclbin {
                Some(path) => Analysis::on_board(&pattern, block_size, &options, path.as_ref()),
                None => Analysis::new(&pattern, block_size, &options),
            }?,
            block_size,
            length: rows * block_size,
            values: null(),
            value_count: pattern.blocks() * block_size.pow(2),
        };
        solver.write(Box::into_raw(Box::new(IlufabSolver(Mutex::new(state)))));
        Ok(())
    })
}

/// Factorises the matrix that has these blocks, in the order of `columns`.
///
/// # Safety
/// The values are not copied, and every answer is checked against them: they must stay in place
/// for as long as this factorisation is used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_factorise(
    solver: *mut IlufabSolver,
    values: *const f64,
) -> IlufabStatus {
    // SAFETY: the caller's promise.
    unsafe {
        call(solver, IlufabStatus::PreconditionerFailed, |state| {
            state.values = null();
            let given = array("values", values, state.value_count)?;
            state.analysis.factorise(given)?;
            state.values = given.as_ptr();
            Ok(())
        })
    }
}

/// Solves A x = b, starting from the x given. `extras` may be null.
///
/// A solve that does not converge still succeeds: see `result->converged`, which is false after
/// any failure too. x stays finite.
///
/// # Safety
/// Each vector has `block_rows * block_size` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_solve(
    solver: *mut IlufabSolver,
    b: *const f64,
    x: *mut f64,
    extras: *const IlufabExtras,
    result: *mut IlufabResult,
) -> IlufabStatus {
    let has_result = check_pointer("result", result);
    // SAFETY: each pointer is checked for null, and the caller promises what it points to.
    unsafe {
        if has_result.is_ok() {
            result.write(IlufabResult::default());
        }
        call(solver, IlufabStatus::UnknownError, |state| {
            has_result?;
            let (b, x) = vectors(("b", b), ("x", x), state.length)?;
            let (extras, block_size) = (or_none(extras), state.block_size);
            let report = extras.around(&mut state.solver()?, block_size, |solver| {
                solver.solve_with(&b, x, |step| extras.report(step))
            })?;
            result.write((&report).into());
            match report.converged {
                true => set_message(""),
                false => set_message(&report.status.to_string()),
            }
            Ok(())
        })
    }
}

/// z = w M^-1 r, where w is the relaxation: the preconditioner alone. z may be r.
///
/// # Safety
/// Each vector has `block_rows * block_size` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_apply(
    solver: *mut IlufabSolver,
    r: *const f64,
    z: *mut f64,
) -> IlufabStatus {
    // SAFETY: the caller's promise.
    unsafe {
        call(solver, IlufabStatus::UnknownError, |state| {
            let (r, z) = vectors(("r", r), ("z", z), state.length)?;
            Ok(state.solver()?.apply(&r, z)?)
        })
    }
}

/// y = A x on the back end, with the wells and the term of `extras`, which may be null. y may be x.
///
/// # Safety
/// Each vector has `block_rows * block_size` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_product(
    solver: *mut IlufabSolver,
    x: *const f64,
    y: *mut f64,
    extras: *const IlufabExtras,
) -> IlufabStatus {
    // SAFETY: the caller's promise.
    unsafe {
        call(solver, IlufabStatus::UnknownError, |state| {
            let (x, y) = vectors(("x", x), ("y", y), state.length)?;
            let (extras, block_size) = (or_none(extras), state.block_size);
            extras.around(&mut state.solver()?, block_size, |solver| {
                solver.product(&x, y)
            })
        })
    }
}

/// Changes the tolerance and the iteration limit of later solves.
///
/// # Safety
/// `solver` came from `ilufab_analyse`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_set_goal(
    solver: *mut IlufabSolver,
    tol: f64,
    max_iter: i32,
) -> IlufabStatus {
    // SAFETY: the caller's promise.
    unsafe {
        call(solver, IlufabStatus::UnknownError, |state| {
            Ok((state.analysis).set_goal(tol, unsigned("max_iter", max_iter)?)?)
        })
    }
}

/// Frees a solver. Null is allowed.
///
/// # Safety
/// `solver` came from `ilufab_analyse`, is in no call, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_free(solver: *mut IlufabSolver) {
    if !solver.is_null() {
        // SAFETY: the caller's promise.
        let solver = unsafe { Box::from_raw(solver) };
        // The message of the failure that led here must survive, so this is no `guard`.
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| drop(solver)));
    }
}
