//! The simulator that the build script generates from the design.

#[macro_use]
mod design;
mod rest;
#[cfg(test)]
pub(crate) mod tests;

use ilufab_rdf::Config;

use crate::device::pin_count;
use crate::{Device, Error, Port};
use design::{Batch, Design, Group};

designs!(kernels, "/kernels.rs");

/// The rust-hdl design, compiled to straight-line code. All its state starts as zero.
pub struct Simulator {
    design: &'static Design,
    state: Vec<u64>,
    pin_count: usize,
    /// For each batch of the design, the state of its instances.
    batches: Vec<Vec<Group>>,
}

impl Simulator {
    /// The kernel, in one of [`Config::KNOWN`].
    pub fn new(config: &Config) -> Result<Self, Error> {
        let design = kernels::DESIGNS.iter().find(|entry| entry.0 == config.name);
        let design = design.filter(|_| Config::KNOWN.contains(config));
        Ok(Self::of(&design.ok_or(Error::NotBuilt(config.name))?.1))
    }

    fn of(design: &'static Design) -> Self {
        let mut simulator = Self {
            design,
            state: vec![0; design.code.words],
            pin_count: pin_count(design.ports),
            batches: design.batches.iter().map(Batch::groups).collect(),
        };
        simulator.settle();
        simulator
    }

    fn settle(&mut self) {
        for (batch, groups) in self.design.batches.iter().zip(&mut self.batches) {
            groups
                .iter_mut()
                .for_each(|group| batch.settle(group, &mut self.state));
        }
        (self.design.code.settle)(&mut self.state);
    }
}

impl Device for Simulator {
    fn ports(&self) -> &'static [Port] {
        self.design.ports
    }

    fn pins(&mut self) -> &mut [u64] {
        &mut self.state[..self.pin_count]
    }

    fn tick(&mut self) -> Result<(), Error> {
        (self.design.code.step)(&mut self.state);
        for (batch, groups) in self.design.batches.iter().zip(&mut self.batches) {
            groups
                .iter_mut()
                .for_each(|group| batch.step(group, &self.state));
        }
        self.settle();
        Ok(())
    }
}
