//! Passes whose operands and results are whole blocks, which is how the lanes factorise.
//!
//! A block is as many rows as it has columns, one after another: in memory, in the rings and among
//! the accumulators. A *step* is that many slots, which one word stands for. A block product takes a
//! step, in which the lane's *held* block multiplies each column of a block of the window.

mod invert;
mod step;
mod validate;

pub use invert::{LOG, NOISE_GAP, invert};
pub use step::{Action, BlockLane, BlockPass, Destination, Step};
pub use validate::{Name, Product, Sum};

use crate::field::Field;
use crate::slot::ACCUMULATORS;
use crate::{Config, fused, latency, program};

/// In a `Run`: the pass is over blocks.
pub const BLOCKS: Field = Field::at(program::TARGET.offset, 1);
/// In a `Run`: the ports take the results in turn, so that blocks leave as a sweep reads them.
pub const SPREADS: Field = BLOCKS.then(1);
/// In a `Run`: a sweep multiplies by the transposes of its blocks.
pub const TRANSPOSES: Field = SPREADS.then(1);

/// The kind of a slot whose operand is the next held block.
pub const HOLD_KIND: usize = 5;
/// The side of a load that is the next held block.
pub const HELD_SIDE: usize = 3;
/// Whether the operand changes its sign.
pub const NEGATES: Field = fused::MEASURE.then(1);
/// Whether the result also goes to the inverter. In other passes the bit keeps an operand.
pub const INVERTS: Field = fused::KEEPS;
/// The bits of the accumulator that say which column of its block a slot works on.
pub const COLUMN: Field = Field::at(crate::slot::ACCUMULATOR.offset, 2);

/// The rows that a block takes among the accumulators and the inverses, whatever its size.
pub const STRIDE: usize = COLUMN.max() + 1;
/// Sums of blocks that a lane can have open. A step without one writes to sum 0.
pub const SUMS: usize = ACCUMULATORS / STRIDE;
/// The latest inverses that the inverter keeps. They are the bank after the lanes' own.
pub const INVERSES: usize = 256;

/// The capacities and latencies of a configuration, in blocks and steps.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The rings of results and of gathered blocks.
    pub rings: [usize; 2],
    /// As [`latency::ACCUMULATE`].
    pub accumulate: usize,
    /// As [`latency::RESULT`].
    pub result: usize,
    /// From a sum's last step to a step that reads its inverse.
    pub inverse: usize,
}

impl Limits {
    /// Those of `config`.
    pub fn of(config: &Config) -> Self {
        let steps = |slots: usize| slots.div_ceil(config.block);
        Self {
            rings: [config.result_rows, config.gathered_rows].map(|rows| rows / config.block),
            accumulate: steps(latency::ACCUMULATE),
            result: steps(latency::RESULT),
            inverse: steps(latency::RESULT + latency::invert(config.block)),
        }
    }
}
