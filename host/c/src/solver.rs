//! The calls on a solver.

use std::ptr::null;
use std::sync::{Arc, Mutex};

use ilufab::distributed::{Part, RankSolver, Terms};
use ilufab::matrix::Pattern;
use ilufab::{Analysis, Report, Settings, Solver};

use crate::boundary::{
    IlufabStatus, Result, alone, array, check_pointer, free, guard, indices, unsigned, vectors,
};
use crate::extras::IlufabExtras;
use crate::ranks::Callers;
use crate::result::{IlufabResult, clear, deliver};

/// An analysed pattern, with its latest factors.
pub struct IlufabSolver(Mutex<State>);

#[allow(clippy::large_enum_variant, reason = "there is one, and it is boxed")]
pub(crate) enum Engine {
    Alone(Analysis),
    Rank(RankSolver<'static>, Callers),
}

impl Engine {
    fn alone(&mut self) -> Result<&mut Analysis> {
        match self {
            Self::Alone(analysis) => Ok(analysis),
            Self::Rank(..) => Err("this call is not for a solver on several ranks".into()),
        }
    }

    /// The analysis of this process's rows, if it has any.
    pub fn local(&mut self) -> Option<&mut Analysis> {
        match self {
            Self::Alone(analysis) => Some(analysis),
            Self::Rank(solver, _) => solver.analysis(),
        }
    }

    /// The outcome of reading a call's arguments, on every rank that there is.
    fn agree<T>(&self, read: Result<T>) -> Result<T> {
        match self {
            Self::Alone(_) => read,
            Self::Rank(_, ranks) => ranks.agree(read),
        }
    }
}

pub(crate) struct State {
    pub engine: Engine,
    block_size: usize,
    /// The length of a vector.
    pub length: usize,
    /// The caller's values of the operator; null unless the solver took the latest.
    values: *const f64,
    value_count: usize,
    precond_value_count: usize,
    /// The block rows that a term touches; `None` for all.
    term_cells: Option<Vec<u32>>,
}

impl IlufabSolver {
    pub(crate) fn new(
        pattern: &Arc<Pattern>,
        block_size: usize,
        settings: &Settings,
    ) -> Result<Self> {
        let precond = settings.precond_pattern.as_ref().unwrap_or(pattern);
        Ok(Self(Mutex::new(State {
            engine: Engine::Alone(Analysis::with_settings(pattern, block_size, settings)?),
            block_size,
            length: pattern.rows() * block_size,
            values: null(),
            value_count: pattern.blocks() * block_size.pow(2),
            precond_value_count: precond.blocks() * block_size.pow(2),
            term_cells: None,
        })))
    }

    pub(crate) fn of_rank(
        solver: RankSolver<'static>,
        ranks: Callers,
        part: &Part,
        block_size: usize,
    ) -> Self {
        Self(Mutex::new(State {
            engine: Engine::Rank(solver, ranks),
            block_size,
            length: part.owned.len() * block_size,
            values: null(),
            value_count: part.columns.len() * block_size.pow(2),
            precond_value_count: 0,
            term_cells: None,
        }))
    }
}

impl State {
    /// Hands `update` the operator's values, and remembers where they are if it succeeds.
    ///
    /// # Safety
    /// `values` is null, or points to a block for each of the pattern's.
    unsafe fn take(
        &mut self,
        values: *const f64,
        update: impl FnOnce(&mut Engine, &[f64]) -> Result<()>,
    ) -> Result<()> {
        self.values = null();
        // SAFETY: the caller's promise.
        let given = (self.engine).agree(unsafe { array("values", values, self.value_count) })?;
        update(&mut self.engine, given)?;
        self.values = given.as_ptr();
        Ok(())
    }

    /// # Safety
    /// The operator's values are still there, and stay during `'a`.
    unsafe fn values<'a>(&self) -> Result<&'a [f64]> {
        if self.values.is_null() {
            return Err("no matrix has been factorised, or the latest values were refused".into());
        }
        // SAFETY: the caller's promise.
        unsafe { array("values", self.values, self.value_count) }
    }

    /// # Safety
    /// The operator's values are still there, and `extras` is as its fields describe it.
    unsafe fn solve(&mut self, b: &[f64], x: &mut [f64], extras: &IlufabExtras) -> Result<Report> {
        // SAFETY: the caller's promise.
        unsafe {
            let (values, cells) = (self.values(), self.term_cells.as_deref());
            match &mut self.engine {
                Engine::Alone(analysis) => {
                    let solver = &mut resume(analysis, values?)?;
                    extras.around(solver, self.block_size, cells, |solver| {
                        solver.solve_with(b, x, |step| extras.report(step))
                    })
                }
                Engine::Rank(solver, ranks) => {
                    let wells = ranks.agree(extras.wells.read(self.block_size))?;
                    let (mut term, mut terms) = (extras.term(), Terms::default());
                    (terms.wells, terms.term_cells) = (Some(&wells), cells);
                    terms.term = term.as_mut().map(|term| term as _);
                    Ok(solver.solve_with(b, x, terms, |step| extras.report(step))?)
                }
            }
        }
    }
}

/// Callers may change the values in place, and get answers for what the array then holds.
fn resume<'a>(analysis: &'a mut Analysis, values: &'a [f64]) -> Result<Solver<'a>> {
    if analysis.resume(values).is_err() {
        analysis.update_operator(values)?;
    }
    Ok(analysis.resume_unchanged(values)?)
}

/// Runs the body of a call, as the solver's only user.
///
/// # Safety
/// `solver` is null, or came from `ilufab_analyse` and was not freed.
pub(crate) unsafe fn call(
    solver: *mut IlufabSolver,
    failure: IlufabStatus,
    body: impl FnOnce(&mut State) -> Result<()>,
) -> IlufabStatus {
    guard(failure, || {
        check_pointer("solver", solver)?;
        // SAFETY: the caller's promise.
        alone(&unsafe { &*solver }.0, body)
    })
}

/// # Safety
/// `extras` is null or valid.
unsafe fn or_none(extras: *const IlufabExtras) -> IlufabExtras {
    // SAFETY: the caller's promise; and the fields are numbers and pointers that may be null.
    unsafe { extras.as_ref().copied().unwrap_or(std::mem::zeroed()) }
}

/// Factorises the matrix that has these blocks, in the order of `columns`.
///
/// # Safety
/// The values are not copied, and every answer is checked against them: they must stay in place
/// until others are given. If they change there, the next solve takes them as
/// `ilufab_update_operator` would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_factorise(
    solver: *mut IlufabSolver,
    values: *const f64,
) -> IlufabStatus {
    // SAFETY: the caller's promise.
    unsafe {
        call(solver, IlufabStatus::PreconditionerFailed, |state| {
            state.take(values, |engine, values| match engine {
                Engine::Alone(analysis) => Ok(analysis.factorise(values).map(drop)?),
                Engine::Rank(solver, _) => Ok(solver.factorise(values)?),
            })
        })
    }
}

/// `ilufab_factorise`, with the preconditioner built from another matrix than the operator.
///
/// # Safety
/// `values` are as for `ilufab_factorise`. `precond_values` has a block for each of the
/// preconditioner's pattern, and nothing is kept of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_factorise_with(
    solver: *mut IlufabSolver,
    values: *const f64,
    precond_values: *const f64,
) -> IlufabStatus {
    // SAFETY: the caller's promise.
    unsafe {
        call(solver, IlufabStatus::PreconditionerFailed, |state| {
            let count = state.precond_value_count;
            state.take(values, |engine, values| {
                let precond = array("precond_values", precond_values, count)?;
                Ok(engine.alone()?.factorise_with(values, precond).map(drop)?)
            })
        })
    }
}

/// Replaces the operator's values, and keeps the latest factors as the preconditioner.
///
/// # Safety
/// `values` are as for `ilufab_factorise`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_update_operator(
    solver: *mut IlufabSolver,
    values: *const f64,
) -> IlufabStatus {
    // SAFETY: the caller's promise.
    unsafe {
        call(solver, IlufabStatus::UnknownError, |state| {
            state.take(values, |engine, values| match engine {
                Engine::Alone(analysis) => Ok(analysis.update_operator(values).map(drop)?),
                Engine::Rank(solver, _) => Ok(solver.update_operator(values)?),
            })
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
    // SAFETY: each pointer is checked for null, and the caller promises what it points to.
    unsafe {
        let has_result = clear(result);
        call(solver, IlufabStatus::UnknownError, |state| {
            let read = has_result.and_then(|()| vectors(("b", b), ("x", x), state.length));
            let (b, x) = state.engine.agree(read)?;
            let report = state.solve(&b, x, &or_none(extras))?;
            deliver(&report, result);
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
            Ok(state.engine.alone()?.apply(&r, z)?)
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
            // Looking for changed values would cost more than the product.
            let (values, cells) = (state.values(), state.term_cells.as_deref());
            let mut solver = state.engine.alone()?.resume_unchanged(values?)?;
            extras.around(&mut solver, block_size, cells, |solver| {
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
            let max_iter = state.engine.agree(unsigned("max_iter", max_iter))?;
            Ok(match &mut state.engine {
                Engine::Alone(analysis) => analysis.set_goal(tol, max_iter),
                Engine::Rank(solver, _) => solver.set_goal(tol, max_iter),
            }?)
        })
    }
}

/// Says that the term of later calls touches only these block rows, such as the cells of wells.
/// Its x and y then hold just those, in this order, and "cpu" keeps its full speed. A negative
/// `count` means all rows again.
///
/// # Safety
/// `cells` has `count` entries. They are copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_set_term_cells(
    solver: *mut IlufabSolver,
    count: i32,
    cells: *const i32,
) -> IlufabStatus {
    // SAFETY: the caller's promise.
    unsafe {
        call(solver, IlufabStatus::UnknownError, |state| {
            let read = |count| indices("cells", cells, count);
            state.term_cells = usize::try_from(count).ok().map(read).transpose()?;
            Ok(())
        })
    }
}

/// Gives the tolerance and the iteration limit of later solves.
///
/// # Safety
/// `solver` came from `ilufab_analyse`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_get_goal(
    solver: *mut IlufabSolver,
    tol: *mut f64,
    max_iter: *mut i32,
) -> IlufabStatus {
    // SAFETY: each pointer is checked for null, and the caller promises what it points to.
    unsafe {
        call(solver, IlufabStatus::UnknownError, |state| {
            check_pointer("tol", tol).and(check_pointer("max_iter", max_iter))?;
            let options = match &state.engine {
                Engine::Alone(analysis) => analysis.options(),
                Engine::Rank(solver, _) => solver.options(),
            };
            tol.write(options.tol);
            max_iter.write(options.max_iter.try_into().unwrap_or(i32::MAX));
            Ok(())
        })
    }
}

/// Frees a solver. Null is allowed.
///
/// # Safety
/// `solver` came from `ilufab_analyse`, is in no call, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_free(solver: *mut IlufabSolver) {
    // SAFETY: the caller's promise.
    unsafe { free(solver) }
}
