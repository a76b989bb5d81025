//! Runs one block on rust-hdl's own evaluation, a clock cycle at a time, for tests.

#[cfg(test)]
pub(crate) mod memory;
#[cfg(test)]
mod values;

use std::ops::{Deref, DerefMut};

use crate::prelude::*;
#[cfg(test)]
pub(crate) use values::{doubles, extent, row};

/// Propagates a block's inputs without a clock edge.
pub fn settle(block: &mut impl Block) {
    block.update_all();
    while block.has_changed() {
        block.update_all();
    }
}

/// A block with its clock in hand. Set inputs, [`tick`](Self::tick), read outputs.
pub struct Bench<B> {
    block: B,
    clock: fn(&mut B) -> &mut Signal<In, Clock>,
}

impl<B: Block> Bench<B> {
    /// Takes a block and the way to its clock input.
    pub fn new(block: B, clock: fn(&mut B) -> &mut Signal<In, Clock>) -> Self {
        let mut bench = Self { block, clock };
        bench.settle();
        bench
    }

    /// Propagates the inputs without a clock edge.
    pub fn settle(&mut self) {
        settle(&mut self.block);
    }

    /// One cycle: the inputs settle, the clock rises, the outputs settle.
    pub fn tick(&mut self) {
        for level in [false, true] {
            (self.clock)(&mut self.block).next = level.into();
            self.settle();
        }
    }

    /// Several cycles on the same inputs.
    pub fn ticks(&mut self, cycles: usize) {
        (0..cycles).for_each(|_| self.tick());
    }

    /// Ticks until `is_done`, which may also set inputs, and returns the cycles that took.
    ///
    /// # Panics
    /// After 2,000 cycles.
    #[track_caller]
    pub fn until(&mut self, mut is_done: impl FnMut(&mut B) -> bool) -> usize {
        for cycle in 0..2000 {
            if is_done(&mut self.block) {
                return cycle;
            }
            self.tick();
        }
        panic!("the block never got there");
    }
}

impl<B> Deref for Bench<B> {
    type Target = B;

    fn deref(&self) -> &B {
        &self.block
    }
}

impl<B> DerefMut for Bench<B> {
    fn deref_mut(&mut self) -> &mut B {
        &mut self.block
    }
}
