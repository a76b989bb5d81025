//! One lane during a pass.

use std::collections::VecDeque;

use crate::Config;
use crate::blockwise::{BLOCKS, COLUMN, HELD_SIDE, HOLD_KIND, NEGATES, SPREADS, TRANSPOSES};
use crate::field::{Field, is_sealed};
use crate::fused::{Fused, GATHER_SIDE, Measure, PLACE, SIDE, Side};
use crate::gather::Gather;
use crate::memory::{BEAT_WORDS, GATHER_PORT, LIST_PORT, ON_CHIP_BEAT};
use crate::program::{Extent, Stream};
use crate::report::Fault;
use crate::slot::{ACCUMULATORS, KIND, Kind, Operand, PARTIAL, REPEAT, ROW, SKIP, Slot};

/// A block row of a vector, at the largest block size.
pub type Row = [f64; 4];

/// Adding -0 changes nothing, not even the sign of a zero.
const NOTHING: Row = [-0.0; 4];

/// What the program has said of the next pass.
#[derive(Default)]
pub struct Description {
    pub streams: [Extent; Stream::COUNT],
    pub coefficients: Row,
    pub dot_port: usize,
    pub narrow: bool,
    /// The `Run` instruction, for its flags.
    pub mode: u64,
}

impl Description {
    pub fn has(&self, flag: Field) -> bool {
        flag.get(self.mode) == 1
    }

    fn extent(&self, stream: Stream) -> Extent {
        self.streams[stream.index()]
    }
}

pub struct Lane<'a> {
    pass: &'a Description,
    ports: &'a mut [Vec<u64>],
    on_chip: &'a mut [u64],
    slot_port: usize,
    /// The rings of results and of gathered rows.
    rings: [Vec<Row>; 2],
    accumulators: Vec<Row>,
    /// The rings of starts and of partners.
    sides: [Vec<Row>; 2],
    kept: Vec<Row>,
    /// The columns of the held block, and of the next.
    held: [[Row; 4]; 2],
    /// The latest sum, and its partner.
    latest: [Row; 2],
    gathered: VecDeque<u64>,
    /// Whether the gathers so far were on chip.
    gathers_on_chip: Option<bool>,
    slot_word: usize,
    repeats: usize,
    list_word: usize,
    blocks: usize,
    loaded: usize,
    finished: usize,
}

impl<'a> Lane<'a> {
    pub fn new(
        pass: &'a Description,
        config: &Config,
        ports: &'a mut [Vec<u64>],
        on_chip: &'a mut [u64],
    ) -> Self {
        let unit = if pass.has(BLOCKS) { config.block } else { 1 };
        let ring = |rows: usize| vec![Row::default(); rows - rows % unit];
        Self {
            pass,
            ports,
            on_chip,
            slot_port: config.slot_port(),
            sides: [ACCUMULATORS; 2].map(|n| vec![Row::default(); n]),
            kept: vec![Row::default(); ACCUMULATORS],
            latest: Default::default(),
            gathers_on_chip: None,
            rings: [config.result_rows, config.gathered_rows].map(ring),
            held: Default::default(),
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

    /// A row of the lane's bank.
    pub fn row(&self, Operand { gathered, row, .. }: Operand) -> Option<Row> {
        self.rings[usize::from(gathered)].get(row).copied()
    }

    pub fn latest_result(&self) -> Option<Row> {
        Some(self.rings[0][self.finished.checked_sub(1)? % self.rings[0].len()])
    }

    pub fn measure(&self, measure: Option<Measure>) -> f64 {
        let [sum, partner] = &self.latest;
        match measure {
            None => 0.0,
            Some(Measure::Partner) => self.row_product(sum, partner),
            Some(Measure::Square) => self.row_product(sum, sum),
        }
    }

    fn row_product(&self, row: &Row, operand: &Row) -> f64 {
        let p: Row = std::array::from_fn(|j| row[j] * operand[j]);
        (p[0] + p[1])
            + if self.ports.len() == 4 {
                p[2] + p[3]
            } else {
                p[2]
            }
    }

    /// A word of a stream. Past the stream's end the hardware would starve.
    fn word(&mut self, port: usize, extent: Extent, index: usize) -> Result<&mut u64, Fault> {
        let address = extent.words().nth(index).ok_or(Fault::Watchdog)?;
        match address.checked_sub(ON_CHIP_BEAT * BEAT_WORDS) {
            Some(address) if port > 0 => self.on_chip.get_mut(address),
            _ => self.ports[port].get_mut(address),
        }
        .ok_or(Fault::Bus)
    }

    fn sealed_word(&mut self, port: usize, stream: Stream, index: usize) -> Result<u64, Fault> {
        let word = *self.word(port, self.pass.extent(stream), index)?;
        is_sealed(word).then_some(word).ok_or(Fault::Corrupt)
    }

    /// The next slot, as a word that does not repeat.
    pub fn next_slot(&mut self) -> Result<u64, Fault> {
        let mut word = self.sealed_word(self.slot_port, Stream::Slots, self.slot_word)?;
        let count = |word: u64, field: Field| {
            let counted = (field.get(word) + self.repeats) & field.max();
            word & !field.put(field.max()) | field.put(counted)
        };
        word = count(word, PARTIAL);
        if self.pass.has(BLOCKS) && self.repeats > 0 {
            word = count(word, Field::at(PLACE.offset, COLUMN.width)) & !SKIP.put(SKIP.max());
            if KIND.get(word) != 0 {
                word = count(word, ROW);
            }
        }
        self.repeats = (self.repeats + 1) % (REPEAT.get(word) + 1);
        self.slot_word += usize::from(self.repeats == 0);
        Ok(word)
    }

    pub fn execute(&mut self, word: u64, window: Row) -> Result<(), Fault> {
        let (slot, fused) = (Slot::decode(word, 0), Fused::decode(word));
        let mut held = (KIND.get(word) == HOLD_KIND).then_some(window);
        if let Some(skip) = slot.load {
            let row = self.next_gathered(skip)?;
            match SIDE.get(word) == HELD_SIDE {
                true => held = Some(row),
                false => self.store(row, fused.load),
            }
        }
        let operand = match NEGATES.get(word) == 1 {
            true => window.map(|value| -value),
            false => window,
        };
        self.accumulate(&slot, &fused, operand)?;
        if let Some(column) = held {
            self.held[1][COLUMN.get(word)] = column;
            if COLUMN.get(word) + 1 == self.ports.len() {
                self.held[0] = self.held[1];
            }
        }
        Ok(())
    }

    fn accumulate(&mut self, slot: &Slot, fused: &Fused, window: Row) -> Result<(), Fault> {
        let (block, operand) = match slot.kind {
            Kind::Idle => return Ok(()),
            Kind::Block if self.pass.has(BLOCKS) => (transposed(self.held[0]), window),
            Kind::Block if self.pass.has(TRANSPOSES) => (self.next_rows()?, window),
            Kind::Block => (transposed(self.next_rows()?), window),
            Kind::Unit => (matrix(|i, j| f64::from(u8::from(i == j))), window),
            Kind::Combine => (transposed(self.next_rows()?), self.pass.coefficients),
            Kind::Dot => {
                let rows = self.next_rows()?;
                (rows, *rows.get(self.pass.dot_port).ok_or(Fault::Corrupt)?)
            }
        };
        let place = slot.accumulator;
        if fused.keeps {
            self.kept[place] = window;
        }
        let before = match (slot.first, fused.starts) {
            (false, _) => self.accumulators[place],
            (true, true) => self.sides[Side::Start.index()][place],
            (true, false) => NOTHING,
        };
        let result = std::array::from_fn(|i| before[i] + self.row_product(&block[i], &operand));
        self.accumulators[place] = result;
        if !slot.last {
            return Ok(());
        }
        let kept = if fused.adds {
            self.kept[place]
        } else {
            NOTHING
        };
        let sum = std::array::from_fn(|i| result[i] + kept[i]);
        self.latest = [sum, self.sides[Side::Partner.index()][place]];
        self.finish(result, sum)
    }

    /// The next row of each port's column stream.
    fn next_rows(&mut self) -> Result<[Row; 4], Fault> {
        let (size, narrow) = (self.ports.len(), self.pass.narrow);
        let (first, half) = (size * (self.blocks >> u8::from(narrow)), self.blocks % 2);
        self.blocks += 1;
        let mut rows = [Row::default(); 4];
        for (port, row) in rows.iter_mut().enumerate().take(size) {
            let column = self.pass.extent(Stream::Column(port));
            if column.bursts == 0 {
                continue;
            }
            for (i, value) in row.iter_mut().enumerate().take(size) {
                let word = *self.word(port, column, first + i)?;
                *value = match narrow {
                    true => f32::from_bits((word >> (32 * half)) as u32).into(),
                    false => f64::from_bits(word),
                };
            }
        }
        Ok(rows)
    }

    fn next_gathered(&mut self, skip: usize) -> Result<Row, Fault> {
        let size = self.ports.len();
        while self.gathered.len() < skip + size {
            let word = self.sealed_word(LIST_PORT, Stream::List, self.list_word)?;
            self.list_word += 1;
            let entry = Gather::decode(word);
            let vector = match Side::decode(GATHER_SIDE.get(word)) {
                _ if entry.from_output => self.pass.extent(Stream::Output(GATHER_PORT)),
                Some(side) => self.pass.streams[side.stream()],
                None => self.pass.extent(Stream::Input),
            };
            // The two memories would answer out of order.
            let is_on_chip = vector.start >= ON_CHIP_BEAT;
            if entry.beats > 0 && *self.gathers_on_chip.get_or_insert(is_on_chip) != is_on_chip {
                return Err(Fault::Corrupt);
            }
            for index in entry.beat * BEAT_WORDS..(entry.beat + entry.beats) * BEAT_WORDS {
                let word = *self.word(GATHER_PORT, vector, index)?;
                self.gathered.push_back(word);
            }
        }
        let mut row = Row::default();
        for (value, word) in row
            .iter_mut()
            .zip(self.gathered.drain(..skip + size).skip(skip))
        {
            *value = f64::from_bits(word);
        }
        Ok(row)
    }

    fn store(&mut self, row: Row, side: Option<(Side, usize)>) {
        if let Some((side, place)) = side {
            self.sides[side.index()][place] = row;
        } else {
            let place = self.loaded % self.rings[1].len();
            self.rings[1][place] = row;
            self.loaded += 1;
        }
    }

    fn finish(&mut self, result: Row, sum: Row) -> Result<(), Fault> {
        let size = self.ports.len();
        let (ports, written) = match self.pass.has(SPREADS) {
            true => (
                self.finished % size..self.finished % size + 1,
                self.finished / size,
            ),
            false => (0..size, self.finished),
        };
        for port in ports {
            let output = self.pass.extent(Stream::Output(port));
            let row = if port == GATHER_PORT { result } else { sum };
            if output.bursts > 0 {
                for (i, value) in row.iter().enumerate().take(size) {
                    *self.word(port, output, size * written + i)? = value.to_bits();
                }
            }
        }
        let place = self.finished % self.rings[0].len();
        self.rings[0][place] = result;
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
