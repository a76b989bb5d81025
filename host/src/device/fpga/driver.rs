//! The driver: fills a kernel's buffers, launches programs, and reads their reports.

use std::ops::{ControlFlow, Range};
use std::time::Instant;

use ilufab_rdf::Config;
use ilufab_rdf::memory::{
    BEAT_WORDS, BURST_WORDS, LIST_PORT, LOG_BEAT, ON_CHIP_BEAT, PAGE_BEATS, PROGRAM_BEAT,
    REPORT_BEAT,
};
use ilufab_rdf::native::{LaneSchedule, Placement, Sweep};
use ilufab_rdf::program::Extent;
use ilufab_rdf::report::{Report, ReportError};
use rayon::prelude::*;

use super::packing::pack;
use super::space::{Pass, Space, Vector};
use super::transport::{Fill, Transport, Watch, unusable};
use crate::device::threads::Threads;
use crate::device::timeline::Journal;
use crate::device::vectorised::vectorised;
use crate::error::{Error, Result};
use crate::sparse::matrix::block::Block;
use crate::sparse::memory;

/// The most words that one launch may log.
pub const LOG_WORDS: usize = 1 << 16;
/// Buffers start on a page.
const PAGE_BYTES: usize = 8 * BEAT_WORDS * PAGE_BEATS;
const REPORT: Range<usize> = REPORT_BEAT * BEAT_WORDS..REPORT_BEAT * BEAT_WORDS + BURST_WORDS;

/// Refuses blocks that are larger than the lanes.
pub fn check_block_fits(config: &Config, block_size: usize) -> Result<()> {
    if block_size <= config.block {
        return Ok(());
    }
    let remedy = match Config::KNOWN.iter().find(|other| other.block >= block_size) {
        Some(other) => format!("use the configuration {}", other.name),
        None => "use the cpu or gpu back end".into(),
    };
    Err(Error::Unsupported(format!(
        "the configuration {} takes a block size of at most {}, and the matrix needs \
         {block_size}; {remedy}",
        config.name, config.block
    )))
}

/// A kernel of `config`, with its buffers.
pub struct Driver {
    pub config: Config,
    pub transport: Box<dyn Transport>,
    /// The threads that pack blocks.
    pub threads: Threads,
    /// What has crossed the bus since it was last set to zero.
    pub journal: Journal,
    /// How often a launch has failed. After each, the board holds only what the host has written.
    pub faults: usize,
    /// Whether the board has blocks that the host's copies lack.
    pub makes_blocks: bool,
    /// Whether bursts of a failed launch may still be on their way.
    is_unsettled: bool,
    /// Words of a buffer that the host has written and the board lacks.
    unsent: Vec<(usize, Range<usize>)>,
}

/// What a program that ran to its end has left.
pub struct Outcome {
    pub report: Report,
    pub log: Vec<f64>,
}

impl Driver {
    pub fn new(config: Config, transport: Box<dyn Transport>, threads: &Threads) -> Self {
        Self {
            config,
            transport,
            threads: threads.clone(),
            journal: Journal::default(),
            faults: 0,
            makes_blocks: false,
            is_unsettled: false,
            unsent: Vec::new(),
        }
    }

    /// Allocates `space`, and asks the device what it is. This comes before all else.
    pub fn open(&mut self, space: &Space) -> Result<()> {
        self.reserve(space)?;
        self.run(&[]).map(drop)
    }

    /// Whether the board has room for `space`.
    pub fn holds(&self, space: &Space) -> bool {
        self.fullest_channel(&self.lengths(space)) <= self.channel_bytes()
    }

    /// The words of each buffer.
    fn lengths(&self, space: &Space) -> Vec<usize> {
        let lanes =
            (0..self.config.sequencer_buffer()).map(|it| space.words(it % self.config.block));
        lanes.chain([LOG_BEAT * BEAT_WORDS + LOG_WORDS]).collect()
    }

    /// The most bytes that buffers of these lengths take in one of the lanes' channels.
    fn fullest_channel(&self, lengths: &[usize]) -> usize {
        let mut bytes = vec![0; self.config.channels()];
        for (buffer, words) in lengths.iter().enumerate() {
            bytes[self.config.channel_of(buffer)] += (8 * words).next_multiple_of(PAGE_BYTES);
        }
        let of_lanes = bytes.into_iter().take(self.config.lane_channels());
        of_lanes.max().unwrap_or(0)
    }

    fn channel_bytes(&self) -> usize {
        (self.transport.channel_bytes()).min(8 * BEAT_WORDS * ON_CHIP_BEAT)
    }

    /// Makes the buffers hold `space`. Growing them sends all that they hold to the board again,
    /// so they then grow by twice what is needed, if there is room.
    pub fn reserve(&mut self, space: &Space) -> Result<()> {
        let mut words = self.lengths(space);
        let (need, limit) = (self.fullest_channel(&words), self.channel_bytes());
        if need > limit {
            return Err(Error::Unsupported(format!(
                "the matrix is too large for the configuration {}: it needs {need} bytes in a \
                 memory channel, and the limit is {limit}",
                self.config.name
            )));
        }
        let held = self.transport.host();
        if !held.is_empty() && held.iter().zip(&words).all(|(held, &n)| held.len() >= n) {
            return Ok(());
        }
        if self.makes_blocks {
            let whole: Vec<_> = held.iter().map(|it| 0..it.len()).enumerate().collect();
            self.send()?;
            self.transport.download(&whole)?;
        }
        let held = self.transport.host();
        let copy = |buffer: &&mut [u64]| memory::copy(buffer);
        let held = held.iter().map(copy).collect::<Result<Vec<_>, _>>()?;
        let mut doubled = words.clone();
        for (doubled, held) in doubled.iter_mut().zip(&held) {
            *doubled = (*doubled + doubled.saturating_sub(held.len())).max(held.len());
        }
        if self.fullest_channel(&doubled) <= limit {
            words = doubled;
        }
        self.transport.allocate(&words)?;
        for (buffer, held) in self.transport.host().into_iter().zip(&held) {
            buffer
                .iter_mut()
                .zip(held)
                .for_each(|(to, word)| *to = *word);
        }
        let kept = held
            .iter()
            .zip(words)
            .map(|(held, words)| 0..held.len().min(words));
        self.unsent = kept.enumerate().collect();
        self.send_apart()
    }

    /// Writes `sweep`'s slots and gather lists, which do not change with the values.
    pub fn write_schedule(&mut self, pass: &Pass, sweep: &Sweep) -> Result<()> {
        self.write_words([pass.slot_words, pass.gather_list], &sweep.lanes)
    }

    /// Writes the lanes' slots and gather lists to these extents.
    pub fn write_words(
        &mut self,
        [slots, list]: [Extent; 2],
        lanes: &[LaneSchedule],
    ) -> Result<()> {
        fn copy(to: &mut [u64], from: impl Iterator<Item = u64>) {
            to.iter_mut().zip(from).for_each(|(to, word)| *to = word);
        }
        self.write_lanes(self.config.slot_port(), slots, |lane, words| {
            copy(words, lanes[lane].slot_stream());
        })?;
        self.write_lanes(LIST_PORT, list, |lane, words| {
            copy(words, lanes[lane].list_stream());
        })
    }

    /// Writes each lane's `stream` of blocks, a column to each port. Gives the lane and index of
    /// a block that the pass's precision cannot hold, if there is one.
    pub fn write_blocks<const B: usize, I: Iterator<Item = Block<B>>>(
        &mut self,
        pass: &Pass,
        stream: impl Fn(usize) -> I + Sync,
    ) -> Result<Option<(usize, usize)>> {
        let ports = self.config.block;
        for (port, &extent) in pass.columns.iter().enumerate().take(B) {
            self.mark_unsent(port, extent);
        }
        let pack_lane = |(lane, buffers): (usize, &mut [&mut [u64]])| {
            let mut buffers = buffers.iter_mut().zip(&pass.columns);
            let columns = std::array::from_fn(|_| {
                let (buffer, extent) = buffers.next().expect("blocks fit the lanes");
                &mut buffer[extent.words()]
            });
            let unfit = vectorised(
                #[inline(always)]
                || pack(columns, ports, pass.precision, stream(lane)),
            );
            Some((lane, unfit?))
        };
        let mut buffers = copies(self.transport.as_mut())?;
        let lanes = buffers.par_chunks_exact_mut(ports).enumerate();
        self.threads.install(|| lanes.find_map_first(pack_lane))
    }

    /// Writes a vector of `block_size` values a row, padded with zeros.
    pub fn write_vector(
        &mut self,
        vector: Vector,
        placement: &Placement,
        values: &[f64],
    ) -> Result<()> {
        let (size, padded) = (values.len() / placement.rows(), self.config.block);
        self.write_lanes(vector.port, vector.extent, |lane, words| {
            words.fill(0);
            let rows = placement.layout(vector.direction).rows(lane);
            for (words, row) in words.chunks_mut(padded).zip(rows) {
                let values = &values[row as usize * size..][..size];
                (words.iter_mut().zip(values)).for_each(|(word, value)| *word = value.to_bits());
            }
        })
    }

    /// The inverse of [`Self::write_vector`].
    pub fn read_vector(
        &mut self,
        vector: Vector,
        placement: &Placement,
        values: &mut [f64],
    ) -> Result<()> {
        let (size, padded) = (values.len() / placement.rows(), self.config.block);
        self.fetch_lanes(vector.port, vector.extent)?;
        for (lane, words) in self
            .host_lanes(vector.port, vector.extent)?
            .iter()
            .enumerate()
        {
            let rows = placement.layout(vector.direction).rows(lane);
            for (words, row) in words.chunks(padded).zip(rows) {
                let values = &mut values[row as usize * size..][..size];
                (values.iter_mut().zip(words)).for_each(|(to, &word)| *to = f64::from_bits(word));
            }
        }
        Ok(())
    }

    /// Brings the host's copy of an extent of each lane up to date.
    pub fn fetch_lanes(&mut self, port: usize, extent: Extent) -> Result<()> {
        self.send()?;
        self.fetch(&self.parts(port, extent))
    }

    /// The host's copy of an extent of each lane.
    pub fn host_lanes(&mut self, port: usize, extent: Extent) -> Result<Vec<&[u64]>> {
        let Config { block, lanes, .. } = self.config;
        let buffers = copies(self.transport.as_mut())?.into_iter();
        let own = buffers.skip(port).step_by(block).take(lanes);
        Ok(own.map(|buffer| &buffer[extent.words()]).collect())
    }

    /// Has `fill` write one part after another, and sends each while the next is written.
    pub fn stream(&mut self, parts: &[(usize, Range<usize>)], fill: &mut Fill) -> Result<()> {
        copies(self.transport.as_mut())?;
        let (start, mut streamed) = (Instant::now(), Vec::new());
        self.transport.fill_and_upload(parts, &mut |index, words| {
            let start = Instant::now();
            fill(index, words);
            streamed.push((start.elapsed().as_secs_f64(), 8 * words.len() as u64));
        })?;
        let filling: f64 = streamed.iter().map(|it| it.0).sum();
        self.journal.waited[1] += start.elapsed().as_secs_f64() - filling;
        self.journal.streamed.extend(streamed);
        count(&mut self.journal.uploads, parts);
        Ok(())
    }

    /// [`Self::send`] for what is sent once for a pattern, and so is no part of a step's bytes.
    pub fn send_apart(&mut self) -> Result<()> {
        let uploads = self.journal.uploads;
        self.send()?;
        self.journal.uploads = uploads;
        Ok(())
    }

    /// Sends what the board lacks. Parts that touch go in one transfer.
    pub fn send(&mut self) -> Result<()> {
        let mut parts = std::mem::take(&mut self.unsent);
        parts.sort_unstable_by_key(|(buffer, words)| (*buffer, words.start));
        parts.dedup_by(|(buffer, words), (earlier, joined)| {
            let touch = buffer == earlier && words.start <= joined.end;
            if touch {
                joined.end = joined.end.max(words.end);
            }
            touch
        });
        if parts.is_empty() {
            return Ok(());
        }
        count(&mut self.journal.uploads, &parts);
        self.wait(|transport| transport.upload(&parts))
    }

    fn fetch(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()> {
        count(&mut self.journal.downloads, parts);
        self.wait(|transport| transport.download(parts))
    }

    fn wait<T>(&mut self, call: impl FnOnce(&mut dyn Transport) -> T) -> T {
        let start = Instant::now();
        let result = call(self.transport.as_mut());
        self.journal.waited[1] += start.elapsed().as_secs_f64();
        result
    }

    /// Runs a program to its end.
    pub fn run(&mut self, program: &[u64]) -> Result<Outcome> {
        let outcome = self.run_watched(program, &mut |_, _| ControlFlow::Continue(()))?;
        Ok(outcome.expect("nothing cancels the run"))
    }

    /// Runs a program, unless `watch` cancels it.
    pub fn run_watched(&mut self, program: &[u64], watch: &mut Watch) -> Result<Option<Outcome>> {
        let outcome = self.settle().and_then(|()| self.launch(program, watch));
        if outcome.is_err() {
            self.faults += 1;
            self.is_unsettled = true;
            // What the board holds may be the cause.
            self.mark_all_unsent();
        }
        outcome
    }

    /// AXI cannot abandon a write, so one of a failed launch may land on what the host has sent
    /// since. An empty program ends only after the last of them.
    fn settle(&mut self) -> Result<()> {
        if self.is_unsettled {
            self.launch(&[], &mut |_, _| ControlFlow::Continue(()))?;
            self.is_unsettled = false;
            self.mark_all_unsent();
        }
        Ok(())
    }

    fn launch(&mut self, program: &[u64], watch: &mut Watch) -> Result<Option<Outcome>> {
        let own = self.config.sequencer_buffer();
        let code = PROGRAM_BEAT * BEAT_WORDS..PROGRAM_BEAT * BEAT_WORDS + program.len();
        let mut buffers = copies(self.transport.as_mut())?;
        // A kernel that does nothing must not pass off the previous report as its own.
        buffers[own][REPORT].fill(0);
        buffers[own][code.clone()].copy_from_slice(program);
        self.unsent.push((own, REPORT.start..code.end));
        self.send()?;
        self.journal.launches[1] += 1;
        if self
            .wait(|transport| transport.launch(program.len(), watch))?
            .is_break()
        {
            return Ok(None);
        }
        let report = self.read_report()?;
        let log = LOG_BEAT * BEAT_WORDS..LOG_BEAT * BEAT_WORDS + report.logged.min(LOG_WORDS);
        if !log.is_empty() {
            self.fetch(&[(own, log.clone())])?;
        }
        let log = &self.transport.host()[own][log];
        let log = log.iter().copied().map(f64::from_bits).collect();
        Ok(Some(Outcome { report, log }))
    }

    fn read_report(&mut self) -> Result<Report> {
        let own = self.config.sequencer_buffer();
        self.fetch(&[(own, REPORT)])?;
        let mut words = [0; BURST_WORDS];
        words.copy_from_slice(&self.transport.host()[own][REPORT]);
        Report::decode(&self.config, &words).map_err(|error| {
            let error = match (error, self.transport.fault()) {
                (ReportError::Absent, Some(fault)) => fault.into(),
                (error, _) => error,
            };
            Error::Device(error.to_string())
        })
    }

    fn write_lanes(
        &mut self,
        port: usize,
        extent: Extent,
        write: impl Fn(usize, &mut [u64]),
    ) -> Result<()> {
        let parts = self.parts(port, extent);
        let mut buffers = copies(self.transport.as_mut())?;
        for (lane, (buffer, words)) in parts.into_iter().enumerate() {
            write(lane, &mut buffers[buffer][words]);
        }
        self.mark_unsent(port, extent);
        Ok(())
    }

    fn mark_all_unsent(&mut self) {
        let buffers = self.transport.host().into_iter();
        self.unsent = buffers.map(|buffer| 0..buffer.len()).enumerate().collect();
    }

    fn mark_unsent(&mut self, port: usize, extent: Extent) {
        for part in self.parts(port, extent) {
            if !part.1.is_empty() && !self.unsent.contains(&part) {
                self.unsent.push(part);
            }
        }
    }

    /// Each lane's buffer of `port`, with the words of `extent`.
    fn parts(&self, port: usize, extent: Extent) -> Vec<(usize, Range<usize>)> {
        let part = |lane| (self.config.buffer(lane, port), extent.words());
        (0..self.config.lanes).map(part).collect()
    }
}

fn count([transfers, bytes]: &mut [u64; 2], parts: &[(usize, Range<usize>)]) {
    *transfers += parts.len() as u64;
    *bytes += parts
        .iter()
        .map(|(_, words)| 8 * words.len() as u64)
        .sum::<u64>();
}

fn copies(transport: &mut dyn Transport) -> Result<Vec<&mut [u64]>> {
    Some(transport.host())
        .filter(|copies| !copies.is_empty())
        .ok_or_else(unusable)
}
