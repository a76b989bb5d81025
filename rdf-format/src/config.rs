//! Named choices of the hardware generator's parameters.

use crate::memory::{CHANNELS, GATHER_PORT, SLOT_PORT};

/// One build of the hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    /// What `--config` calls it.
    pub name: &'static str,
    /// The side of the block that a lane multiplies each cycle. Smaller blocks are padded.
    pub block: usize,
    /// How many blocks are multiplied each cycle.
    pub lanes: usize,
    /// How many lanes take turns on one set of memory channels.
    pub lanes_per_channel: usize,
    /// How many of its latest results a lane keeps in the operand window.
    pub result_rows: usize,
    /// How many rows fetched from memory a lane keeps in the operand window.
    pub gathered_rows: usize,
}

impl Config {
    /// The default: as many 3x3 lanes as 28 HBM channels feed.
    pub const U280: Self = Self {
        name: "u280",
        block: 3,
        lanes: 14,
        lanes_per_channel: 1,
        result_rows: 256,
        gathered_rows: 320,
    };

    /// One lane, with about the multipliers and bandwidth of OPM's kernel.
    pub const SMALL: Self = Self {
        name: "small",
        lanes: 1,
        result_rows: 4096,
        gathered_rows: 4096,
        ..Self::U280
    };

    /// 4x4 blocks, for thermal and solvent models.
    pub const U280_B4: Self = Self {
        name: "u280-b4",
        block: 4,
        lanes: 6,
        result_rows: 512,
        gathered_rows: 512,
        ..Self::U280
    };

    /// Sixteen lanes, two to a channel, for factors stored as `f32`. `u280` is faster.
    pub const U280_WIDE: Self = Self {
        name: "u280-wide",
        lanes: 16,
        lanes_per_channel: 2,
        result_rows: 192,
        gathered_rows: 320,
        ..Self::U280
    };

    /// Nine lanes, with an operand window of under 1,024 rows.
    pub const U280_LEAN: Self = Self {
        name: "u280-lean",
        lanes: 9,
        result_rows: 48,
        gathered_rows: 64,
        ..Self::U280
    };

    /// Eight lanes on the twelve channels that an Alveo U50's power is known to keep busy.
    pub const U50: Self = Self {
        name: "u50",
        lanes: 8,
        ..Self::U280_WIDE
    };

    /// The first five of [`Self::KNOWN`].
    pub const ALL: [Self; 5] = *Self::KNOWN.first_chunk().unwrap();

    /// Every configuration.
    pub const KNOWN: &[Self] = &[
        Self::U280,
        Self::SMALL,
        Self::U280_B4,
        Self::U280_WIDE,
        Self::U280_LEAN,
        Self::U50,
    ];

    /// The configuration of that name.
    pub fn named(name: &str) -> Option<Self> {
        Self::KNOWN.iter().find(|it| it.name == name).copied()
    }

    /// AXI masters, one for each memory channel. The sequencer uses the last, which is its own
    /// unless the lanes need them all.
    pub const fn channels(&self) -> usize {
        self.lane_channels() + (self.lane_channels() != CHANNELS) as usize
    }

    /// The channels that the lanes use.
    pub const fn lane_channels(&self) -> usize {
        self.lanes / self.lanes_per_channel * (self.block - self.pairs_ports() as usize)
    }

    /// Whether a lane's first two ports share a channel, for want of one for each.
    pub const fn pairs_ports(&self) -> bool {
        self.block == 3 && self.lanes_per_channel == 1 && self.lanes * self.block >= CHANNELS
    }

    /// The port that holds a lane's slot words: one that has a channel to itself.
    pub const fn slot_port(&self) -> usize {
        match self.pairs_ports() {
            true => GATHER_PORT,
            false => SLOT_PORT,
        }
    }

    /// Rows that the operand window holds in all.
    pub const fn window_rows(&self) -> usize {
        self.lanes * (self.result_rows + self.gathered_rows)
    }
}
