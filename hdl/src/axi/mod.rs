//! The kernel's buses, and the sharing of one AXI master among streams.

mod bridge;
mod channel;
mod clients;
mod junction;
mod read_arbiter;
mod signals;
mod slave;
#[cfg(test)]
mod tests;
mod turn;
mod write_arbiter;

pub(crate) use bridge::Bridge;
pub use channel::Channel;
pub use clients::{ReadClient, ReadServer, WriteClient, WriteServer};
pub(crate) use junction::Junction;
use read_arbiter::ReadArbiter;
pub use signals::{AxiLite, AxiMaster};
pub(crate) use slave::AxiSlave;
pub(crate) use turn::Turn;
use write_arbiter::WriteArbiter;
