//! The AXI4-Lite register map of a Vitis `ap_ctrl_hs` kernel, in bytes.

use crate::Config;

/// The bytes that the map spans.
pub const SPAN: usize = 0x1000;

/// Start, done, idle and ready.
pub const CONTROL: usize = 0x00;
/// In [`CONTROL`]: the host sets it, and it clears when the run is done.
pub const START: u32 = 1;
/// In [`CONTROL`]: set when a run ends, and cleared by reading.
pub const DONE: u32 = 2;
/// In [`CONTROL`]: no run is under way.
pub const IDLE: u32 = 4;
/// In [`CONTROL`]: as [`DONE`].
pub const READY: u32 = 8;

/// Argument 0: the program's length in words. With 0, the kernel only writes its report.
pub const PROGRAM_WORDS: usize = 0x10;
/// Argument 1, `patience` in an xclbin: cycles without progress after which the watchdog ends the
/// run.
pub const WATCHDOG_LIMIT: usize = 0x18;
/// What the host gives [`WATCHDOG_LIMIT`]: a fifth of a millisecond at 300 MHz, and hundreds of
/// times memory's latency.
pub const DEFAULT_WATCHDOG_LIMIT: u32 = 1 << 16;
/// The earlier name of [`WATCHDOG_LIMIT`].
#[deprecated(note = "use `WATCHDOG_LIMIT`")]
pub const PATIENCE: usize = WATCHDOG_LIMIT;
/// The earlier name of [`DEFAULT_WATCHDOG_LIMIT`].
#[deprecated(note = "use `DEFAULT_WATCHDOG_LIMIT`")]
pub const DEFAULT_PATIENCE: u32 = DEFAULT_WATCHDOG_LIMIT;

/// Argument `2 + buffer`: that buffer's 64-bit address.
pub const fn pointer(buffer: usize) -> usize {
    0x20 + 8 * buffer
}

/// Read only: the [`Fault`](crate::report::Fault) of the latest run, or 0. The report holds it too,
/// unless memory failed to take the report.
pub const FAULT: usize = 0x200;
/// Read only: how many words the run has logged so far.
pub const LOGGED: usize = FAULT + 4;
/// Read only: the latest of them, 64 bits.
pub const LATEST: usize = LOGGED + 4;

impl Config {
    /// How many buffers the kernel takes: each lane's ports, then the sequencer's.
    pub const fn buffers(&self) -> usize {
        self.lanes * self.block + 1
    }

    /// The buffer of a lane's port.
    pub const fn buffer(&self, lane: usize, port: usize) -> usize {
        lane * self.block + port
    }

    /// The buffer of report, program and log.
    pub const fn sequencer_buffer(&self) -> usize {
        self.buffers() - 1
    }

    /// The channel, and so the AXI master, through which a buffer is reached.
    pub const fn channel_of(&self, buffer: usize) -> usize {
        let (lane, port) = (buffer / self.block, buffer % self.block);
        if buffer == self.sequencer_buffer() {
            self.channels() - 1
        } else if self.pairs_ports() {
            2 * lane + port.saturating_sub(1)
        } else {
            buffer % self.lane_channels()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_are_spread_over_all_channels_alike_for_every_lane() {
        let users = |config: Config| {
            assert!(pointer(config.buffers()) <= FAULT);
            let mut users = vec![0; config.channels()];
            (0..config.buffers()).for_each(|buffer| users[config.channel_of(buffer)] += 1);
            users
        };
        assert_eq!(
            users(Config::U280),
            [[2, 1].repeat(13), vec![2, 2]].concat()
        );
        for &config in &Config::KNOWN[1..] {
            let lanes = vec![config.lanes_per_channel; config.channels() - 1];
            assert_eq!(users(config), [lanes, vec![1]].concat());
        }
    }
}
