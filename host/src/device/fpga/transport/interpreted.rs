use std::ops::{ControlFlow, Range};

use ilufab_rdf::{Config, interpreter};

use super::interface::{Transport, Watch};
use crate::error::Result;
use crate::sparse::memory;

/// The software interpreter in a kernel's place: the hardware's bits, but no cycles.
pub struct Interpreted {
    config: Config,
    buffers: Vec<Vec<u64>>,
}

impl Interpreted {
    /// An interpreter of `config`.
    pub fn new(config: &Config) -> Self {
        Self {
            config: *config,
            buffers: Vec::new(),
        }
    }
}

impl Transport for Interpreted {
    fn allocate(&mut self, words: &[usize]) -> Result<()> {
        self.buffers = words
            .iter()
            .map(|&words| memory::zeros(words))
            .collect::<Result<_, _>>()?;
        Ok(())
    }

    fn host(&mut self) -> Vec<&mut [u64]> {
        self.buffers.iter_mut().map(Vec::as_mut_slice).collect()
    }

    fn upload(&mut self, _: &[(usize, Range<usize>)]) -> Result<()> {
        Ok(())
    }

    fn download(&mut self, _: &[(usize, Range<usize>)]) -> Result<()> {
        Ok(())
    }

    fn launch(&mut self, program_words: usize, _: &mut Watch) -> Result<ControlFlow<()>> {
        interpreter::run(&self.config, &mut self.buffers, program_words);
        Ok(ControlFlow::Continue(()))
    }

    fn describe(&self) -> String {
        format!("{}, interpreted in software", self.config.name)
    }
}
