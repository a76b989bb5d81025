//! The ways to reach a kernel.

mod card;
mod interpreted;
#[cfg(feature = "sim")]
mod simulated;

use std::any::Any;
use std::ops::{ControlFlow, Range};

pub use card::{Bitstream, Fpga};
use ilufab_rdf::memory::CHANNEL_BYTES;
use ilufab_rdf::report::Fault;
pub use interpreted::Interpreted;
#[cfg(feature = "sim")]
pub use simulated::Simulated;

use crate::error::{Error, Result};
use crate::options::{BackendKind, Options};

/// Is told how many words a running program has logged, and the latest; it may cancel the run.
pub type Watch<'a> = dyn FnMut(usize, u64) -> ControlFlow<()> + 'a;

/// A kernel with buffers in its memory, and a copy of each on the host.
pub trait Transport: Any + Send {
    /// Makes the kernel's buffers, of these numbers of words, in place of any earlier ones. The
    /// host's copies and the board's start as zeros.
    fn allocate(&mut self, words: &[usize]) -> Result<()>;

    /// The host's copies.
    fn host(&mut self) -> Vec<&mut [u64]>;

    /// Copies these words of these buffers to the board.
    fn upload(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()>;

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

    /// What it reaches, for people to read.
    fn describe(&self) -> String;
}

/// The transport of the back end that `options` names. A board also needs a file: see
/// [`Fpga::open`].
pub fn connect(options: &Options) -> Result<Box<dyn Transport>> {
    match options.backend {
        #[cfg(feature = "sim")]
        BackendKind::Sim => Ok(Box::new(Simulated::new(
            &options.config,
            Default::default(),
        )?)),
        #[cfg(not(feature = "sim"))]
        BackendKind::Sim => Err(Error::Device(
            "this build has no simulator; turn on the feature `sim`".into(),
        )),
        BackendKind::Fpga => Err(Error::Device(
            "the fpga back end needs a bitstream: name it with --xclbin, or the library's \
             equivalent; `ilufab package` writes the project that builds it"
                .into(),
        )),
        other => Err(Error::Unsupported(format!(
            "the {other} back end does not run the hardware's buffers; sim and fpga do"
        ))),
    }
}
