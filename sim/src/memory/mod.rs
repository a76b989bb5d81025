//! The board's memory: one AXI4 slave for each channel.

mod channel;
mod check;
mod model;
mod reads;
mod storage;
#[cfg(test)]
mod tests;
mod writes;

pub(crate) use channel::Channel;
pub(crate) use check::Offer;
pub use model::{Fault, Jitter, MemoryModel, Traffic};

crate::device::bus_pins!(Bus:
    arvalid arready araddr arlen rvalid rready rdata rresp rlast
    awvalid awready awaddr awlen wvalid wready wdata wlast bvalid bready bresp
);

const BEAT_WORDS: usize = 8;
const BEAT_BYTES: u64 = 64;
/// No burst crosses a multiple of this, and every buffer starts at one.
const PAGE_BYTES: u64 = 4096;

type Beat = [u64; BEAT_WORDS];

/// The values of RRESP and BRESP.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Response {
    Okay = 0,
    SlaveError = 2,
    DecodeError = 3,
}

/// A request that has been accepted.
#[derive(Clone, Copy)]
struct Burst {
    address: u64,
    beats: usize,
    response: Response,
    /// The cycle from which its first data, or its write response, may come.
    due: u64,
}

impl Burst {
    fn words(&self) -> usize {
        self.beats * BEAT_WORDS
    }
}
