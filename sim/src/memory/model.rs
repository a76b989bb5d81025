//! The memory's parameters and counters.

/// What the memory can do. The default is a U280's HBM as a kernel at 300 MHz sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MemoryModel {
    /// How many memory ports a design may have.
    pub channels: usize,
    /// The capacity of a channel. Channel `c` starts at `c` times this.
    pub channel_bytes: u64,
    /// What a channel moves, reads and writes together.
    pub bytes_per_cycle: u64,
    /// Cycles from a read request to its first data.
    pub read_latency: u64,
    /// Cycles from a write's last beat to its response, with which it becomes visible.
    pub write_latency: u64,
    /// A shorter burst takes as long as one of this many bytes.
    pub least_burst_bytes: u64,
    /// How many reads, and how many writes, a channel holds at once.
    pub outstanding: usize,
    /// What a new buffer's words hold.
    pub fill: u64,
    /// Random stalls and delays, on top of the above.
    pub jitter: Option<Jitter>,
}

impl Default for MemoryModel {
    fn default() -> Self {
        Self {
            channels: 28,
            channel_bytes: 256 << 20,
            bytes_per_cycle: 44,
            read_latency: 100,
            write_latency: 100,
            least_burst_bytes: 128,
            outstanding: ilufab_rdf::memory::OUTSTANDING_BURSTS,
            fill: 0,
            jitter: None,
        }
    }
}

impl MemoryModel {
    /// The default memory, with stalls on a fifth of the cycles and delays of up to 200.
    pub fn jittery(seed: u64) -> Self {
        let jitter = Jitter {
            seed,
            stall: 0.2,
            delay: 200,
        };
        Self {
            jitter: Some(jitter),
            ..Self::default()
        }
    }
}

/// Seeded disturbances, under which a right design gives the same results.
///
/// Without them a read takes its data when it is requested. With them it does so either then or
/// when it delivers them, so that a race with a write shows from both sides.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Jitter {
    /// The same seed gives the same run.
    pub seed: u64,
    /// The chance that an AXI channel stalls in a cycle, the control port's included.
    pub stall: f64,
    /// The most cycles by which a burst's data or response is late.
    pub delay: u64,
}

/// A failure of one memory channel. Counts start when it is injected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// The read burst with this many before it is answered with SLVERR and zeros.
    ReadError(u64),
    /// The write burst with this many before it is answered with SLVERR and dropped.
    WriteError(u64),
    /// The channel accepts nothing and starts no answer.
    Silence {
        /// Cycles until it begins.
        after: u64,
        /// How long it lasts; `None` is for good.
        cycles: Option<u64>,
    },
}

/// What a channel has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// Read requests accepted.
    pub read_bursts: u64,
    /// Bytes sent to the design.
    pub read_bytes: u64,
    /// Write requests accepted.
    pub write_bursts: u64,
    /// Bytes taken from the design.
    pub write_bytes: u64,
    /// Bytes of bandwidth used, with short bursts rounded up.
    pub charged_bytes: u64,
}
