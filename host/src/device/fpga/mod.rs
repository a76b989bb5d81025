//! The host's side of the hardware, for the `sim` and `fpga` back ends alike.
//!
//! A pattern is [scheduled](schedule) once. The schedule stays on the board, and the blocks are
//! rewritten for each set of values. Only the [`Transport`] knows whether the board is real.

mod cpr;
mod device;
mod driver;
mod factor;
mod host_factors;
mod launches;
mod packing;
mod planner;
mod probe;
mod program;
mod resident;
pub mod schedule;
mod space;
mod split;
mod stored;
mod substitution;
mod tally;
mod transport;
mod wells;

pub use device::Hardware;
pub use driver::check_block_fits;
pub use planner::{HardwarePlanner, StoredPlan};
pub use probe::{Probe, Speed};
pub use stored::{apply_stored, encode};
pub use substitution::Substitution;
#[cfg(feature = "sim")]
pub use transport::Simulated;
pub use transport::{Bitstream, Fpga, Interpreted, Transport, Watch};
