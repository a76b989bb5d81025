//! What to solve with, and how far.

use std::fmt;
use std::str::FromStr;

use ilufab_rdf::Config;

use crate::error::{Error, Result};

/// An enum whose variants have the names that the command line and JSON use.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $text)] $variant,)+
        }

        impl $name {
            /// The names that [`FromStr`] takes.
            pub const NAMES: &[&str] = &[$($text),+];
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(Self::NAMES[*self as usize])
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                match text {
                    $($text => Ok(Self::$variant),)+
                    _ => Err(Error::Unsupported(format!(
                        "`{text}` is not one of {}",
                        Self::NAMES.join(", ")
                    ))),
                }
            }
        }
    };
}

choice! {
    /// Where the arithmetic runs.
    BackendKind {
        /// The hardware, simulated cycle by cycle.
        Sim = "sim",
        /// The hardware, on a board.
        Fpga = "fpga",
        /// An OpenCL GPU.
        Gpu = "gpu",
        /// The host's cores, tuned.
        Cpu = "cpu",
        /// Plain sequential code, which defines what is right.
        Reference = "reference",
    }
}

choice! {
    /// How a caller numbers the unknowns of the cells.
    Unknowns {
        /// Those of a cell follow each other.
        ByCell = "by-cell",
        /// Unknown `e` of cell `c` is at `e * cells + c`.
        ByEquation = "by-equation",
    }
}

choice! {
    /// The Krylov method. Both are preconditioned from the right.
    Method {
        /// BiCGStab, whose iterations are counted in halves.
        Bicgstab = "bicgstab",
        /// GMRES, restarted after [`Options::restart`] iterations.
        Gmres = "gmres",
    }
}

impl Method {
    /// How often an iteration applies the preconditioner and the operator. A report's history has
    /// an entry for each time.
    pub fn steps_per_iteration(self) -> usize {
        match self {
            Self::Bicgstab => 2,
            Self::Gmres => 1,
        }
    }
}

choice! {
    /// The preconditioner.
    Precond {
        /// Block incomplete LU on the matrix's own pattern.
        Ilu0 = "ilu0",
        /// Like ILU0, but elimination changes only the diagonal blocks.
        Dilu = "dilu",
        /// The identity.
        None = "none",
        /// The inverse of each diagonal block.
        Jacobi = "jacobi",
        /// One multigrid cycle on the pressure, and then ILU0.
        Cpr = "cpr",
        /// The same with DILU.
        CprDilu = "cpr-dilu",
        /// One multigrid cycle, for blocks of 1.
        Amg = "amg",
    }
}

choice! {
    /// How rows are grouped into independent sets.
    Ordering {
        /// Level scheduling, which keeps the factors of the natural order.
        Level = "level",
        /// Graph colouring: fewer sets, and a weaker preconditioner.
        Color = "color",
    }
}

choice! {
    /// How the factors are stored. They are always computed in `f64`.
    Precision {
        /// Double precision.
        F64 = "f64",
        /// Single precision.
        F32 = "f32",
    }
}

choice! {
    /// How the `gpu` back end orders rows that depend on each other. Both ways give the same bits.
    Sweeps {
        /// Sync-free on NVIDIA GPUs from Volta on, and a launch per level elsewhere.
        Auto = "auto",
        /// One launch, in which rows wait for each other. After a time-out, a launch per level.
        SyncFree = "sync-free",
        /// A launch per level, which is slower and needs nothing beyond OpenCL's guarantees.
        Levels = "levels",
    }
}

choice! {
    /// Where `sim` and `fpga` compute the factors.
    Factorise {
        /// On the host, which then sends every sweep's blocks.
        Host = "host",
        /// On chip, from the matrix as it was sent.
        Device = "device",
    }
}

/// The settings of a solver.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Where the arithmetic runs.
    pub backend: BackendKind,
    /// The hardware, for `sim` and `fpga`.
    pub config: Config,
    /// The preconditioner.
    pub precond: Precond,
    /// How rows are grouped into independent sets.
    pub ordering: Ordering,
    /// How the factors are stored.
    pub factors: Precision,
    /// Where `sim` and `fpga` factorise. `None` is on chip, unless the factors are `f32` or the board
    /// has room only for the host's.
    pub factorise: Option<Factorise>,
    /// The factor by which the preconditioner's result is multiplied.
    pub relaxation: f64,
    /// The goal for `|b - A x| / |b - A x0|`.
    pub tol: f64,
    /// The most iterations to spend, restarts included.
    pub max_iter: usize,
    /// How many host threads to use; 0 for one on each core.
    pub threads: usize,
    /// The OpenCL device, by its place in [the list](crate::opencl::devices); `None` for the best.
    pub device: Option<usize>,
    /// How the `gpu` back end runs its sweeps.
    pub sweeps: Sweeps,
    /// The Krylov method.
    pub method: Method,
    /// The iterations after which GMRES begins again. It keeps a vector for each.
    pub restart: usize,
    /// Which unknown of a block CPR takes as the pressure, from 0; `None` to find it from the matrix.
    pub pressure_index: Option<usize>,
}

impl Options {
    /// The most threads that may be asked for.
    pub const MAX_THREADS: usize = 1024;

    /// The defaults, on that back end.
    pub fn new(backend: BackendKind) -> Self {
        Self {
            backend,
            config: Config::U280,
            precond: Precond::Ilu0,
            ordering: Ordering::Level,
            factors: Precision::F64,
            factorise: None,
            relaxation: 1.0,
            tol: 1e-6,
            max_iter: 1000,
            threads: 0,
            device: None,
            sweeps: Sweeps::Auto,
            method: Method::Bicgstab,
            restart: 30,
            pressure_index: None,
        }
    }

    /// [`Self::threads`], with 0 resolved to the number of cores.
    pub fn thread_count(&self) -> usize {
        match self.threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            threads => threads,
        }
    }

    /// Refuses values that are out of range.
    pub fn check(&self) -> Result<()> {
        let refuse = |message| Err(Error::Unsupported(message));
        let Self {
            tol,
            relaxation,
            threads,
            ..
        } = *self;
        if !(tol.is_finite() && tol >= 0.0) {
            return refuse(format!(
                "the tolerance must be finite and 0 or more, not {tol}"
            ));
        }
        if !(relaxation.is_finite() && relaxation > 0.0) {
            return refuse(format!(
                "the relaxation must be finite and above 0, not {relaxation}"
            ));
        }
        if self.restart == 0 {
            return refuse("the restart length must be 1 or more".into());
        }
        if threads > Self::MAX_THREADS {
            return refuse(format!(
                "{threads} threads are more than the limit of {}",
                Self::MAX_THREADS
            ));
        }
        Ok(())
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new(BackendKind::Sim)
    }
}
