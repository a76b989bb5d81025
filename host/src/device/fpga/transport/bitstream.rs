//! An xclbin file that holds ilufab's kernel.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use ilufab_rdf::Config;
use ilufab_rdf::memory::{ADDRESS_BITS, BEAT_WORDS};
use ilufab_rdf::xclbin::Xclbin;

use crate::error::{Error, Result};

/// An xclbin whose kernel takes the arguments that this version gives.
pub struct Bitstream {
    pub(super) path: PathBuf,
    pub(super) bytes: Vec<u8>,
    pub(super) metadata: Xclbin,
    config: Config,
}

impl Bitstream {
    /// Reads what Vitis has linked, or the simulated device's xclbin.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let useless = |why: &dyn Display| {
            Error::Device(format!(
                "{}: {why}; `ilufab package` writes the project that builds the xclbin",
                path.display()
            ))
        };
        let bytes = std::fs::read(path).map_err(|error| useless(&error))?;
        let metadata = Xclbin::read(&bytes).map_err(|error| useless(&error))?;
        let fits = |config: &Config| {
            let (linked, wanted) = (metadata.arguments.iter(), config.arguments().into_iter());
            let linked = linked.map(|it| (it.name.clone(), it.bytes, it.bank.is_some()));
            linked.eq(wanted.map(|it| (it.name, it.bytes, it.channel.is_some())))
        };
        let config = metadata.config.filter(fits);
        Ok(Self {
            config: config.ok_or_else(|| useless(&"its kernel is of another version of ilufab"))?,
            path: path.into(),
            bytes,
            metadata,
        })
    }

    /// The configuration that it was built from.
    pub fn config(&self) -> Config {
        self.config
    }

    /// The clock at which the kernel runs, if the xclbin states it.
    pub fn clock_mhz(&self) -> Option<usize> {
        self.metadata.clock_mhz
    }

    /// The smallest bank that a buffer is linked to, as far as the kernel's addresses reach.
    pub(super) fn bank_bytes(&self) -> usize {
        let banks = self.metadata.arguments.iter().filter_map(|it| it.bank);
        let reach = (8 * BEAT_WORDS as u64) << ADDRESS_BITS;
        banks.map(|bank| bank.bytes).fold(reach, u64::min) as usize
    }
}
