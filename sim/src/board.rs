//! A device with its memory and its host.

use ilufab_rdf::Config;

use crate::control::Control;
use crate::memory::Channel;
use crate::{Device, Error, Fault, MemoryModel, Simulator, Traffic};

/// How long [`Board::reset`] holds the reset.
const RESET_CYCLES: u64 = 64;
/// How long a register access may take.
const ACCESS_CYCLES: u64 = 10_000;

/// A simulated card. The clock runs only within [`run`](Self::run), [`reset`](Self::reset) and
/// register accesses; the host's own reads and writes of memory take no cycles.
///
/// A port reaches only the buffers of its own channel; any other burst is answered with DECERR.
pub struct Board {
    device: Box<dyn Device>,
    model: MemoryModel,
    channels: Vec<Channel>,
    control: Control,
    reset_pin: usize,
    cycles: u64,
}

impl Board {
    /// The generated simulator of `config`, fresh from reset.
    pub fn new(config: &Config, model: MemoryModel) -> Result<Self, Error> {
        Self::with_device(Box::new(Simulator::new(config)?), model)
    }

    /// Any device with the kernel's ports, fresh from reset. Its outputs must be registered.
    pub fn with_device(device: Box<dyn Device>, model: MemoryModel) -> Result<Self, Error> {
        let exists = |index: &usize| device.port(&format!("memory.{index}.arvalid")).is_ok();
        let (ports, channels) = ((0..).take_while(exists).count(), model.channels);
        if ports > channels {
            return Err(Error::TooManyPorts { ports, channels });
        }
        let channels = (0..ports).map(|index| Channel::new(&*device, index, model));
        let mut board = Self {
            channels: channels.collect::<Result<_, _>>()?,
            control: Control::new(&*device, model.jitter)?,
            reset_pin: device.port("reset")?.offset,
            device,
            model,
            cycles: 0,
        };
        board.reset()?;
        Ok(board)
    }

    /// Makes a buffer of `bytes`, rounded up to 64, and returns its address, a multiple of 4096.
    pub fn allocate(&mut self, channel: usize, bytes: usize) -> Result<u64, Error> {
        let (capacity, fill) = (self.model.channel_bytes, self.model.fill);
        let storage = &mut self.channel(channel)?.shared.storage;
        let address = storage.allocate(bytes as u64, fill);
        address.ok_or(Error::OutOfMemory {
            channel,
            bytes,
            capacity,
        })
    }

    /// Gives back the buffer that starts at `address`.
    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        let mut channels = self.channels.iter_mut();
        let freed = channels.find_map(|channel| channel.shared.storage.free(address));
        freed.ok_or(Error::NoBuffer(address))
    }

    /// The whole buffer that starts at `address`.
    pub fn buffer_mut(&mut self, address: u64) -> Result<&mut [u64], Error> {
        let mut channels = self.channels.iter_mut();
        let buffer = channels.find_map(|channel| channel.shared.storage.buffer_mut(address));
        buffer.ok_or(Error::NoBuffer(address))
    }

    /// Copies `data` to any place within one buffer.
    pub fn write(&mut self, address: u64, data: &[u64]) -> Result<(), Error> {
        let (mut channels, words) = (self.channels.iter_mut(), data.len());
        let place = channels.find_map(|channel| channel.shared.storage.words_mut(address, words));
        let place = place.ok_or(Error::Unmapped { address, words })?;
        place.copy_from_slice(data);
        Ok(())
    }

    /// Any `words` within one buffer.
    pub fn read(&self, address: u64, words: usize) -> Result<&[u64], Error> {
        let mut channels = self.channels.iter();
        let place = channels.find_map(|channel| channel.shared.storage.words(address, words));
        place.ok_or(Error::Unmapped { address, words })
    }

    /// One AXI4-Lite write, at a byte offset.
    pub fn write_register(&mut self, offset: u32, value: u32) -> Result<(), Error> {
        self.access(offset, Some(value)).map(drop)
    }

    /// One AXI4-Lite read, at a byte offset.
    pub fn read_register(&mut self, offset: u32) -> Result<u32, Error> {
        self.access(offset, None)
    }

    /// Lets the clock run.
    pub fn run(&mut self, cycles: u64) -> Result<(), Error> {
        (0..cycles).try_for_each(|_| self.tick())
    }

    /// Resets the design and drops every burst in flight. Buffers and faults stay.
    pub fn reset(&mut self) -> Result<(), Error> {
        for port in self.device.ports().iter().filter(|port| port.is_input) {
            self.device.pins()[port.words()].fill(0);
        }
        self.channels.iter_mut().for_each(Channel::reset);
        self.device.pins()[self.reset_pin] = 1;
        (0..RESET_CYCLES).try_for_each(|_| self.device.tick())?;
        self.device.pins()[self.reset_pin] = 0;
        self.cycles += RESET_CYCLES;
        Ok(())
    }

    /// Arranges for a channel to fail.
    pub fn inject(&mut self, channel: usize, fault: Fault) -> Result<(), Error> {
        let now = self.cycles;
        self.channel(channel)?.inject(fault, now);
        Ok(())
    }

    /// Ends every injected fault.
    pub fn heal(&mut self) {
        self.channels.iter_mut().for_each(Channel::heal);
    }

    /// What its memory can do.
    pub fn memory(&self) -> &MemoryModel {
        &self.model
    }

    /// Clock cycles since the board was made.
    pub fn cycles(&self) -> u64 {
        self.cycles
    }

    /// What each channel has done since the board was made.
    pub fn traffic(&self) -> Vec<Traffic> {
        let channels = self.channels.iter();
        channels.map(|channel| channel.shared.traffic).collect()
    }

    fn channel(&mut self, index: usize) -> Result<&mut Channel, Error> {
        self.channels.get_mut(index).ok_or(Error::NoChannel(index))
    }

    fn tick(&mut self) -> Result<(), Error> {
        let (pins, cycle) = (self.device.pins(), self.cycles);
        for (channel, memory) in self.channels.iter_mut().enumerate() {
            if let Err(violation) = memory.step(pins, cycle) {
                return Err(Error::Protocol {
                    channel,
                    cycle,
                    violation,
                });
            }
        }
        self.cycles += 1;
        self.device.tick()
    }

    fn access(&mut self, offset: u32, value: Option<u32>) -> Result<u32, Error> {
        if u64::from(offset) >= self.control.span {
            return Err(Error::RegisterRefused(offset));
        }
        let outcome = self.transact(offset, value);
        self.control.end(self.device.pins());
        outcome
    }

    fn transact(&mut self, offset: u32, value: Option<u32>) -> Result<u32, Error> {
        let mut access = self.control.begin(self.device.pins(), offset, value);
        for cycle in self.cycles..self.cycles + ACCESS_CYCLES {
            let answer = self.control.step(&mut access, self.device.pins());
            let answer = answer.map_err(|violation| Error::ControlProtocol { cycle, violation })?;
            self.tick()?;
            if let Some(answer) = answer {
                return answer.ok_or(Error::RegisterRefused(offset));
            }
        }
        Err(Error::RegisterTimeout(offset))
    }
}
