//! Where things lie in the lanes' buffers. All lanes have the same map.

use ilufab_rdf::Config;
use ilufab_rdf::gather::Gather;
use ilufab_rdf::memory::{
    BEAT_WORDS, BURST_BEATS, GATHER_PORT, LIST_PORT, ON_CHIP_BEAT, ON_CHIP_BEATS, PAGE_BEATS,
};
use ilufab_rdf::native::{Direction, LaneSchedule, Placement, Sweep};
use ilufab_rdf::program::Extent;
use ilufab_rdf::slot::Kind;

use crate::options::Precision;

/// How finely the use of the lanes over time is recorded.
const PARTS_OF_A_PASS: u32 = 128;

/// A vector on one port of every lane.
#[derive(Clone, Copy, Debug)]
pub struct Vector {
    pub port: usize,
    pub extent: Extent,
    pub direction: Direction,
}

impl Vector {
    pub fn is_on_chip(&self) -> bool {
        self.extent.start >= ON_CHIP_BEAT
    }
}

/// A sweep's streams.
#[derive(Clone, Debug)]
pub struct Pass {
    pub slot_words: Extent,
    pub gather_list: Extent,
    /// For each port, its column of the blocks.
    pub columns: Vec<Extent>,
    pub precision: Precision,
    /// Whether it multiplies by their transposes.
    pub transposes: bool,
    /// Whether it gathers its own results, which must then go to the gather port.
    pub gathers_output: bool,
    pub workload: Workload,
    /// See [`LaneUse::busy`](crate::device::cycles::LaneUse::busy).
    pub busy: Vec<f64>,
}

/// The streams of a pass over blocks.
#[derive(Clone, Copy)]
pub struct BlockSchedule {
    pub slots: usize,
    pub slot_words: Extent,
    pub gather_list: Extent,
}

/// What a pass does. Operations are summed over the lanes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Workload {
    pub slots: u64,
    pub blocks: u64,
    pub units: u64,
}

impl Workload {
    /// Adds `runs` of `other`.
    pub fn add(&mut self, runs: u64, other: Self) {
        self.slots += runs * other.slots;
        self.blocks += runs * other.blocks;
        self.units += runs * other.units;
    }
}

/// Hands out extents, one after another.
#[derive(Clone, PartialEq)]
pub struct Space {
    /// The first free beat of each port.
    ends: Vec<usize>,
    /// That of the vector memory on chip.
    on_chip: usize,
    slot_port: usize,
}

impl Space {
    pub fn new(config: &Config) -> Self {
        Self {
            ends: vec![0; config.block],
            on_chip: ON_CHIP_BEAT,
            slot_port: config.slot_port(),
        }
    }

    /// How long the buffers of a port must be.
    pub fn words(&self, port: usize) -> usize {
        self.ends[port] * BEAT_WORDS
    }

    pub fn vector(&mut self, placement: &Placement, port: usize, direction: Direction) -> Vector {
        Vector {
            port,
            extent: self.take(port, placement.longest() * self.ends.len()),
            direction,
        }
    }

    /// Vectors that lie on chip if they all fit there. The host cannot reach those.
    pub fn fastest_vectors<const N: usize>(
        &mut self,
        placement: &Placement,
        port: usize,
        directions: [Direction; N],
    ) -> [Vector; N] {
        let words = placement.longest() * self.ends.len();
        let beats = Extent::holding(0, words).bursts * BURST_BEATS;
        let fit = self.on_chip + N * beats <= ON_CHIP_BEAT + ON_CHIP_BEATS;
        directions.map(|direction| {
            if !fit {
                return self.vector(placement, port, direction);
            }
            let extent = Extent::holding(self.on_chip, words);
            self.on_chip = extent.end();
            Vector {
                port,
                extent,
                direction,
            }
        })
    }

    pub fn pass(&mut self, sweep: &Sweep, precision: Precision) -> Pass {
        let [pass] = self.passes([(sweep, precision)]);
        pass
    }

    /// Passes whose blocks lie together, so that one transfer for each buffer writes them all.
    pub fn passes<const N: usize>(&mut self, sweeps: [(&Sweep, Precision); N]) -> [Pass; N] {
        let passes = sweeps.map(|(sweep, precision)| self.schedule(sweep, precision));
        passes.map(|(pass, words)| Pass {
            columns: (0..self.ends.len())
                .map(|port| self.take(port, words))
                .collect(),
            ..pass
        })
    }

    /// A pass without its columns, and the words that each of those needs.
    fn schedule(&mut self, sweep: &Sweep, precision: Precision) -> (Pass, usize) {
        let mut workload = Workload {
            slots: sweep.slots.into(),
            ..Workload::default()
        };
        let mut most_blocks = 0;
        let part_slots = sweep.slots.div_ceil(PARTS_OF_A_PASS) as usize;
        let mut operations = vec![0_u32; (sweep.slots as usize).div_ceil(part_slots)];
        for lane in &sweep.lanes {
            let mut blocks = 0_usize;
            for (now, slot) in lane.slots().enumerate() {
                blocks += usize::from(slot.kind == Kind::Block);
                workload.units += u64::from(slot.kind == Kind::Unit);
                operations[now / part_slots] += u32::from(slot.kind != Kind::Idle);
            }
            workload.blocks += blocks as u64;
            most_blocks = most_blocks.max(blocks);
        }
        let ports = self.ends.len();
        let column_words = match precision {
            Precision::F64 => ports * most_blocks,
            Precision::F32 => ports * most_blocks.div_ceil(2),
        };
        let [slot_words, gather_list] = self.words_of(&sweep.lanes);
        let pass = Pass {
            slot_words,
            gather_list,
            columns: Vec::new(),
            precision,
            transposes: false,
            gathers_output: (sweep.lanes.iter().flat_map(|lane| &lane.p_indices_addr))
                .any(|&entry| Gather::decode(entry.into()).from_output),
            workload,
            busy: operations
                .iter()
                .map(|&count| f64::from(count) / (part_slots * sweep.lanes.len()) as f64)
                .collect(),
        };
        (pass, column_words)
    }

    pub fn block_schedule(&mut self, slots: usize, lanes: &[LaneSchedule]) -> BlockSchedule {
        let [slot_words, gather_list] = self.words_of(lanes);
        BlockSchedule {
            slots,
            slot_words,
            gather_list,
        }
    }

    /// Room for the lanes' slot words, and for their gather lists.
    fn words_of(&mut self, lanes: &[LaneSchedule]) -> [Extent; 2] {
        let words = lanes.iter().map(|lane| lane.nr_offsets.len()).max();
        let entries = lanes.iter().map(|lane| lane.p_indices_addr.len()).max();
        [(self.slot_port, words), (LIST_PORT, entries)]
            .map(|(port, n)| self.take(port, n.unwrap_or(0)))
    }

    /// An extent on the gather port that starts on a page, so that its gathers may straddle bursts.
    pub fn array(&mut self, words: usize) -> Extent {
        self.ends[GATHER_PORT] = self.ends[GATHER_PORT].next_multiple_of(PAGE_BEATS);
        self.take(GATHER_PORT, words)
    }

    pub fn take(&mut self, port: usize, words: usize) -> Extent {
        let extent = Extent::holding(self.ends[port], words);
        self.ends[port] = extent.end();
        extent
    }
}
