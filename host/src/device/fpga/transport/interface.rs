//! What every way to a kernel offers.

use std::any::Any;
use std::ops::{ControlFlow, Range};

use ilufab_rdf::card::CLOCK_MHZ;
use ilufab_rdf::memory::CHANNEL_BYTES;
use ilufab_rdf::report::Fault;

use crate::error::{Error, Result};

/// Is told how many words a running program has logged, and the latest; it may cancel the run.
pub type Watch<'a> = dyn FnMut(usize, u64) -> ControlFlow<()> + 'a;

/// Writes the words of the part with that index.
pub type Fill<'a> = dyn FnMut(usize, &mut [u64]) + 'a;

/// A kernel with buffers in its memory, and a copy of each on the host.
pub trait Transport: Any + Send {
    /// Makes the kernel's buffers, of these numbers of words, in place of any earlier ones. The
    /// host's copies and the board's start as zeros.
    fn allocate(&mut self, words: &[usize]) -> Result<()>;

    /// The host's copies. There are none if the board has been given up.
    fn host(&mut self) -> Vec<&mut [u64]>;

    /// Copies these words of these buffers to the board.
    fn upload(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()>;

    /// Has `fill` write each part in turn, and copies it to the board. A board's transfers run while
    /// the later parts are filled.
    fn fill_and_upload(&mut self, parts: &[(usize, Range<usize>)], fill: &mut Fill) -> Result<()> {
        for (index, (buffer, words)) in parts.iter().enumerate() {
            fill(index, &mut self.host()[*buffer][words.clone()]);
        }
        self.upload(parts)
    }

    /// Copies these words of these buffers from the board.
    fn download(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()>;

    /// Starts the kernel and waits for it. A transport that can see a running kernel's registers
    /// calls `watch` as the log grows, and breaks if that does.
    fn launch(&mut self, program_words: usize, watch: &mut Watch) -> Result<ControlFlow<()>>;

    /// The kernel's fault register, if it can be read.
    fn fault(&mut self) -> Option<Fault> {
        None
    }

    /// The capacity of a memory channel.
    fn channel_bytes(&self) -> usize {
        CHANNEL_BYTES
    }

    /// About the most cycles that one launch of a solve should take: a quarter of a second.
    fn launch_cycles(&self) -> u64 {
        CLOCK_MHZ as u64 * 1_000_000 / 4
    }

    /// What it reaches, for people to read.
    fn describe(&self) -> String;
}

/// The error for a board that has been given up.
pub fn unusable() -> Error {
    Error::Device("the card is out of use after an earlier failure".into())
}
