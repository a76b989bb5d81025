//! Two devices run as one.

use crate::device::pin_count;
use crate::{Device, Error, Port};

/// Gives two devices the same inputs, and fails on the first cycle in which any output differs.
pub struct Lockstep {
    first: Box<dyn Device>,
    second: Box<dyn Device>,
    input_words: usize,
    cycle: u64,
}

impl Lockstep {
    /// Both devices must be new.
    pub fn new(first: Box<dyn Device>, second: Box<dyn Device>) -> Result<Self, Error> {
        if first.ports() != second.ports() {
            return Err(Error::DifferentPorts);
        }
        let mut pair = Self {
            input_words: pin_count(first.ports().iter().filter(|port| port.is_input)),
            first,
            second,
            cycle: 0,
        };
        pair.compare()?;
        Ok(pair)
    }

    fn compare(&mut self) -> Result<(), Error> {
        let ports = self.first.ports();
        let (first, second) = (self.first.pins(), self.second.pins());
        if first == second {
            return Ok(());
        }
        let differs = |port: &&Port| first[port.words()] != second[port.words()];
        let port = ports.iter().find(differs).ok_or(Error::DifferentPorts)?;
        Err(Error::Mismatch {
            cycle: self.cycle,
            port: port.name,
            first: first[port.words()].into(),
            second: second[port.words()].into(),
        })
    }
}

impl Device for Lockstep {
    fn ports(&self) -> &'static [Port] {
        self.first.ports()
    }

    fn pins(&mut self) -> &mut [u64] {
        self.first.pins()
    }

    fn tick(&mut self) -> Result<(), Error> {
        let inputs = ..self.input_words;
        self.second.pins()[inputs].copy_from_slice(&self.first.pins()[inputs]);
        self.first.tick()?;
        self.second.tick()?;
        self.cycle += 1;
        self.compare()
    }
}
