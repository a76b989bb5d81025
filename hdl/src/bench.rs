//! Runs one block on rust-hdl's own evaluation, a clock cycle at a time, for tests.

use std::ops::{Deref, DerefMut};

use crate::prelude::*;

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
        self.block.update_all();
        while self.block.has_changed() {
            self.block.update_all();
        }
    }

    /// One cycle: the inputs settle, the clock rises, the outputs settle.
    pub fn tick(&mut self) {
        for level in [false, true] {
            (self.clock)(&mut self.block).next = level.into();
            self.settle();
        }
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
