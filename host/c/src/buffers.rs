//! The calls on a solver whose values and vectors are OpenCL buffers.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Mutex;

use ilufab::{BackendKind, BufferSolver, Options};

use crate::analysis::pattern;
use crate::boundary::{IlufabStatus, Result, alone, check_pointer, free, guard, unsigned};
use crate::result::{IlufabResult, clear, deliver};
use crate::settings::IlufabSettings;

/// A solver on the caller's OpenCL queue. Its values and vectors are `cl_mem` buffers, each of
/// exactly the doubles that the array of an `IlufabSolver` has. Nothing is kept of a buffer.
/// A call comes after all that the queue holds, and has ended on the device when it returns.
pub struct IlufabBufferSolver(Mutex<BufferSolver>);

/// # Safety
/// `solver` is null, or came from `ilufab_buffers_analyse` and was not freed.
unsafe fn call(
    solver: *mut IlufabBufferSolver,
    failure: IlufabStatus,
    body: impl FnOnce(&mut BufferSolver) -> Result<()>,
) -> IlufabStatus {
    guard(failure, || {
        check_pointer("solver", solver)?;
        // SAFETY: the caller's promise.
        alone(&unsafe { &*solver }.0, body)
    })
}

/// `ilufab_analyse_with` for the device of `queue`, a `cl_command_queue` that keeps its order.
/// The pattern is in host memory, and stores its whole diagonal.
///
/// `settings` may be null for the defaults. Otherwise they name the back end "gpu" and no device,
/// and keep to "bicgstab", "level", "f64", and "ilu0", "dilu" or "none".
///
/// # Safety
/// As for `ilufab_analyse_with`; and `queue` is valid. The solver retains it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_buffers_analyse(
    settings: *const IlufabSettings,
    queue: *mut c_void,
    block_rows: i32,
    block_size: i32,
    row_starts: *const i32,
    columns: *const i32,
    solver: *mut *mut IlufabBufferSolver,
) -> IlufabStatus {
    // SAFETY: each pointer is checked for null, and the caller promises what it points to.
    guard(IlufabStatus::AnalysisFailed, || unsafe {
        check_pointer("solver", solver)?;
        solver.write(null_mut());
        let options = (settings.as_ref()).map_or(Options::new(BackendKind::Gpu), |it| it.0.options);
        let block_size = unsigned("block_size", block_size)?;
        let pattern = pattern(block_rows, row_starts, columns)?;
        let made = BufferSolver::new(queue, &pattern, block_size, &options)?;
        solver.write(Box::into_raw(Box::new(IlufabBufferSolver(made.into()))));
        Ok(())
    })
}

/// Copies the matrix's values within the device, and factorises them.
///
/// # Safety
/// `values` is a valid `cl_mem`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_buffers_factorise(
    solver: *mut IlufabBufferSolver,
    values: *mut c_void,
) -> IlufabStatus {
    // SAFETY: the caller's promise.
    unsafe {
        call(solver, IlufabStatus::PreconditionerFailed, |solver| {
            Ok(solver.factorise(values)?)
        })
    }
}

/// As `ilufab_solve` with no extras.
///
/// # Safety
/// Each vector is a valid `cl_mem`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_buffers_solve(
    solver: *mut IlufabBufferSolver,
    b: *mut c_void,
    x: *mut c_void,
    result: *mut IlufabResult,
) -> IlufabStatus {
    // SAFETY: each pointer is checked for null, and the caller promises what it points to.
    unsafe {
        let has_result = clear(result);
        call(solver, IlufabStatus::UnknownError, |solver| {
            has_result?;
            let report = solver.solve(b, x)?;
            deliver(&report, result);
            Ok(())
        })
    }
}

/// As `ilufab_apply`. z may be r.
///
/// # Safety
/// Each vector is a valid `cl_mem`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_buffers_apply(
    solver: *mut IlufabBufferSolver,
    r: *mut c_void,
    z: *mut c_void,
) -> IlufabStatus {
    // SAFETY: the caller's promise.
    unsafe {
        call(solver, IlufabStatus::UnknownError, |solver| {
            Ok(solver.apply(r, z)?)
        })
    }
}

/// As `ilufab_set_goal`.
///
/// # Safety
/// `solver` came from `ilufab_buffers_analyse`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_buffers_set_goal(
    solver: *mut IlufabBufferSolver,
    tol: f64,
    max_iter: i32,
) -> IlufabStatus {
    // SAFETY: the caller's promise.
    unsafe {
        call(solver, IlufabStatus::UnknownError, |solver| {
            Ok(solver.set_goal(tol, unsigned("max_iter", max_iter)?)?)
        })
    }
}

/// Frees a solver, and releases its queue. Null is allowed.
///
/// # Safety
/// `solver` came from `ilufab_buffers_analyse`, is in no call, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_buffers_free(solver: *mut IlufabBufferSolver) {
    // SAFETY: the caller's promise.
    unsafe { free(solver) }
}
