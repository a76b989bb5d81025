//! What a solve takes beside its vectors: wells and callbacks.

use std::ffi::{c_int, c_void};
use std::ops::ControlFlow;

use ilufab::{Solver, Step, Well, Wells};

use crate::boundary::{Result, array, indices, unsigned};

/// Standard wells, which make the operator A - C^T D^-1 B. All blocks are stored by rows.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct IlufabWells {
    /// The number of wells. If it is 0, the other fields are not read.
    pub count: i32,
    /// The equations of a well: 4 in a black-oil model.
    pub equations: i32,
    /// Where each well begins among the perforations, and then where the last one ends.
    pub starts: *const i32,
    /// The block row of each perforation.
    pub cells: *const i32,
    /// For each perforation a block of `equations` rows and `block_size` columns.
    pub b: *const f64,
    /// For each perforation a block of that same shape.
    pub c: *const f64,
    /// For each well the inverse of D, of `equations` rows and columns.
    pub d_inverse: *const f64,
}

/// Wells and callbacks for one call. All zeros means none.
///
/// A callback runs on the calling thread, and must return: no exception and no `longjmp`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct IlufabExtras {
    /// The back end applies them itself.
    pub wells: IlufabWells,
    /// A linear term T of the operator: adds T x to y, which is zero on entry, and returns 0.
    /// Any other value fails the call. Except on "cpu" the host then drives the loop, which costs
    /// transfers. See also `ilufab_set_term_cells`.
    pub term:
        Option<unsafe extern "C" fn(context: *mut c_void, x: *const f64, y: *mut f64) -> c_int>,
    /// Sees a solve's progress, and returns 0 to go on. Any other value cancels the solve.
    pub progress: Option<
        unsafe extern "C" fn(context: *mut c_void, iterations: f64, reduction: f64) -> c_int,
    >,
    /// Is handed to both callbacks.
    pub context: *mut c_void,
}

impl IlufabWells {
    /// # Safety
    /// The arrays are as the fields describe them.
    pub(crate) unsafe fn read(&self, block_size: usize) -> Result<Wells> {
        let count = unsigned("wells.count", self.count)?;
        if count == 0 {
            return Ok(Wells::default());
        }
        let equations = unsigned("wells.equations", self.equations)?;
        let mut wells = Wells::new(block_size, equations)?;
        // SAFETY: the caller's promise.
        let starts = unsafe { indices("wells.starts", self.starts, count + 1) }?;
        if starts[0] != 0 || !starts.is_sorted() {
            return Err("wells.starts must begin at 0, and never fall".into());
        }
        let (perforations, area) = (starts[count] as usize, equations * block_size);
        // SAFETY: the caller's promise.
        let (cells, b, c, inverses) = unsafe {
            (
                indices("wells.cells", self.cells, perforations)?,
                array("wells.b", self.b, perforations * area)?,
                array("wells.c", self.c, perforations * area)?,
                array("wells.d_inverse", self.d_inverse, count * equations.pow(2))?,
            )
        };
        for (ends, d_inverse) in starts.windows(2).zip(inverses.chunks(equations.pow(2))) {
            let (start, end) = (ends[0] as usize, ends[1] as usize);
            wells.push(Well {
                cells: &cells[start..end],
                b: &b[start * area..end * area],
                c: &c[start * area..end * area],
                d_inverse,
            })?;
        }
        Ok(wells)
    }
}

impl IlufabExtras {
    /// The term, if there is one.
    ///
    /// # Safety
    /// As for [`Self::around`].
    pub(crate) unsafe fn term(&self) -> Option<impl FnMut(&[f64], &mut [f64]) -> Result<()>> {
        let (term, context) = (self.term?, self.context);
        Some(move |x: &[f64], y: &mut [f64]| {
            // SAFETY: the caller's promise, and both vectors have the term's length.
            match unsafe { term(context, x.as_ptr(), y.as_mut_ptr()) } {
                0 => Ok(()),
                code => Err(format!("it returned {code}").into()),
            }
        })
    }

    /// Runs `work` with these wells and this term in the solver's operator.
    ///
    /// # Safety
    /// The fields are as they are described.
    pub(crate) unsafe fn around<T>(
        &self,
        solver: &mut Solver,
        block_size: usize,
        term_cells: Option<&[u32]>,
        work: impl FnOnce(&mut Solver) -> ilufab::Result<T>,
    ) -> Result<T> {
        // SAFETY: the caller's promise.
        let wells = unsafe { self.wells.read(block_size) }?;
        let mut solver = solver.with_wells(&wells);
        // SAFETY: the caller's promise.
        let Some(mut term) = (unsafe { self.term() }) else {
            return Ok(work(&mut solver)?);
        };
        Ok(work(&mut match term_cells {
            Some(cells) => solver.with_term_on(cells, &mut term),
            None => solver.with_term(&mut term),
        })?)
    }

    /// # Safety
    /// As for [`Self::around`].
    pub(crate) unsafe fn report(&self, step: Step) -> ControlFlow<()> {
        // SAFETY: the caller's promise.
        let answer = (self.progress)
            .map(|tell| unsafe { tell(self.context, step.iterations, step.reduction) });
        match answer {
            None | Some(0) => ControlFlow::Continue(()),
            Some(_) => ControlFlow::Break(()),
        }
    }
}
