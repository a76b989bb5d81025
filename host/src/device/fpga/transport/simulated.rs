use std::io::Write;
use std::ops::{ControlFlow, Range};

use ilufab_rdf::report::Fault;
use ilufab_rdf::{Config, registers};
use ilufab_sim::{Board, MemoryModel, Simulator, Waveform};

use super::interface::{Transport, Watch};
use crate::error::{Error, Result};

/// Cycles between two looks at the registers: fewer than any half step takes.
const POLL_CYCLES: u64 = 256;

/// The simulated board, reached through its control port and its memory alone.
pub struct Simulated {
    config: Config,
    board: Board,
    /// Each buffer's address on the board, and its copy on the host.
    buffers: Vec<(u64, Vec<u64>)>,
}

impl From<ilufab_sim::Error> for Error {
    fn from(error: ilufab_sim::Error) -> Self {
        Self::Device(format!("the simulation failed: {error}"))
    }
}

impl Simulated {
    /// The generated simulator of `config`, on that memory.
    pub fn new(config: &Config, memory: MemoryModel) -> Result<Self> {
        Ok(Self::on(config, Board::new(config, memory)?))
    }

    /// [`Self::new`], writing every port of every cycle to `vcd`.
    pub fn recording(
        config: &Config,
        memory: MemoryModel,
        vcd: impl Write + Send + 'static,
    ) -> Result<Self> {
        let device = Waveform::new(Box::new(Simulator::new(config)?), vcd)?;
        Ok(Self::on(
            config,
            Board::with_device(Box::new(device), memory)?,
        ))
    }

    /// Any board, whose buffers are laid out for `config`.
    pub fn on(config: &Config, board: Board) -> Self {
        Self {
            config: *config,
            board,
            buffers: Vec::new(),
        }
    }

    /// The board.
    pub fn board(&mut self) -> &mut Board {
        &mut self.board
    }

    /// Where a buffer lies on the board.
    pub fn address(&self, buffer: usize) -> Option<u64> {
        Some(self.buffers.get(buffer)?.0)
    }

    fn write(&mut self, register: usize, value: u32) -> Result<()> {
        Ok(self.board.write_register(register as u32, value)?)
    }

    fn read(&mut self, register: usize) -> Result<u32> {
        Ok(self.board.read_register(register as u32)?)
    }
}

impl Transport for Simulated {
    fn allocate(&mut self, words: &[usize]) -> Result<()> {
        for (address, _) in self.buffers.drain(..) {
            self.board.free(address)?;
        }
        for (buffer, &words) in words.iter().enumerate() {
            let address = (self.board).allocate(self.config.channel_of(buffer), 8 * words)?;
            self.buffers
                .push((address, crate::sparse::memory::zeros(words)?));
            self.write(registers::pointer(buffer), address as u32)?;
            self.write(registers::pointer(buffer) + 4, (address >> 32) as u32)?;
        }
        Ok(())
    }

    fn host(&mut self) -> Vec<&mut [u64]> {
        let buffers = self.buffers.iter_mut();
        buffers.map(|(_, copy)| copy.as_mut_slice()).collect()
    }

    fn upload(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()> {
        for (buffer, words) in parts {
            let (address, copy) = &self.buffers[*buffer];
            self.board.buffer_mut(*address)?[words.clone()].copy_from_slice(&copy[words.clone()]);
        }
        Ok(())
    }

    fn download(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()> {
        for (buffer, words) in parts {
            let (address, copy) = &mut self.buffers[*buffer];
            copy[words.clone()].copy_from_slice(&self.board.buffer_mut(*address)?[words.clone()]);
        }
        Ok(())
    }

    fn launch(&mut self, program_words: usize, watch: &mut Watch) -> Result<ControlFlow<()>> {
        self.write(registers::PROGRAM_WORDS, program_words as u32)?;
        self.write(registers::WATCHDOG_LIMIT, registers::DEFAULT_WATCHDOG_LIMIT)?;
        self.write(registers::CONTROL, registers::START)?;
        let mut seen = 0;
        loop {
            self.board.run(POLL_CYCLES)?;
            if self.read(registers::CONTROL)? & registers::DONE != 0 {
                return Ok(ControlFlow::Continue(()));
            }
            let logged = self.read(registers::LOGGED)?;
            if logged > seen {
                seen = logged;
                let low = u64::from(self.read(registers::LATEST)?);
                let high = u64::from(self.read(registers::LATEST + 4)?);
                if watch(logged as usize, high << 32 | low).is_break() {
                    self.board.reset()?;
                    return Ok(ControlFlow::Break(()));
                }
            }
        }
    }

    fn fault(&mut self) -> Option<Fault> {
        Fault::decode(self.read(registers::FAULT).ok()? as usize)
    }

    fn channel_bytes(&self) -> usize {
        self.board.memory().channel_bytes as usize
    }

    fn describe(&self) -> String {
        let Config { name, lanes, .. } = self.config;
        let plural = if lanes == 1 { "" } else { "s" };
        format!("{name}, {lanes} lane{plural}, simulated cycle by cycle")
    }
}
