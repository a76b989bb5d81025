//! Small programs that measure one memory channel at a time, by the kernel's own counters.
//!
//! Each is a vector update with coefficients of 1, in which only the channel's lanes have rows.

use std::fmt;

use ilufab_rdf::floorplan::Floorplan;
use ilufab_rdf::memory::{BEAT_WORDS, BURST_BEATS, BURST_WORDS, LOG_BEAT};
use ilufab_rdf::native::{Placement, Sweep};
use ilufab_rdf::program::{Extent, Opcode, Stream};
use ilufab_rdf::report::{Account, Report};
use ilufab_rdf::{Config, latency};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::driver::{Driver, LOG_WORDS};
use super::transport::Transport;
use crate::device::threads::Threads;
use crate::error::Result;

/// Two lengths of a pass, both beyond what a stream buffers. Their difference has no latency in it.
const ROWS: [usize; 2] = [512, 2048];
/// The passes over which a latency is averaged.
const SAMPLES: usize = 4;
/// What the kernel's own pipelines add to the wait for a read.
const READ_CYCLES: f64 = 12.0;
/// How much of a write's time is hidden, because one lane's totals are summed meanwhile.
const HIDDEN_CYCLES: usize = 19;
const SLOTS: Extent = Extent {
    start: 0,
    bursts: 1,
};

/// A channel's speed, in the terms of the simulator's memory model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Speed {
    /// Reads and writes together.
    pub bytes_per_cycle: f64,
    /// Cycles from a request to its first data.
    pub read_latency: f64,
    /// Cycles from a write's last beat to its response.
    pub write_latency: f64,
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:.1} bytes a cycle, latency {:.0} to read and {:.0} to write",
            self.bytes_per_cycle, self.read_latency, self.write_latency
        )
    }
}

/// A kernel whose buffers hold slot words, an input and an output.
pub struct Probe {
    driver: Driver,
    config: Config,
}

impl Probe {
    pub fn new(
        config: Config,
        mut transport: Box<dyn Transport>,
        threads: &Threads,
    ) -> Result<Self> {
        let [_, output] = extents(&config, ROWS[1]);
        let mut words = vec![output.words().end; config.sequencer_buffer()];
        words.push(LOG_BEAT * BEAT_WORDS + LOG_WORDS);
        transport.allocate(&words)?;
        let driver = Driver::new(config, transport, threads);
        Ok(Self { driver, config })
    }

    pub fn describe(&self) -> String {
        self.driver.transport.describe()
    }

    /// Fills every buffer, and gives the channels from which the host reads back something else.
    pub fn fill(&mut self) -> Result<Vec<usize>> {
        let transport = &mut self.driver.transport;
        let mut parts = Vec::new();
        for (buffer, words) in transport.host().into_iter().enumerate() {
            for (at, word) in words.iter_mut().enumerate() {
                *word = value(buffer, at).to_bits();
            }
            parts.push((buffer, 0..words.len()));
        }
        transport.upload(&parts)?;
        transport.host().into_iter().for_each(|words| words.fill(0));
        transport.download(&parts)?;
        let differs = |(buffer, words): &(usize, &mut [u64])| {
            (words.iter().enumerate()).any(|(at, &word)| word != value(*buffer, at).to_bits())
        };
        let wrong = transport.host().into_iter().enumerate().filter(differs);
        Ok(wrong.map(|(it, _)| self.config.channel_of(it)).collect())
    }

    /// Fails unless the kernel reports this configuration and layout version.
    pub fn identify(&mut self) -> Result<()> {
        self.driver.run(&[]).map(drop)
    }

    /// The speed of one of the lanes' channels, and whether it has moved its words unchanged.
    pub fn measure(&mut self, channel: usize) -> Result<(Speed, bool)> {
        let config = self.config;
        let buffers = (0..config.sequencer_buffer()).filter(|&it| config.channel_of(it) == channel);
        let buffers: Vec<_> = buffers.collect();
        let bytes_per_cycle = self.bandwidth(&buffers)?;
        let is_intact = self.holds_sums(&buffers)?;
        let speed = Speed {
            bytes_per_cycle,
            read_latency: self.read_latency(buffers[0])?,
            write_latency: self.write_latency(buffers[0], bytes_per_cycle)?,
        };
        Ok((speed, is_intact))
    }

    /// A port alone reads more slowly than a channel can, so each reads and writes at once.
    fn bandwidth(&mut self, buffers: &[usize]) -> Result<f64> {
        let block = self.config.block;
        let mut cycles = [0.0; 2];
        for (rows, cycles) in ROWS.into_iter().zip(&mut cycles) {
            let [input, output] = extents(&self.config, rows);
            let streams = buffers
                .iter()
                .map(|buffer| buffer % block)
                .flat_map(|port| {
                    [
                        (Stream::Column(port), input),
                        (Stream::Output(port), output),
                    ]
                });
            *cycles = spent(&self.run(buffers, rows, &Vec::from_iter(streams), 1)?);
        }
        let rows = (ROWS[1] - ROWS[0]) as f64;
        let bytes = rows * (2 * 8 * block * buffers.len()) as f64;
        // No pass is faster than its slots, whatever has delayed the shorter one.
        Ok(bytes / (cycles[1] - cycles[0]).max(rows))
    }

    /// Whether each output is the sum of its lane's inputs, as [`Self::bandwidth`] should leave it.
    fn holds_sums(&mut self, buffers: &[usize]) -> Result<bool> {
        let block = self.config.block;
        let [input, output] = extents(&self.config, ROWS[1]).map(|extent| extent.words());
        let parts = Vec::from_iter(buffers.iter().map(|&buffer| (buffer, output.clone())));
        self.driver.transport.download(&parts)?;
        let found = self.driver.transport.host();
        Ok(buffers.iter().all(|&buffer| {
            let terms = || buffers.iter().filter(|&it| it / block == buffer / block);
            let sum = |at| terms().map(|&it| value(it, at)).sum::<f64>().to_bits();
            (input.clone().map(sum)).eq(found[buffer][output.clone()].iter().copied())
        }))
    }

    /// A lane asks for its slot words and its columns at once, and counts the wait for the first
    /// and then for the second. So no port can seem faster than that of the slot words.
    fn read_latency(&mut self, buffer: usize) -> Result<f64> {
        let Config { block, .. } = self.config;
        let slots = self.config.buffer(buffer / block, self.config.slot_port());
        let [input, _] = extents(&self.config, 1);
        let column = (buffer != slots).then_some((Stream::Column(buffer % block), input));
        let waits = self.run(&[buffer], 1, column.as_slice(), SAMPLES)?.waits;
        let waited: u64 = waits[buffer / block * block..][..block].iter().sum();
        let bridge = (self.bridges(buffer) * latency::BRIDGE) as f64;
        Ok((waited as f64 / SAMPLES as f64 - READ_CYCLES - bridge).max(1.0))
    }

    /// A pass ends when its writes are acknowledged, so one burst lengthens it by the latency and
    /// by the time of its beats.
    fn write_latency(&mut self, buffer: usize, bytes_per_cycle: f64) -> Result<f64> {
        let [_, output] = extents(&self.config, 1);
        let stream = (Stream::Output(buffer % self.config.block), output);
        let with = spent(&self.run(&[buffer], 1, &[stream], SAMPLES)?);
        let without = spent(&self.run(&[buffer], 1, &[], SAMPLES)?);
        let beats = (8 * (BURST_WORDS - BEAT_WORDS)) as f64 / bytes_per_cycle;
        // A bridge takes two cycles for a beat.
        let bridges = self.bridges(buffer);
        let beats = beats.max(((1 + bridges) * (BURST_BEATS - 1)) as f64);
        let way = beats + (bridges * latency::BRIDGE) as f64;
        let tree_levels = self.config.lanes.next_power_of_two().ilog2() as usize;
        let hidden = (HIDDEN_CYCLES + tree_levels * latency::ADD) as f64;
        Ok(((with - without) / SAMPLES as f64 + hidden - way).max(1.0))
    }

    /// 1 if a buffer's lane reaches it from another die, and else 0.
    fn bridges(&self, buffer: usize) -> usize {
        Floorplan::of(&self.config).lanes[buffer / self.config.block].min(1)
    }

    /// Runs `passes` updates of `rows` rows in the lanes of `buffers`, while the others idle.
    fn run(
        &mut self,
        buffers: &[usize],
        rows: usize,
        streams: &[(Stream, Extent)],
        passes: usize,
    ) -> Result<Report> {
        let config = self.config;
        let mut lanes = vec![Vec::new(); config.lanes];
        for buffer in buffers {
            lanes[buffer / config.block] = vec![0; rows];
        }
        let color_sizes = Vec::new();
        let sweep = Sweep::combine(&Placement { lanes, color_sizes });
        let (mut copies, mut parts) = (self.driver.transport.host(), Vec::new());
        for (lane, schedule) in sweep.lanes.iter().enumerate() {
            let buffer = config.buffer(lane, config.slot_port());
            let words = copies[buffer][SLOTS.words()].iter_mut();
            (words.zip(schedule.slot_stream())).for_each(|(to, word)| *to = word);
            parts.push((buffer, SLOTS.words()));
        }
        self.driver.transport.upload(&parts)?;

        let one =
            [1f64.to_bits() >> 32, 0].map(|half| Opcode::Shift.encode(0, 0, 0, half as usize));
        let mut program = one.to_vec();
        program.extend((0..config.block).map(|port| Opcode::Coefficient.encode(port, 0, 0, 0)));
        for _ in 0..passes {
            program.push(Stream::Slots.encode(SLOTS));
            program.extend(streams.iter().map(|(stream, at)| stream.encode(*at)));
            program.extend([
                Opcode::Account.encode(Account::Vector as usize, 0, 0, 0),
                Opcode::Run.encode(0, 0, 0, rows),
                Opcode::Account.encode(Account::Setup as usize, 0, 0, 0),
            ]);
        }
        Ok(self.driver.run(&program)?.report)
    }
}

/// The cycles of the passes alone.
fn spent(report: &Report) -> f64 {
    report.cycles[Account::Vector as usize] as f64
}

/// The first `rows` of the input and of the output.
fn extents(config: &Config, rows: usize) -> [Extent; 2] {
    let input = Extent::holding(SLOTS.end(), ROWS[1] * config.block);
    [input.start, input.end()].map(|start| Extent::holding(start, rows * config.block))
}

/// A finite number in which every bit varies, and that no other place holds.
fn value(buffer: usize, at: usize) -> f64 {
    let value = f64::from_bits(xxh3_64_with_seed(&at.to_le_bytes(), buffer as u64));
    if value.is_finite() { value } else { 1.0 }
}
