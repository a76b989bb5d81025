//! Named choices of the hardware generator's parameters.

/// One build of the hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    /// What `--config` calls it.
    pub name: &'static str,
    /// The side of the block that a lane multiplies each cycle. Smaller blocks are padded.
    pub block: usize,
    /// How many blocks are multiplied each cycle.
    pub lanes: usize,
    /// How many lanes take turns on one set of `block` memory channels.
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
        lanes: 9,
        lanes_per_channel: 1,
        result_rows: 384,
        gathered_rows: 512,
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
        ..Self::U280
    };

    /// Sixteen lanes, two to a channel, for factors stored as `f32`.
    pub const U280_WIDE: Self = Self {
        name: "u280-wide",
        lanes: 16,
        lanes_per_channel: 2,
        result_rows: 192,
        gathered_rows: 320,
        ..Self::U280
    };

    /// `u280` with an operand window of under 1,024 rows.
    pub const U280_LEAN: Self = Self {
        name: "u280-lean",
        result_rows: 48,
        gathered_rows: 64,
        ..Self::U280
    };

    /// Every configuration. The hardware reports its own place in this list.
    pub const ALL: [Self; 5] = [
        Self::U280,
        Self::SMALL,
        Self::U280_B4,
        Self::U280_WIDE,
        Self::U280_LEAN,
    ];

    /// The configuration of that name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|config| config.name == name)
    }

    /// AXI masters, one for each memory channel: the lanes' first, the sequencer's last.
    pub const fn channels(&self) -> usize {
        self.lanes / self.lanes_per_channel * self.block + 1
    }

    /// Rows that the operand window holds in all.
    pub const fn window_rows(&self) -> usize {
        self.lanes * (self.result_rows + self.gathered_rows)
    }
}
