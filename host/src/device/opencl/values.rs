//! A caller's values in memory that the bus reads directly.

use std::fmt;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

use opencl3::memory::{Buffer, CL_MEM_READ_ONLY, CL_MEM_USE_HOST_PTR};

use super::devices::{choose, devices};
use super::failure::{check_process, failed};
use super::queue::Queue;
use crate::error::{MatrixError, Result};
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
    /// A buffer on the values, which no command ever uses. NVIDIA's driver locks the pages of such
    /// a buffer; with one that does not, an upload is as right and takes longer.
    pin: ManuallyDrop<(Buffer<f64>, Queue)>,
    values: Vec<f64>,
}

impl PinnedValues {
    /// Pins `values` for the device that `options` names.
    pub fn new(mut values: Vec<f64>, options: &Options) -> Result<Self> {
        if values.is_empty() {
            return Err(MatrixError::Empty.into());
        }
        let queue = Queue::new(choose(&devices()?, options.device)?)?;
        let (range, flags) = (
            values.as_mut_ptr_range(),
            CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR,
        );
        // SAFETY: the values have that length, stay where they are, and outlive the buffer.
        let buffer =
            unsafe { Buffer::create(queue.context(), flags, values.len(), range.start.cast()) }
                .map_err(failed("pinning host memory"))?;
        queue.pinned().insert(range.start.addr(), range.end.addr());
        let pin = ManuallyDrop::new((buffer, queue));
        Ok(Self { pin, values })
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

impl Drop for PinnedValues {
    fn drop(&mut self) {
        // The child of a `fork` would wait for its parent's driver.
        if check_process().is_ok() {
            self.pin.1.pinned().remove(&self.as_ptr().addr());
            // SAFETY: nothing uses it afterwards.
            unsafe { ManuallyDrop::drop(&mut self.pin) };
        }
    }
}
