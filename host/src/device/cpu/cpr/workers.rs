//! Loops over any rows, on the engine's team.

use std::array::from_fn;
use std::ops::Range;

use crate::device::cpu::buffer::View;
use crate::device::cpu::engine::Engine;
use crate::device::cpu::schedule::Flow;
use crate::device::cpu::team::NO_SUMS;
use crate::method::multigrid::Workers;

/// A loop over fewer values than this ends sooner than a pass of the team.
const SHARED_VALUES: usize = 1 << 14;

/// Calls `work` on ranges that cover `0..count`. The loop touches about so many `values`.
pub fn share(engine: &mut Engine, count: usize, values: usize, work: impl Fn(Range<usize>) + Sync) {
    if engine.team.size() == 1 || values < SHARED_VALUES {
        return work(0..count);
    }
    let rows = engine.rows.permutation.old_of_new().len() as u64;
    let scaled = |row: usize| (row as u64 * count as u64 / rows) as usize;
    engine.team.run(Flow::Free, &|task| {
        work(scaled(task.start)..scaled(task.end));
        NO_SUMS
    });
}

impl Workers for Engine {
    fn fill<const N: usize>(
        &mut self,
        rows: usize,
        arrays: [&mut [f64]; N],
        starts: impl Fn(usize) -> [usize; N] + Sync,
        work: impl Fn(Range<usize>, [&mut [f64]; N]) + Sync,
    ) {
        let values = arrays.iter().map(|array| array.len()).sum();
        let arrays = arrays.map(View::of);
        share(self, rows, values, |rows| {
            let (first, last) = (starts(rows.start), starts(rows.end));
            // SAFETY: the ranges of rows lie apart, and so do their parts, as starts never fall.
            let parts = from_fn(|i| unsafe { arrays[i].slice(first[i]..last[i]) });
            work(rows, parts);
        });
    }
}
