//! Making a solver.

use std::ptr::null_mut;
use std::sync::Arc;

use ilufab::Settings;
use ilufab::matrix::{MatrixError, Pattern};

use crate::boundary::{IlufabStatus, Result, check_pointer, guard, indices, unsigned};
use crate::options::IlufabOptions;
use crate::settings::IlufabSettings;
use crate::solver::IlufabSolver;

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
    // SAFETY: the caller's promise.
    unsafe {
        let settings = || IlufabOptions::read(options);
        analyse(
            settings, block_rows, block_size, row_starts, columns, solver,
        )
    }
}

/// `ilufab_analyse` with settings, which may be null for the defaults.
///
/// `precond_row_starts` and `precond_columns` are the pattern of the matrix that the preconditioner
/// is built from: see `ilufab_factorise_with`. If both are null, it is the operator's.
///
/// # Safety
/// Each pattern is as for `ilufab_analyse`, and `settings` came from `ilufab_settings_new`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_analyse_with(
    settings: *const IlufabSettings,
    block_rows: i32,
    block_size: i32,
    row_starts: *const i32,
    columns: *const i32,
    precond_row_starts: *const i32,
    precond_columns: *const i32,
    solver: *mut *mut IlufabSolver,
) -> IlufabStatus {
    // SAFETY: the caller's promise.
    unsafe {
        let settings = || {
            let mut settings = settings
                .as_ref()
                .map_or_else(Settings::default, |it| it.0.clone());
            if !(precond_row_starts.is_null() && precond_columns.is_null()) {
                let own = pattern(block_rows, precond_row_starts, precond_columns);
                settings.precond_pattern =
                    Some(own.map_err(|cause| format!("for the preconditioner, {cause}"))?);
            }
            Ok(settings)
        };
        analyse(
            settings, block_rows, block_size, row_starts, columns, solver,
        )
    }
}

/// # Safety
/// As for [`ilufab_analyse`].
unsafe fn analyse(
    settings: impl FnOnce() -> Result<Settings>,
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
        let settings = settings()?;
        let block_size = unsigned("block_size", block_size)?;
        let pattern = pattern(block_rows, row_starts, columns)?;
        let made = IlufabSolver::new(&pattern, block_size, &settings)?;
        solver.write(Box::into_raw(Box::new(made)));
        Ok(())
    })
}

/// # Safety
/// As for [`ilufab_analyse`].
pub(crate) unsafe fn pattern(
    block_rows: i32,
    row_starts: *const i32,
    columns: *const i32,
) -> Result<Arc<Pattern>> {
    let rows = unsigned("block_rows", block_rows)?;
    // SAFETY: the caller's promise.
    let row_starts = unsafe { indices("row_starts", row_starts, rows + 1) }?;
    if row_starts[0] != 0 || !row_starts.is_sorted() {
        return Err(MatrixError::RowStarts.into());
    }
    // SAFETY: the caller's promise.
    let columns = unsafe { indices("columns", columns, row_starts[rows] as usize) }?;
    Ok(Arc::new(Pattern::new(row_starts, columns)?))
}
