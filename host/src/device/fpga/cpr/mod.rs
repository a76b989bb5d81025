//! CPR's first stage on the hardware. The host computes the hierarchy's values, and each of the
//! cycle's products is one more sweep of the same engine.
//!
//! A lane multiplies blocks, so neighbouring rows of a scalar matrix share a block row.

mod blocked;
mod device;
mod plan;
mod work;
