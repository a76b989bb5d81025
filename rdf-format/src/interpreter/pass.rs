//! One pass of the lanes.

use std::collections::VecDeque;

use crate::Config;
use crate::field::is_sealed;
use crate::gather::Gather;
use crate::memory::{BEAT_WORDS, GATHER_PORT, LIST_PORT, SLOT_PORT};
use crate::program::{Extent, Stream};
use crate::report::Fault;
use crate::slot::{ACCUMULATORS, Kind, Operand, REPEAT, Slot};

/// A block row of a vector, at the largest block size.
pub type Row = [f64; 4];

/// What the program has said of the next pass.
#[derive(Default)]
pub struct Pass {
    pub streams: [Extent; Stream::COUNT],
    pub coefficients: Row,
    pub dot_port: usize,
    pub narrow: bool,
}

impl Pass {
    /// Runs `slots` slots, and gives lane 0's last result.
    pub fn run(
        &self,
        config: &Config,
        buffers: &mut [Vec<u64>],
        slots: usize,
    ) -> Result<Option<Row>, Fault> {
        let mut lanes: Vec<_> = (buffers.chunks_exact_mut(config.block))
            .map(|ports| Lane::new(self, config, ports))
            .collect();
        let mut fetched = Vec::new();
        for _ in 0..slots {
            fetched.clear();
            for lane in 0..lanes.len() {
                let slot = lanes[lane].next_slot()?;
                let Operand {
                    bank,
                    gathered,
                    row,
                } = slot.operand;
                let ring = lanes
                    .get(bank)
                    .map(|bank| &bank.rings[usize::from(gathered)]);
                fetched.push((
                    slot,
                    *ring.and_then(|ring| ring.get(row)).ok_or(Fault::Corrupt)?,
                ));
            }
            for (lane, (slot, operand)) in lanes.iter_mut().zip(&fetched) {
                lane.execute(slot, *operand)?;
            }
        }
        let first = lanes.first().filter(|lane| lane.finished > 0);
        Ok(first.map(|lane| lane.rings[0][(lane.finished - 1) % config.result_rows]))
    }

    fn extent(&self, stream: Stream) -> Extent {
        self.streams[stream.index()]
    }
}

struct Lane<'a> {
    pass: &'a Pass,
    ports: &'a mut [Vec<u64>],
    /// The rings of results and of gathered rows.
    rings: [Vec<Row>; 2],
    accumulators: Vec<Row>,
    gathered: VecDeque<u64>,
    slot_word: usize,
    repeats: usize,
    list_word: usize,
    blocks: usize,
    loaded: usize,
    finished: usize,
}

impl<'a> Lane<'a> {
    fn new(pass: &'a Pass, config: &Config, ports: &'a mut [Vec<u64>]) -> Self {
        Self {
            pass,
            ports,
            rings: [config.result_rows, config.gathered_rows].map(|n| vec![Row::default(); n]),
            accumulators: vec![Row::default(); ACCUMULATORS],
            gathered: VecDeque::new(),
            slot_word: 0,
            repeats: 0,
            list_word: 0,
            blocks: 0,
            loaded: 0,
            finished: 0,
        }
    }

    /// A word of a stream. Past the stream's end the hardware would starve.
    fn word(&mut self, port: usize, stream: Stream, index: usize) -> Result<&mut u64, Fault> {
        let address = self
            .pass
            .extent(stream)
            .words()
            .nth(index)
            .ok_or(Fault::Watchdog)?;
        self.ports[port].get_mut(address).ok_or(Fault::Bus)
    }

    fn sealed_word(&mut self, port: usize, stream: Stream, index: usize) -> Result<u64, Fault> {
        let word = *self.word(port, stream, index)?;
        is_sealed(word).then_some(word).ok_or(Fault::Corrupt)
    }

    fn next_slot(&mut self) -> Result<Slot, Fault> {
        let word = self.sealed_word(SLOT_PORT, Stream::Slots, self.slot_word)?;
        let slot = Slot::decode(word, self.repeats);
        self.repeats = (self.repeats + 1) % (REPEAT.get(word) + 1);
        self.slot_word += usize::from(self.repeats == 0);
        Ok(slot)
    }

    fn execute(&mut self, slot: &Slot, window: Row) -> Result<(), Fault> {
        if let Some(skip) = slot.load {
            self.load(skip)?;
        }
        let (block, operand) = match slot.kind {
            Kind::Idle => return Ok(()),
            Kind::Block => (transposed(self.next_rows()?), window),
            Kind::Unit => (matrix(|i, j| f64::from(u8::from(i == j))), window),
            Kind::Combine => (transposed(self.next_rows()?), self.pass.coefficients),
            Kind::Dot => {
                let rows = self.next_rows()?;
                (rows, *rows.get(self.pass.dot_port).ok_or(Fault::Corrupt)?)
            }
        };
        let size = self.ports.len();
        let sum = &mut self.accumulators[slot.accumulator];
        for i in 0..size {
            let p: Row = std::array::from_fn(|j| block[i][j] * operand[j]);
            let product = (p[0] + p[1]) + if size == 4 { p[2] + p[3] } else { p[2] };
            sum[i] = if slot.first {
                product
            } else {
                sum[i] + product
            };
        }
        let sum = *sum;
        if slot.last { self.finish(sum) } else { Ok(()) }
    }

    /// The next row of each port's column stream.
    fn next_rows(&mut self) -> Result<[Row; 4], Fault> {
        let (size, narrow) = (self.ports.len(), self.pass.narrow);
        let (first, half) = (size * (self.blocks >> u8::from(narrow)), self.blocks % 2);
        self.blocks += 1;
        let mut rows = [Row::default(); 4];
        for (port, row) in rows.iter_mut().enumerate().take(size) {
            if self.pass.extent(Stream::Column(port)).bursts == 0 {
                continue;
            }
            for (i, value) in row.iter_mut().enumerate().take(size) {
                let word = *self.word(port, Stream::Column(port), first + i)?;
                *value = match narrow {
                    true => f32::from_bits((word >> (32 * half)) as u32).into(),
                    false => f64::from_bits(word),
                };
            }
        }
        Ok(rows)
    }

    fn load(&mut self, skip: usize) -> Result<(), Fault> {
        let size = self.ports.len();
        while self.gathered.len() < skip + size {
            let entry =
                Gather::decode(self.sealed_word(LIST_PORT, Stream::List, self.list_word)?);
            self.list_word += 1;
            let vector = if entry.from_output {
                Stream::Output(GATHER_PORT)
            } else {
                Stream::Input
            };
            for index in entry.beat * BEAT_WORDS..(entry.beat + entry.beats) * BEAT_WORDS {
                let word = *self.word(GATHER_PORT, vector, index)?;
                self.gathered.push_back(word);
            }
        }
        let ring = &mut self.rings[1];
        let place = self.loaded % ring.len();
        for (value, word) in ring[place]
            .iter_mut()
            .zip(self.gathered.drain(..skip + size).skip(skip))
        {
            *value = f64::from_bits(word);
        }
        self.loaded += 1;
        Ok(())
    }

    fn finish(&mut self, sum: Row) -> Result<(), Fault> {
        let size = self.ports.len();
        for port in 0..size {
            if self.pass.extent(Stream::Output(port)).bursts > 0 {
                for (i, value) in sum.iter().enumerate().take(size) {
                    *self.word(port, Stream::Output(port), size * self.finished + i)? =
                        value.to_bits();
                }
            }
        }
        let place = self.finished % self.rings[0].len();
        self.rings[0][place] = sum;
        self.finished += 1;
        Ok(())
    }
}

fn matrix(entry: impl Fn(usize, usize) -> f64) -> [Row; 4] {
    std::array::from_fn(|i| std::array::from_fn(|j| entry(i, j)))
}

fn transposed(rows: [Row; 4]) -> [Row; 4] {
    matrix(|i, j| rows[j][i])
}
