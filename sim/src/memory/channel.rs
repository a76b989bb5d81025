//! One memory channel: what its reads and writes share.

use std::ops::Range;

use rand::{Rng, RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::reads::Reads;
use super::storage::Storage;
use super::writes::Writes;
use super::{BEAT_BYTES, Burst, Bus, Fault, MemoryModel, Response, Traffic, check};
use crate::{Device, Error, Violation};

pub(crate) struct Channel {
    pub shared: Shared,
    reads: Reads,
    writes: Writes,
    silences: Vec<Range<u64>>,
}

/// Which AXI channels of one direction may act in a cycle.
#[derive(Clone, Copy)]
pub(super) struct Open {
    pub request: bool,
    pub data: bool,
    pub response: bool,
}

pub(crate) struct Shared {
    pub storage: Storage,
    pub traffic: Traffic,
    pub(super) model: MemoryModel,
    pub(super) bus: Bus,
    pub(super) now: u64,
    /// Bytes that were charged and have not yet had their time.
    backlog: u64,
    /// Whether a write beat goes first, should a read beat be waiting too.
    writes_first: bool,
    random: ChaCha8Rng,
    /// The numbers of the read and the write bursts that are to fail.
    failing: [Vec<u64>; 2],
}

impl Channel {
    pub fn new(device: &dyn Device, index: usize, model: MemoryModel) -> Result<Self, Error> {
        let mut random = ChaCha8Rng::seed_from_u64(model.jitter.map_or(0, |jitter| jitter.seed));
        random.set_stream(1 + index as u64);
        let start = |index: usize| model.channel_bytes.saturating_mul(index as u64);
        let shared = Shared {
            storage: Storage::new(start(index)..start(index + 1)),
            traffic: Traffic::default(),
            model,
            bus: Bus::find(device, &format!("memory.{index}"))?,
            now: 0,
            backlog: 0,
            writes_first: false,
            random,
            failing: Default::default(),
        };
        Ok(Self {
            shared,
            reads: Reads::default(),
            writes: Writes::default(),
            silences: vec![],
        })
    }

    pub fn inject(&mut self, fault: Fault, now: u64) {
        let Shared {
            traffic, failing, ..
        } = &mut self.shared;
        match fault {
            Fault::ReadError(after) => failing[0].push(traffic.read_bursts.saturating_add(after)),
            Fault::WriteError(after) => failing[1].push(traffic.write_bursts.saturating_add(after)),
            Fault::Silence { after, cycles } => {
                let start = now.saturating_add(after);
                let end = start.saturating_add(cycles.unwrap_or(u64::MAX));
                self.silences.push(start..end);
            }
        }
    }

    pub fn heal(&mut self) {
        self.silences.clear();
        self.shared.failing = Default::default();
    }

    /// Forgets every burst in flight.
    pub fn reset(&mut self) {
        (self.reads, self.writes) = Default::default();
        self.shared.backlog = 0;
    }

    /// Reads the design's outputs and sets its inputs, for the clock edge that ends cycle `now`.
    #[inline]
    pub fn step(&mut self, pins: &mut [u64], now: u64) -> Result<(), Violation> {
        let shared = &mut self.shared;
        shared.now = now;
        shared.backlog = shared.backlog.saturating_sub(shared.model.bytes_per_cycle);
        let is_silent = self.silences.iter().any(|cycles| cycles.contains(&now));
        let (reads, writes) = shared.open(is_silent);
        if shared.writes_first {
            self.writes.step(shared, pins, writes)?;
            self.reads.step(shared, pins, reads)
        } else {
            self.reads.step(shared, pins, reads)?;
            self.writes.step(shared, pins, writes)
        }
    }
}

impl Shared {
    #[inline]
    fn open(&mut self, is_silent: bool) -> (Open, Open) {
        let open = match self.model.jitter {
            None => [!is_silent; 8],
            Some(jitter) => {
                let draws = self.random.next_u64().to_le_bytes();
                draws.map(|draw| !is_silent && f64::from(draw) >= 256.0 * jitter.stall)
            }
        };
        let three = |first: usize| Open {
            request: open[first],
            data: open[first + 1],
            response: open[first + 2],
        };
        (three(0), three(3))
    }

    /// Whether the beats so far are done before this cycle ends. Idle time earns no credit.
    pub(super) fn has_bandwidth(&self) -> bool {
        self.backlog < self.model.bytes_per_cycle
    }

    /// Charges beat number `beat` of `burst`. The first pays for a short burst.
    pub(super) fn charge(&mut self, burst: &Burst, beat: usize, is_write: bool) {
        let mut bytes = BEAT_BYTES;
        if beat == 0 {
            let least = self.model.least_burst_bytes;
            bytes += least.saturating_sub(burst.beats as u64 * BEAT_BYTES);
        }
        self.backlog += bytes;
        self.traffic.charged_bytes += bytes;
        self.writes_first = !is_write;
    }

    pub(super) fn accept(
        &mut self,
        [address, len]: [u64; 2],
        is_write: bool,
    ) -> Result<Burst, Violation> {
        let mut burst = Burst {
            address,
            beats: check::beats(address, len)?,
            response: Response::Okay,
            due: u64::MAX,
        };
        let count = match is_write {
            false => &mut self.traffic.read_bursts,
            true => &mut self.traffic.write_bursts,
        };
        if self.storage.words(address, burst.words()).is_none() {
            burst.response = Response::DecodeError;
        } else if self.failing[usize::from(is_write)].contains(count) {
            burst.response = Response::SlaveError;
        }
        *count += 1;
        Ok(burst)
    }

    /// The cycle at which something of that latency is due.
    pub(super) fn after(&mut self, latency: u64) -> u64 {
        let jitter = self.model.jitter;
        let delay = jitter.map_or(0, |jitter| self.random.random_range(0..=jitter.delay));
        let cycles = latency.max(1).saturating_add(delay);
        self.now.saturating_add(cycles)
    }

    /// Whether a read takes its data only as it delivers them.
    pub(super) fn reads_late(&mut self) -> bool {
        self.model.jitter.is_some() && self.random.random()
    }
}
