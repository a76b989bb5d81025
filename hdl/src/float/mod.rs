//! IEEE 754 double arithmetic: round to nearest even, with subnormals, infinities, signed zeros
//! and NaN. The depths of the units are in [`ilufab_rdf::latency`].
//!
//! Inside a unit a number is two words: its significand, and a *header* that packs the rest. A
//! register's name ends in the number of its stage.

mod adder;
mod divider;
mod header;
mod leading_zeros;
mod multiplier;
mod normaliser;
mod product;
mod reciprocal;
mod rounder;
mod scaler;
mod sticky_shift;
#[cfg(test)]
mod tests;
mod unpack;
mod widener;

pub use adder::Adder;
pub use divider::Divider;
pub use multiplier::Multiplier;
pub use reciprocal::Reciprocal;
pub use widener::Widener;
