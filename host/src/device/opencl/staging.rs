//! Arrays on their way over the bus.

use std::sync::Arc;

use rayon::prelude::*;

use super::pinned::Pinned;
use super::queue::{Buffer, Queue};
use crate::device::fingerprint::Fingerprint;
use crate::device::threads::Threads;
use crate::error::Result;

/// One core cannot keep up with the bus, so this many values or more are copied by all.
const PARALLEL_VALUES: usize = 1 << 18;
/// The values that a thread copies at a time: few enough to be inspected in its own cache.
const SHARE: usize = 16 * Fingerprint::RUN;

/// Moves arrays of any length through two pinned pieces: the host copies one while the other travels.
pub struct Staging {
    pieces: [Pinned<f64>; 2],
    piece_len: usize,
    threads: Threads,
}

impl Staging {
    /// For arrays of up to about `longest` values, which `threads` copy.
    pub fn new(queue: &Arc<Queue>, longest: usize, threads: &Threads) -> Result<Self> {
        let piece_len = longest
            .div_ceil(4)
            .clamp(1, 1 << 22)
            .next_multiple_of(Fingerprint::RUN);
        Ok(Self {
            pieces: [
                Pinned::new(queue, piece_len)?,
                Pinned::new(queue, piece_len)?,
            ],
            piece_len,
            threads: threads.clone(),
        })
    }

    /// Queues overwriting the start of `to`.
    pub fn upload(&mut self, from: &[f64], to: &mut Buffer<f64>) -> Result<()> {
        self.send(from, to, |_, _| Fingerprint::EMPTY).map(drop)
    }

    /// [`Self::upload`], which fails on any value that is not finite.
    pub fn upload_checked(&mut self, from: &[f64], to: &mut Buffer<f64>) -> Result<Fingerprint> {
        self.send(from, to, Fingerprint::of_part)?.checked()
    }

    fn send(
        &mut self,
        from: &[f64],
        to: &mut Buffer<f64>,
        inspect: Inspect,
    ) -> Result<Fingerprint> {
        let mut all = Fingerprint::EMPTY;
        for (index, part) in from.chunks(self.piece_len).enumerate() {
            let (piece, start) = (&mut self.pieces[index % 2], index * self.piece_len);
            let pinned = &mut piece.wait()?[..part.len()];
            all = all.join(copy(&self.threads, part, pinned, |at, values| {
                inspect(start + at, values)
            })?);
            piece.send(to, start, part.len())?;
        }
        Ok(all)
    }

    /// Reads the start of `from`, after all that is queued.
    pub fn download(&mut self, from: &Buffer<f64>, to: &mut [f64]) -> Result<()> {
        let (len, step) = (to.len(), self.piece_len);
        self.pieces[0].fetch(from, 0, step.min(len))?;
        for (index, part) in to.chunks_mut(step).enumerate() {
            let next = (index + 1) * step;
            if next < len {
                self.pieces[(index + 1) % 2].fetch(from, next, step.min(len - next))?;
            }
            let pinned = &self.pieces[index % 2].wait()?[..part.len()];
            copy(&self.threads, pinned, part, |_, _| Fingerprint::EMPTY)?;
        }
        Ok(())
    }
}

/// Sees values that were just read, and so are in the cache, with the place where they begin.
type Inspect = fn(usize, &[f64]) -> Fingerprint;

fn copy(
    threads: &Threads,
    from: &[f64],
    to: &mut [f64],
    inspect: impl Fn(usize, &[f64]) -> Fingerprint + Sync,
) -> Result<Fingerprint> {
    let share = |(index, (to, from)): (usize, (&mut [f64], &[f64]))| {
        to.copy_from_slice(from);
        inspect(index * SHARE, from)
    };
    if from.len() < PARALLEL_VALUES {
        return Ok(share((0, (to, from))));
    }
    let shares = to
        .par_chunks_mut(SHARE)
        .zip(from.par_chunks(SHARE))
        .enumerate();
    threads.install(|| {
        shares
            .map(share)
            .reduce(|| Fingerprint::EMPTY, Fingerprint::join)
    })
}
