//! Constrained pressure residual (Wallis, 1983): multigrid on the pressure, then ILU0 or DILU.
//!
//! With `W` the weights and `E` the injection of a pressure into its place in the block:
//!
//! ```text
//! x1 = E cycle(W r)      on the pressure matrix W A E
//! x  = x1 + ILU(r - A x1)
//! ```
//!
//! Multigrid alone is the first line, for blocks of one.

mod device;
mod host;
mod index;
mod stages;
mod weights;
mod wells;

pub use device::{CprDevice, Weighing};
pub use host::HostStage;
pub use index::shows_a_pressure;
pub use stages::Cpr;
pub use weights::{Cells, Weighted, dot};
pub use wells::WellTerms;
