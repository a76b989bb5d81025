//! The kernel's buses, and the sharing of one AXI master among streams.

mod channel;
mod clients;
mod read_arbiter;
mod signals;
#[cfg(test)]
mod tests;
mod turn;
mod write_arbiter;

pub use channel::Channel;
pub use clients::{ReadClient, ReadServer, WriteClient, WriteServer};
use read_arbiter::ReadArbiter;
pub use signals::{AxiLite, AxiMaster};
use turn::Turn;
use write_arbiter::WriteArbiter;
