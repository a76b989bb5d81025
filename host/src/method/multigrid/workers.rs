//! Loops whose rows do not depend on each other.

use std::ops::Range;

/// Whoever runs such loops. How it cuts them changes no result.
pub trait Workers {
    /// Calls `work` on ranges that cover `0..rows`, each with its own part of every array.
    /// `starts` tells where a row's values begin in them, and never falls.
    fn fill<const N: usize>(
        &mut self,
        rows: usize,
        arrays: [&mut [f64]; N],
        starts: impl Fn(usize) -> [usize; N] + Sync,
        work: impl Fn(Range<usize>, [&mut [f64]; N]) + Sync,
    );
}

/// The calling thread.
pub struct OneThread;

impl Workers for OneThread {
    fn fill<const N: usize>(
        &mut self,
        rows: usize,
        arrays: [&mut [f64]; N],
        _: impl Fn(usize) -> [usize; N] + Sync,
        work: impl Fn(Range<usize>, [&mut [f64]; N]) + Sync,
    ) {
        work(0..rows, arrays);
    }
}
