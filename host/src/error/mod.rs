//! The one error type, and those that it wraps.

mod factor;
mod format;
mod handle;
mod matrix;
mod opm;
mod parse;
mod pressure;
mod wells;

use std::path::PathBuf;

pub use factor::FactorError;
pub use format::FormatError;
pub use handle::HandleError;
pub use matrix::MatrixError;
pub use opm::OpmError;
pub use parse::ParseError;
pub use pressure::PressureError;
pub use wells::WellError;

/// Why the caller's term failed. It comes back inside [`Error::Term`].
pub type TermError = Box<dyn std::error::Error + Send + Sync>;

/// The result of any fallible call of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Fields count rows from 0, and messages from 1.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A matrix or a vector is malformed.
    #[error(transparent)]
    Matrix(#[from] MatrixError),
    /// The wells are malformed.
    #[error(transparent)]
    Wells(#[from] WellError),
    /// The callback of [`Solver::with_term`](crate::Solver::with_term) failed.
    #[error("the operator's callback failed: {0}")]
    Term(#[source] TermError),
    /// The matrix has no usable factors.
    #[error(transparent)]
    Factor(#[from] FactorError),
    /// A MatrixMarket file is malformed.
    #[error(transparent)]
    Parse(#[from] ParseError),
    /// The matrix does not suit a storage format, or an `.npz` file is malformed.
    #[error(transparent)]
    Format(#[from] FormatError),
    /// The matrix does not fit OPM's layout.
    #[error(transparent)]
    Opm(#[from] OpmError),
    /// A schedule does not fit the hardware.
    #[error(transparent)]
    Schedule(#[from] ilufab_rdf::native::ScheduleError),
    /// An RDF file cannot be used.
    #[error("{}: {source}", path.display())]
    Rdf {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        source: ilufab_rdf::file::Error,
    },
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// An option is out of range, or the back end does not take this input.
    #[error("{0}")]
    Unsupported(String),
    /// The device is missing or has failed.
    #[error("{0}")]
    Device(String),
    /// A call failed on one of several MPI ranks, and so on all.
    #[error("rank {rank}: {message}")]
    Rank {
        /// The first rank on which it failed.
        rank: usize,
        /// Whose fault it was.
        kind: ErrorKind,
        /// What that rank's error said.
        message: String,
    },
    /// CPR or multigrid has no usable pressure system.
    #[error(transparent)]
    Pressure(#[from] PressureError),
    /// The caller's OpenCL queue or buffer cannot be used.
    #[error(transparent)]
    Handle(#[from] HandleError),
}

/// Whose fault an [`Error`] is. The discriminant is the command's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input is well formed, but the arithmetic fails on it.
    Numerical = 1,
    /// Bad input or usage.
    Input = 2,
    /// The device is missing or has failed.
    Device = 3,
}

impl Error {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Pressure(PressureError::Unclear { .. }) => ErrorKind::Input,
            Self::Factor(_) | Self::Pressure(_) => ErrorKind::Numerical,
            Self::Matrix(MatrixError::OutOfMemory { .. }) => ErrorKind::Device,
            Self::Wells(_) | Self::Term(_) => ErrorKind::Input,
            Self::Matrix(_) | Self::Parse(_) => ErrorKind::Input,
            Self::Schedule(_) | Self::Io { .. } => ErrorKind::Input,
            Self::Format(_) | Self::Opm(_) | Self::Rdf { .. } => ErrorKind::Input,
            Self::Unsupported(_) | Self::Handle(_) => ErrorKind::Input,
            Self::Device(_) => ErrorKind::Device,
            Self::Rank { kind, .. } => *kind,
        }
    }

    /// For `map_err`: names the file that an I/O error is about.
    pub fn io(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        |source| Self::Io {
            path: path.into(),
            source,
        }
    }
}

/// An error's message for one who knows the block size, as the error itself does not.
pub fn worded_for(block_size: usize, message: &str) -> String {
    match block_size {
        1 => (message.replace("block row", "row")).replace(
            "the diagonal block is singular",
            "elimination leaves zero on the diagonal",
        ),
        _ => message.into(),
    }
}

impl From<ilufab_rdf::opm::Error> for Error {
    fn from(error: ilufab_rdf::opm::Error) -> Self {
        OpmError::from(error).into()
    }
}
