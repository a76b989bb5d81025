//! What the hardware counts.

use std::collections::BTreeMap;

use serde::Serialize;

/// Clock cycles, as counted by the hardware.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cycles {
    /// Of all runs together.
    pub total: u64,
    /// Of the factorisation on chip, with the making of the sweeps' blocks. It is part of `setup`.
    pub factor: u64,
    /// Of one preconditioner apply, or of one triangular solve.
    pub apply: u64,
    /// Of one iteration, where the loop ran on chip.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iteration: Option<f64>,
    /// Where the total went: `useful`, `padding`, `bubbles`, `memory`, `vector` and `setup`.
    pub breakdown: BTreeMap<&'static str, u64>,
    /// Of all `lower`, `upper` and `product` sweeps.
    pub sweeps: BTreeMap<&'static str, u64>,
    /// For each memory channel of the lanes, the cycles in which a lane waited for it.
    pub channel_stalls: Vec<u64>,
    /// How full the sweeps' schedules are.
    #[serde(skip)]
    pub lane_use: Vec<LaneUse>,
    /// What crossed the bus meanwhile, as the host counted it.
    #[serde(skip)]
    #[doc(hidden)]
    pub traffic: Traffic,
}

/// What a Newton step moves over the bus, without what is sent once for a pattern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Traffic {
    /// Bytes to the board.
    pub to_device: u64,
    /// Bytes from it.
    pub from_device: u64,
    /// Transfers and launches.
    #[serde(skip)]
    pub calls: u64,
}

/// How busy a sweep keeps the lanes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LaneUse {
    /// `lower`, `upper` or `product`.
    pub sweep: &'static str,
    /// Its length.
    pub slots: u64,
    /// For equal parts of that, the share of the lanes' slots that hold an operation.
    pub busy: Vec<f64>,
}
