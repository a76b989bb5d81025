//! RDF files: buffers of either layout, with the order of their rows, in a checksummed frame.
//!
//! The types here are version 1 of the format, field by field (`docs/rdf-files.md`). A change to
//! one of them, or to [`opm::Buffers`], is a new version.

mod blocks;
mod frame;
mod native;

use std::io::Read;

use serde::{Deserialize, Serialize};

pub use blocks::{Blocks, Place};
pub use native::Native;

use crate::opm;

/// The version that is written, and the newest that is read.
pub const VERSION: u32 = 1;

/// What an RDF file holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    /// For each block row of the buffers, the row of the original matrix.
    pub from_order: Vec<u32>,
    /// The buffers.
    pub layout: Layout,
}

/// Buffers, and the hardware that they were made for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "a file has just one")]
pub enum Layout {
    /// For ilufab's kernel.
    Native(Native),
    /// For OPM's kernel.
    Opm {
        /// The limits of that kernel's build.
        limits: opm::Limits,
        /// The arrays.
        buffers: opm::Buffers,
    },
}

/// Why bytes are not an RDF file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("not an RDF file: it does not begin with the magic number")]
    Magic,
    #[error("the file is corrupt: it was copied as text, which changed its bytes")]
    CopiedAsText,
    #[error(
        "the file has format version {0}, and this release reads version {VERSION}; it is \
         corrupt, or needs a newer ilufab"
    )]
    Version(u32),
    #[error("the file is cut short or corrupt: it has {found} bytes, and needs {needed}")]
    Cut { found: u64, needed: u64 },
    #[error("the file is corrupt: it goes on after the {0} bytes that it declares")]
    Trailing(u64),
    #[error("the file is corrupt: its checksum does not match")]
    Checksum,
    #[error("the file is malformed: {0}")]
    Malformed(String),
    #[error(transparent)]
    Opm(#[from] opm::Error),
}

fn require(holds: bool, fault: &str) -> Result<(), Error> {
    match holds {
        true => Ok(()),
        false => Err(Error::Malformed(fault.into())),
    }
}

impl File {
    /// The bytes of the file.
    pub fn to_bytes(&self) -> Vec<u8> {
        frame::wrap(&frame::serialise(self))
    }

    /// Reads and validates a file. Memory follows what it holds, never what it declares.
    pub fn read(source: impl Read) -> Result<Self, Error> {
        let file: Self = frame::deserialise(&frame::unwrap(source)?)?;
        file.validate()?;
        Ok(file)
    }

    /// Checks all but a native file's schedule, which is [proved when it is used](Native::fit).
    pub fn validate(&self) -> Result<(), Error> {
        let rows = match &self.layout {
            Layout::Native(native) => native
                .blocks
                .validate()
                .map(|()| native.blocks.rows as usize)?,
            Layout::Opm { limits, buffers } => buffers.validate(limits)?.iter().sum(),
        };
        require(rows > 0, "it has no rows")?;
        let mut order = self.from_order.clone();
        order.sort_unstable();
        require(
            order.into_iter().map(|row| row as usize).eq(0..rows),
            "the order does not hold each block row once",
        )
    }

    /// The side of a block.
    pub fn block_size(&self) -> usize {
        match &self.layout {
            Layout::Native(native) => native.blocks.block as usize,
            Layout::Opm { .. } => opm::BLOCK,
        }
    }
}
