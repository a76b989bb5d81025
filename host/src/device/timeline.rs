//! A Newton step on a board, projected from the host's measured time, the bytes and the cycles.

use serde::Serialize;

/// What is assumed of PCIe. No card has confirmed it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Bus {
    /// In each direction.
    pub bytes_per_second: f64,
    /// What a transfer or a launch takes beside its bytes or cycles.
    pub call_seconds: f64,
}

impl Default for Bus {
    fn default() -> Self {
        Self {
            bytes_per_second: 12e9,
            call_seconds: 20e-6,
        }
    }
}

impl Bus {
    fn seconds(&self, calls: u64, bytes: u64) -> f64 {
        calls as f64 * self.call_seconds + bytes as f64 / self.bytes_per_second
    }
}

/// What the driver has seen since it was given values.
#[derive(Clone, Debug, Default)]
pub struct Journal {
    /// Transfers and their bytes.
    pub uploads: [u64; 2],
    pub downloads: [u64; 2],
    /// Launches that factorise, and others.
    pub launches: [u64; 2],
    /// For each upload that went while the next was packed, the seconds that its own packing took,
    /// and its bytes.
    pub streamed: Vec<(f64, u64)>,
    /// The seconds spent in the transport: while the values were taken, and since.
    pub waited: [f64; 2],
}

/// The seconds of a Newton step, from the caller's values to a checked `x`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Timeline {
    /// Measured: checking and packing the values, and factorising them if the host does that.
    pub pack: f64,
    /// Modelled: all transfers to the board.
    pub upload: f64,
    /// The part of those two that runs side by side.
    pub overlap: f64,
    /// From the cycles: the factorisation on chip.
    pub factorise: f64,
    /// From the cycles.
    pub solve: f64,
    /// Modelled: all transfers from the board.
    pub download: f64,
    /// Measured: the true residual, and the host's other work on the vectors.
    pub residual: f64,
    /// All of these, less the overlap.
    pub total: f64,
}

impl Journal {
    /// `host` has the wall-clock seconds of taking the values and of the solves, and `kernel` the
    /// seconds of the cycles that factorised and of the others.
    pub fn timeline(&self, bus: &Bus, host: [f64; 2], kernel: [f64; 2]) -> Timeline {
        let [pack, residual] = [0, 1].map(|at| (host[at] - self.waited[at]).max(0.0));
        let [factorise, solve] = [0, 1].map(|at| kernel[at] + bus.seconds(self.launches[at], 0));
        let [upload, download] = [self.uploads, self.downloads].map(|it| bus.seconds(it[0], it[1]));
        let (mut packed, mut sent, mut apart) = (0.0, 0.0, 0.0);
        for &(packing, bytes) in &self.streamed {
            packed += packing;
            sent = f64::max(sent, packed) + bus.seconds(1, bytes);
            apart += packing + bus.seconds(1, bytes);
        }
        let overlap = apart - sent;
        Timeline {
            total: pack + upload - overlap + factorise + solve + download + residual,
            pack,
            upload,
            overlap,
            factorise,
            solve,
            download,
            residual,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_transfer_under_later_packing_is_taken_off() {
        let bus = Bus {
            bytes_per_second: 8.0,
            call_seconds: 1.0,
        };
        let journal = Journal {
            uploads: [4, 32],
            downloads: [1, 8],
            launches: [1, 2],
            // Packed by 1, 2 and 7, and so sent by 3, 5 and 9.
            streamed: vec![(1.0, 8), (1.0, 8), (5.0, 8)],
            waited: [100.0, 200.0],
        };
        let step = journal.timeline(&bus, [107.0, 203.0], [10.0, 20.0]);
        assert_eq!((step.pack, step.upload, step.overlap), (7.0, 8.0, 4.0));
        assert_eq!(step.total, 9.0 + 2.0 + 11.0 + 22.0 + 2.0 + 3.0);
    }
}
