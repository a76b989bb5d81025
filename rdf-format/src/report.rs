//! The burst that the kernel writes at the end of every run.

use crate::Config;
use crate::field::Field;

/// Counts changes to any word, latency or address that the hardware depends on.
pub const LAYOUT_VERSION: usize = 3;

/// The word that holds [`Config::identity`], in every layout version.
pub const IDENTITY: usize = 0;
/// The word that holds [`FAULT`], [`CODE`] and [`LOGGED`].
pub const STATUS: usize = 1;
/// The first counter: each account's cycles, each account's slots, then each port's waits.
pub const COUNTERS: usize = 2;

/// The [`Fault`], or 0.
pub const FAULT: Field = Field::at(0, 8);
/// The code with which the program halted.
pub const CODE: Field = FAULT.then(8);
/// How many words the program logged.
pub const LOGGED: Field = Field::at(32, 32);

const VERSION: Field = Field::at(40, 8);
const MAGIC: Field = VERSION.then(16);
const ILUFAB: usize = 0x11FA;

impl Config {
    /// A word that differs between any two builds that cannot run each other's buffers.
    pub const fn identity(&self) -> u64 {
        Field::at(0, 4).put(self.block)
            | Field::at(4, 6).put(self.lanes)
            | Field::at(10, 2).put(self.lanes_per_channel)
            | Field::at(12, 14).put(self.result_rows)
            | Field::at(26, 14).put(self.gathered_rows)
            | VERSION.put(LAYOUT_VERSION)
            | MAGIC.put(ILUFAB)
    }
}

/// Why the hardware gave up a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// Nothing moved for the whole of [`WATCHDOG_LIMIT`](crate::registers::WATCHDOG_LIMIT).
    #[error("the watchdog found no progress: memory does not answer, or a buffer is corrupt")]
    Watchdog = 1,
    /// A read or write got an error response.
    #[error("memory gave an AXI error response")]
    Bus = 2,
    /// A word failed its parity, or was no instruction.
    #[error("a slot, gather entry or instruction is corrupt")]
    Corrupt = 3,
}

/// What cycles are booked to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Account {
    /// Loading the program, and work outside its loop. A run starts here.
    Setup,
    /// Sweeps with L.
    Lower,
    /// Sweeps with U and the pivots.
    Upper,
    /// Products with the operator.
    Product,
    /// Vector updates, dot products and scalar arithmetic.
    Vector,
}

/// How many accounts there are.
pub const ACCOUNTS: usize = Account::Vector as usize + 1;

/// Why a report cannot be taken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReportError {
    /// The kernel wrote nothing, or something else than a report.
    #[error("the device gave no valid answer")]
    Absent,
    /// The kernel is another build.
    #[error(
        "the device holds {} with layout version {version}, but the buffers are for {expected} \
         with layout version {LAYOUT_VERSION}",
        found.unwrap_or("an unknown configuration")
    )]
    Mismatch {
        /// The device's configuration.
        found: Option<&'static str>,
        /// The device's layout version.
        version: usize,
        /// The host's configuration.
        expected: &'static str,
    },
    /// The kernel gave up.
    #[error(transparent)]
    Fault(#[from] Fault),
}

/// The report of a run that the program ended itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// See [`CODE`].
    pub code: usize,
    /// See [`LOGGED`].
    pub logged: usize,
    /// Cycles by [`Account`], from the start to the writing of this report.
    pub cycles: [u64; ACCOUNTS],
    /// Slots issued, by [`Account`].
    pub slots: [u64; ACCOUNTS],
    /// For each lane's buffers, the cycles in which the lane waited for that port.
    pub waits: Vec<u64>,
}

impl Report {
    /// Reads the report that a kernel of `config` should have written.
    pub fn decode(
        config: &Config,
        words: &[u64; crate::memory::BURST_WORDS],
    ) -> Result<Self, ReportError> {
        let identity = words[IDENTITY];
        if MAGIC.get(identity) != ILUFAB {
            return Err(ReportError::Absent);
        }
        if identity != config.identity() {
            let shape = Field::at(0, VERSION.offset);
            return Err(ReportError::Mismatch {
                found: Config::KNOWN
                    .iter()
                    .find(|known| shape.get(known.identity()) == shape.get(identity))
                    .map(|known| known.name),
                version: VERSION.get(identity),
                expected: config.name,
            });
        }
        let status = words[STATUS];
        if let Some(fault) = Fault::decode(FAULT.get(status)) {
            return Err(fault.into());
        }
        let counters = &words[COUNTERS..];
        Ok(Self {
            code: CODE.get(status),
            logged: LOGGED.get(status),
            cycles: std::array::from_fn(|account| counters[account]),
            slots: std::array::from_fn(|account| counters[ACCOUNTS + account]),
            waits: counters[2 * ACCOUNTS..][..config.sequencer_buffer()].to_vec(),
        })
    }
}

impl Fault {
    /// The fault with this code, if it is one.
    pub fn decode(code: usize) -> Option<Self> {
        [Self::Watchdog, Self::Bus, Self::Corrupt]
            .into_iter()
            .find(|&fault| fault as usize == code)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blank_report_another_build_and_a_fault_are_told_apart() {
        let mut words = [0; 64];
        let decode = |words: &_| Report::decode(&Config::U280, words).map(|report| report.code);
        assert_eq!(decode(&words), Err(ReportError::Absent));
        words[IDENTITY] = Config::SMALL.identity();
        let message = decode(&words).unwrap_err().to_string();
        assert!(message.contains("holds small") && message.contains("for u280"));
        words[IDENTITY] = Config::U280.identity();
        words[STATUS] = CODE.put(7);
        assert_eq!(decode(&words), Ok(7));
        words[STATUS] = FAULT.put(Fault::Bus as usize);
        assert_eq!(decode(&words), Err(Fault::Bus.into()));
    }
}
