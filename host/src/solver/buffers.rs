//! The three steps for a caller whose values and vectors are already on a GPU.

use std::ffi::c_void;
use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use super::fork::ForkGuard;
use super::passes::Sum;
use super::report::{Report, Seconds, Step};
use super::restart::{self, Iterate, Iterates};
use crate::device::gpu::{Resident, Slot};
use crate::device::opencl::{Buffer, Queue};
use crate::error::{Error, FactorError, Result};
use crate::method::device::FactorKind;
use crate::method::run::{Progress, Run, Stop};
use crate::options::{BackendKind, Method, Options, Ordering, Precision};
use crate::sparse::arrangement::Arrangement;
use crate::sparse::matrix::{Pattern, check_values, check_vector, first_not_finite};

/// A solver on the caller's own OpenCL queue, which takes values and vectors as OpenCL buffers.
/// Only a few scalars cross the bus.
///
/// Each buffer holds exactly the `f64` that the slice of an [`Analysis`](crate::Analysis) would.
/// A call comes after all that the queue holds, and has ended on the device when it returns.
/// Nothing is kept of a buffer. The true residual is summed on the device, in twice the precision.
///
/// It runs BiCGStab with `ilu0`, `dilu` or `none`, in `f64` and in natural order, and takes no wells.
///
/// ```no_run
/// # use std::{ffi::c_void, sync::Arc};
/// use ilufab::{BackendKind, BufferSolver, Options, matrix::Pattern};
///
/// # fn step(pattern: &Arc<Pattern>, [queue, values, b, x]: [*mut c_void; 4]) -> ilufab::Result<()> {
/// // SAFETY: `queue` is a live `cl_command_queue`, and each of the others a live `cl_mem`.
/// unsafe {
///     let mut solver = BufferSolver::new(queue, pattern, 3, &Options::new(BackendKind::Gpu))?;
///     solver.factorise(values)?;
///     assert!(solver.solve(b, x)?.converged);
/// }
/// # Ok(()) }
/// ```
pub struct BufferSolver {
    device: ForkGuard<Resident>,
    arrangement: Arrangement,
    options: Options,
    seconds: Seconds,
    is_factorised: bool,
}

impl BufferSolver {
    /// Analyses a pattern that stores its whole diagonal, for the device of `queue`, which must run
    /// its commands in order. The solver keeps a reference to the queue.
    ///
    /// # Safety
    /// `queue` is null or a valid `cl_command_queue`.
    pub unsafe fn new(
        queue: *mut c_void,
        pattern: &Arc<Pattern>,
        block_size: usize,
        options: &Options,
    ) -> Result<Self> {
        let start = Instant::now();
        let kind = supported(options)?;
        let arrangement = Arrangement::new(pattern, block_size, Ordering::Level)?;
        if let Some(row) = (0..pattern.rows()).find(|&row| pattern.find(row, row).is_none()) {
            return Err(Error::Unsupported(format!(
                "OpenCL buffers need every diagonal block stored, and block row {} has none",
                row + 1
            )));
        }
        // SAFETY: the caller's promise.
        let queue = unsafe { Queue::adopt(queue) }?;
        let device = Resident::new(queue, (pattern, block_size), kind, options)?;
        Ok(Self {
            device: ForkGuard::new(Box::new(device), options),
            arrangement,
            options: *options,
            seconds: Seconds {
                analyse: start.elapsed().as_secs_f64(),
                ..Seconds::default()
            },
            is_factorised: false,
        })
    }

    /// Copies the matrix's values within the device, and factorises them. It may follow a failure.
    ///
    /// # Safety
    /// `values` is null or a valid `cl_mem`.
    pub unsafe fn factorise(&mut self, values: *mut c_void) -> Result<()> {
        let (start, device) = (Instant::now(), self.device.get()?);
        let (pattern, size) = (self.arrangement.pattern(), self.arrangement.block_size());
        self.is_factorised = false;
        let count = pattern.blocks() * size * size;
        // SAFETY: the caller's promise.
        let values = unsafe { device.queue().share("the array of values", values, count) }?;
        let loaded = device.load(&values);
        if let Err(Error::Factor(_)) = loaded {
            check_values(pattern, size, &device.fetch_values()?)?;
        }
        loaded?;
        self.seconds.pack = start.elapsed().as_secs_f64();
        device.factorise()?;
        self.seconds.factor = start.elapsed().as_secs_f64() - self.seconds.pack;
        self.is_factorised = true;
        Ok(())
    }

    /// As [`Solver::solve`](crate::Solver::solve): from the `x` given, which stays finite.
    ///
    /// # Safety
    /// Each vector is null or a valid `cl_mem`.
    pub unsafe fn solve(&mut self, b: *mut c_void, x: *mut c_void) -> Result<Report> {
        // SAFETY: the caller's promise.
        unsafe { self.solve_with(b, x, |_| ControlFlow::Continue(())) }
    }

    /// As [`Solver::solve_with`](crate::Solver::solve_with).
    ///
    /// # Safety
    /// As for [`Self::solve`].
    pub unsafe fn solve_with(
        &mut self,
        b: *mut c_void,
        x: *mut c_void,
        mut progress: impl FnMut(Step) -> ControlFlow<()>,
    ) -> Result<Report> {
        let start = Instant::now();
        // SAFETY: the caller's promise.
        let (b, mut x) = unsafe { (self.vector(RIGHT_HAND_SIDE, b)?, self.vector(GUESS, x)?) };
        let device = self.device.get()?;
        device.import(&b, Slot::B)?;
        device.import(&x, Slot::X)?;
        let mut report = restart::solve(device, &self.options, &mut progress)?;
        device.export(Slot::X, &mut x)?;
        self.seconds.solve = start.elapsed().as_secs_f64();
        (report.seconds, report.device) = (self.seconds, device.describe());
        Ok(report)
    }

    /// As [`Solver::apply`](crate::Solver::apply). `z` may be `r`.
    ///
    /// # Safety
    /// Each vector is null or a valid `cl_mem`.
    pub unsafe fn apply(&mut self, r: *mut c_void, z: *mut c_void) -> Result<()> {
        let what = "the vector";
        // SAFETY: the caller's promise.
        let (r, mut z) = unsafe { (self.vector(what, r)?, self.vector("the result", z)?) };
        let device = self.device.get()?;
        device.import(&r, Slot::B)?;
        checked_norm(device, what, Slot::B)?;
        device.apply(self.options.relaxation)?;
        if !device.norm(Slot::X)?.is_finite()
            && let Some((at, _)) = first_not_finite(&device.fetch(Slot::X)?)
        {
            let row = at / self.arrangement.block_size();
            return Err(FactorError::Overflow { row }.into());
        }
        device.export(Slot::X, &mut z)
    }

    /// Changes the tolerance and the iteration limit of later solves. The factors stay.
    pub fn set_goal(&mut self, tol: f64, max_iter: usize) -> Result<()> {
        let options = Options {
            tol,
            max_iter,
            ..self.options
        };
        options.check().map(|()| self.options = options)
    }

    /// The options in force.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// A vector for the latest factors.
    ///
    /// # Safety
    /// The handle is null or a valid `cl_mem`.
    unsafe fn vector(&mut self, what: &'static str, handle: *mut c_void) -> Result<Buffer<f64>> {
        if !self.is_factorised {
            return Err(Error::Unsupported("no matrix has been factorised".into()));
        }
        let length = self.arrangement.scalar_rows();
        // SAFETY: the caller's promise.
        unsafe { self.device.get()?.queue().share(what, handle, length) }
    }
}

impl fmt::Debug for BufferSolver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BufferSolver")
            .field("options", &self.options)
            .field("factorised", &self.is_factorised)
            .finish_non_exhaustive()
    }
}

const RIGHT_HAND_SIDE: &str = "the right-hand side";
const GUESS: &str = "the initial guess";

/// The kind of factors, unless an option needs values or vectors on the host.
fn supported(options: &Options) -> Result<FactorKind> {
    options.check()?;
    let refusal = |need: &str| Error::Unsupported(format!("OpenCL buffers need {need}"));
    let needs = [
        (options.backend == BackendKind::Gpu, "the gpu back end"),
        (
            options.device.is_none(),
            "no device to be named, as their queue has one",
        ),
        (options.method == Method::Bicgstab, "the method bicgstab"),
        (options.ordering == Ordering::Level, "the ordering level"),
        (options.factors == Precision::F64, "f64 factors"),
    ];
    if let Some((_, need)) = needs.into_iter().find(|&(is_met, _)| !is_met) {
        return Err(refusal(need));
    }
    (options.precond.try_into()).map_err(|_| refusal("the preconditioner ilu0, dilu or none"))
}

/// Only a vector that is refused comes to the host, which names the place.
fn checked_norm(device: &mut Resident, what: &'static str, slot: Slot) -> Result<f64> {
    let norm = device.norm(slot)?;
    if !norm.is_finite() {
        let vector = device.fetch(slot)?;
        check_vector(what, vector.len(), &vector)?;
    }
    Ok(norm)
}

/// The candidate takes the correction's place.
impl Iterates for Resident {
    fn norms(&mut self) -> Result<[f64; 2]> {
        let b = checked_norm(self, RIGHT_HAND_SIDE, Slot::B)?;
        Ok([b, checked_norm(self, GUESS, Slot::X)?])
    }

    fn clear(&mut self) -> Result<()> {
        self.combine(Slot::X, 0.0, None)
    }

    fn measure(&mut self, of: Iterate, lift: f64, _goal: Option<f64>) -> Result<f64> {
        let x = match of {
            Iterate::Current => Slot::X,
            Iterate::Candidate => Slot::Correction,
        };
        self.residual(x, lift)?;
        self.norm(Slot::Residual)
    }

    fn run(&mut self, from_b: bool, unit: f64, stop: Stop, progress: &mut Progress) -> Result<Run> {
        // The reciprocal of a subnormal number can overflow, so it takes two factors.
        let normal = unit.max(f64::MIN_POSITIVE);
        match from_b {
            true => self.combine(Slot::Residual, 0.0, Some((normal.recip(), Slot::B))),
            false => self.combine(Slot::Residual, normal.recip(), None),
        }?;
        self.combine(Slot::Residual, normal / unit, None)?;
        Resident::run(self, stop, progress)
    }

    fn advance(&mut self, unit: f64, lift: f64) -> Result<Sum> {
        self.combine(Slot::Correction, unit, None)?;
        self.combine(Slot::Correction, lift.recip(), Some((1.0, Slot::X)))?;
        Ok(match self.norm(Slot::Correction)?.is_finite() {
            true => Sum::Finite,
            false => Sum::NotFinite,
        })
    }

    fn accept(&mut self) -> Result<()> {
        self.combine(Slot::X, 0.0, Some((1.0, Slot::Correction)))
    }
}
