//! A caller's values in memory that the bus reads directly.

use std::fmt;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

use opencl3::memory::{Buffer, CL_MEM_READ_ONLY, CL_MEM_USE_HOST_PTR};

use super::devices::{choose, devices};
use super::failure::{check_process, failed};
use super::queue::Queue;
use crate::error::{Error, MatrixError, Result};
use crate::options::Options;

/// A matrix's values, which the `gpu` back end sends from where they lie: the host makes no pass
/// over them.
///
/// Pinning takes as long as many uploads, so pin once and refill the values for each Newton step.
///
/// ```no_run
/// use ilufab::{Analysis, BackendKind, Options, generate, opencl::PinnedValues};
///
/// let (a, options) = (generate::laplacian(&[30, 30])?, Options::new(BackendKind::Gpu));
/// let mut analysis = Analysis::new(a.pattern(), 1, &options)?;
/// let mut values = PinnedValues::new(a.values().to_vec(), &options)?;
/// for _ in 0..3 {
///     values[0] += 1.0;
///     let report = analysis.factorise(&values)?.solve(&[1.0; 900], &mut [0.0; 900])?;
///     assert!(report.converged);
/// }
/// # Ok::<(), ilufab::Error>(())
/// ```
pub struct PinnedValues {
    /// Dropped before the values.
    _pin: Pin,
    values: Vec<f64>,
}

impl PinnedValues {
    /// Pins `values` for the device that `options` names.
    pub fn new(values: Vec<f64>, options: &Options) -> Result<Self> {
        // SAFETY: the values stay where they are, and outlive the pin.
        let _pin = unsafe { Pin::new(&values, options) }?;
        Ok(Self { _pin, values })
    }
}

impl Deref for PinnedValues {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.values
    }
}

impl DerefMut for PinnedValues {
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }
}

impl fmt::Debug for PinnedValues {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("PinnedValues").field("len", &self.len())).finish_non_exhaustive()
    }
}

/// Keeps someone else's array pinned.
///
/// It is a buffer on that array, which no command ever uses. NVIDIA's driver locks the pages of
/// such a buffer; with one that does not, an upload is as right and takes longer.
#[doc(hidden)]
pub struct Pin {
    held: ManuallyDrop<(Buffer<f64>, Queue)>,
    start: usize,
}

impl Pin {
    /// For the device that `options` names.
    ///
    /// # Safety
    /// The array is not freed before the result is dropped.
    pub unsafe fn new(values: &[f64], options: &Options) -> Result<Self> {
        if values.is_empty() {
            return Err(MatrixError::Empty.into());
        }
        let queue = Queue::new(choose(&devices()?, options.device)?)?;
        let (range, flags) = (
            values.as_ptr_range(),
            CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR,
        );
        let (start, mut pinned) = (range.start.addr(), queue.pinned());
        if (pinned.range(..range.end.addr()).next_back()).is_some_and(|(_, &end)| end > start) {
            return Err(Error::Unsupported("these values are pinned already".into()));
        }
        // SAFETY: the array has that length and outlives the buffer, and no command writes it.
        let buffer = unsafe {
            Buffer::create(
                queue.context(),
                flags,
                values.len(),
                range.start.cast_mut().cast(),
            )
        }
        .map_err(failed("pinning host memory"))?;
        pinned.insert(start, range.end.addr());
        drop(pinned);
        let held = ManuallyDrop::new((buffer, queue));
        Ok(Self { held, start })
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        // The child of a `fork` would wait for its parent's driver.
        if check_process().is_ok() {
            self.held.1.pinned().remove(&self.start);
            // SAFETY: nothing uses it afterwards.
            unsafe { ManuallyDrop::drop(&mut self.held) };
        }
    }
}
