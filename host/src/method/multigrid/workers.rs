//! Loops whose rows do not depend on each other.

use std::ops::Range;

use rayon::prelude::*;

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

/// The threads of the pool in which it is called.
pub struct Pool;

impl Workers for Pool {
    fn fill<const N: usize>(
        &mut self,
        rows: usize,
        mut arrays: [&mut [f64]; N],
        starts: impl Fn(usize) -> [usize; N] + Sync,
        work: impl Fn(Range<usize>, [&mut [f64]; N]) + Sync,
    ) {
        const TASK_ROWS: usize = 1024;
        let task = |first: usize| {
            let own = first..rows.min(first + TASK_ROWS);
            let (start, end) = (starts(own.start), starts(own.end));
            let part = |i: usize| arrays[i].split_off_mut(..end[i] - start[i]);
            (
                own,
                std::array::from_fn(part).map(|it| it.expect("the arrays hold all rows")),
            )
        };
        let tasks = Vec::from_iter((0..rows).step_by(TASK_ROWS).map(task));
        (tasks.into_par_iter()).for_each(|(rows, parts)| work(rows, parts));
    }
}
