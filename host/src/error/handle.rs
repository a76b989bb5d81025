//! A caller's OpenCL queue or buffer that cannot be used.

/// Why a [`BufferSolver`](crate::BufferSolver) refuses an OpenCL handle. `what` names its role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HandleError {
    /// There is none.
    #[error("{what} is a null handle")]
    Null {
        /// Its role.
        what: &'static str,
    },
    /// The solver's kernels rely on running one after the other.
    #[error("the OpenCL queue runs commands out of order; pass one that keeps their order")]
    OutOfOrder,
    /// It is an image or a pipe.
    #[error("{what} is an OpenCL memory object, but no buffer")]
    NotBuffer {
        /// Its role.
        what: &'static str,
    },
    /// The buffer was not made in the queue's context.
    #[error("{what} belongs to another OpenCL context than the solver's queue")]
    Foreign {
        /// Its role.
        what: &'static str,
    },
    /// The buffer is too large or too small.
    #[error("{what} is a buffer of {found} bytes where {expected} are needed")]
    Size {
        /// Its role.
        what: &'static str,
        /// The bytes that the pattern calls for.
        expected: usize,
        /// The bytes that it has.
        found: usize,
    },
}
