//! The host's side of the hardware, for the `sim` and `fpga` back ends alike.
//!
//! A pattern is [scheduled](schedule) once. An [`Accelerator`] keeps the schedule on the board,
//! rewrites the blocks for each set of values, and runs each apply, product or whole BiCGStab solve
//! as one launch. Only the [`Transport`] knows whether the board is real.

mod accelerator;
mod blocks;
mod kernel;
mod program;
mod resident;
pub mod schedule;
mod space;
mod stored;
mod substitution;
mod tally;
mod transport;
mod wells;

pub use accelerator::Accelerator;
pub use stored::{apply_stored, encode};
pub use substitution::Substitution;
#[cfg(feature = "sim")]
pub use transport::Simulated;
pub use transport::{Bitstream, Fpga, Interpreted, Transport, Watch, connect};

use ilufab_rdf::Config;

use crate::error::{Error, Result};

/// Refuses blocks that are larger than the lanes.
pub(crate) fn check_block_fits(config: &Config, block_size: usize) -> Result<()> {
    if block_size <= config.block {
        return Ok(());
    }
    let remedy = match Config::ALL.iter().find(|other| other.block >= block_size) {
        Some(other) => format!("use the configuration {}", other.name),
        None => "use the cpu or gpu back end".into(),
    };
    Err(Error::Unsupported(format!(
        "the configuration {} takes a block size of at most {}, and the matrix needs \
         {block_size}; {remedy}",
        config.name, config.block
    )))
}
