//! Arrays on their way over the bus.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m128d, _mm_sfence, _mm_stream_pd};
use std::sync::Arc;

use super::pinned::Pinned;
use super::queue::{Buffer, Queue};
use crate::device::threads::Threads;
use crate::error::Result;

/// The values that a thread copies at a time.
const SHARE: usize = 1 << 13;
/// The most values of a piece. Pinning costs more than twenty transfers.
const LONGEST_PIECE: usize = 1 << 21;

/// Moves arrays of any length through two pinned pieces: the host copies one while the other travels.
pub struct Staging {
    queue: Arc<Queue>,
    pieces: [Pinned<f64>; 2],
    piece_len: usize,
    threads: Threads,
}

impl Staging {
    /// For arrays of up to about `longest` values, which `threads` copy.
    pub fn new(queue: &Arc<Queue>, longest: usize, threads: &Threads) -> Result<Self> {
        let piece_len = longest.div_ceil(4).clamp(1, LONGEST_PIECE);
        Ok(Self {
            queue: queue.clone(),
            pieces: [
                Pinned::new(queue, piece_len)?,
                Pinned::new(queue, piece_len)?,
            ],
            piece_len,
            threads: threads.clone(),
        })
    }

    /// Queues overwriting the start of `to`. An array that is pinned itself is not copied.
    pub fn upload(&mut self, from: &[f64], to: &mut Buffer<f64>) -> Result<()> {
        if self.queue.is_pinned(from) {
            return self.queue.write(to, from);
        }
        for (index, part) in from.chunks(self.piece_len).enumerate() {
            let piece = &mut self.pieces[index % 2];
            copy(
                &self.threads,
                part,
                &mut piece.wait()?[..part.len()],
                write_through,
            )?;
            piece.send(to, index * self.piece_len, part.len())?;
        }
        Ok(())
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
            copy(&self.threads, pinned, part, <[f64]>::copy_from_slice)?;
        }
        Ok(())
    }
}

/// `to = from`. If that takes threads, each copies its shares by `shared`.
fn copy(
    threads: &Threads,
    from: &[f64],
    to: &mut [f64],
    shared: fn(&mut [f64], &[f64]),
) -> Result<()> {
    if !threads.pay_for(from.len()) {
        to.copy_from_slice(from);
        return Ok(());
    }
    let shares = to.chunks_mut(SHARE).zip(from.chunks(SHARE));
    (threads.map(shares, |(to, from)| shared(to, from))).map(drop)
}

/// A copy that goes past the caches. The bus would fetch from those of many cores at half its speed.
fn write_through(to: &mut [f64], from: &[f64]) {
    #[cfg(target_arch = "x86_64")]
    if to.len() == from.len()
        && let Ok(pairs) = bytemuck::try_cast_slice_mut::<_, __m128d>(to)
    {
        for (to, &from) in pairs.iter_mut().zip(from.as_chunks::<2>().0) {
            // SAFETY: every x86-64 processor has SSE2, and the fence comes before any other access.
            unsafe { _mm_stream_pd(std::ptr::from_mut(to).cast(), bytemuck::cast(from)) };
        }
        // SAFETY: every x86-64 processor has SSE.
        return unsafe { _mm_sfence() };
    }
    to.copy_from_slice(from);
}
