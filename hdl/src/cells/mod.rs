//! General cells. [`Dff`] and [`Ram`] are the design's only leaves: all state is in them, and they
//! alone have their Verilog written apart from their Rust.

mod delay;
mod dff;
mod fifo;
mod gauge;
mod ram;

pub use delay::Delay;
pub use dff::Dff;
pub use fifo::Fifo;
pub(crate) use gauge::Gauge;
pub(crate) use ram::is_ultra_ram;
pub use ram::{Ram, is_block_ram};
