//! What a caller can give CPR beside the matrix.

use crate::boundary::{IlufabStatus, array};
use crate::extras::IlufabWells;
use crate::solver::{IlufabSolver, call};

/// For "cpr": the weights by which a cell's equations add up to its pressure equation, from the
/// next factorisation on. With null they come from the matrix's column sums again.
///
/// # Safety
/// `weights` is null or has `block_rows * block_size` values, which are copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_set_pressure_weights(
    solver: *mut IlufabSolver,
    weights: *const f64,
) -> IlufabStatus {
    // SAFETY: the caller's promise.
    unsafe {
        call(solver, IlufabStatus::UnknownError, |state| {
            let weights = (!weights.is_null()).then(|| array("weights", weights, state.length));
            let weights = weights.transpose()?;
            Ok((state.engine.local()).map_or(Ok(()), |it| it.set_pressure_weights(weights))?)
        })
    }
}

/// For "cpr": well equations that only the pressure system gets, from the next factorisation on,
/// in place of earlier ones. Null means none. They are for wells that the operator has as a `term`.
///
/// Their blocks have one column. For an extra row and column of the pressure matrix, as in OPM
/// Flow's "cprw", `equations` is 1, `b` is the row, `c` the column, and `d_inverse` one over the
/// diagonal entry. The column was made with the weights, so set those too.
///
/// # Safety
/// `wells` is null or as its fields describe it. It is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_set_pressure_wells(
    solver: *mut IlufabSolver,
    wells: *const IlufabWells,
) -> IlufabStatus {
    // SAFETY: the caller's promise.
    unsafe {
        call(solver, IlufabStatus::UnknownError, |state| {
            let wells = wells.as_ref().map(|wells| wells.read(1)).transpose()?;
            let wells = wells.unwrap_or_default();
            Ok((state.engine.local()).map_or(Ok(()), |it| it.set_pressure_wells(&wells))?)
        })
    }
}

/// For "cpr" and "amg": has the next factorisation find new aggregates from its values. A solve
/// whose iterations have risen asks for that by itself.
///
/// # Safety
/// `solver` came from `ilufab_analyse`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_rebuild_hierarchy(solver: *mut IlufabSolver) -> IlufabStatus {
    // SAFETY: the caller's promise.
    unsafe {
        call(solver, IlufabStatus::UnknownError, |state| {
            Ok((state.engine.local()).map_or(Ok(()), |it| it.rebuild_hierarchy())?)
        })
    }
}
