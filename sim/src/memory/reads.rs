//! A channel's AR and R.

use std::collections::VecDeque;

use super::channel::{Open, Shared};
use super::{BEAT_BYTES, BEAT_WORDS, Beat, Burst, Offer, Response};
use crate::Violation;

#[derive(Default)]
pub(super) struct Reads {
    request: Offer<[u64; 2]>,
    /// Each with whether its data are in `data`.
    bursts: VecDeque<(Burst, bool)>,
    data: VecDeque<Beat>,
    /// How many beats of the oldest burst have been sent.
    sent: usize,
    /// Whether a beat is on the pins, waiting to be taken.
    is_offering: bool,
}

impl Reads {
    #[inline]
    pub fn step(
        &mut self,
        shared: &mut Shared,
        pins: &mut [u64],
        open: Open,
    ) -> Result<(), Violation> {
        if !self.is_offering
            && open.data
            && shared.has_bandwidth()
            && let Some(&(burst, is_taken)) = self.bursts.front()
            && burst.due <= shared.now
        {
            self.send(shared, pins, burst, is_taken);
        }
        let bus = &shared.bus;
        pins[bus.rvalid] = self.is_offering.into();
        self.is_offering &= pins[bus.rready] == 0;

        let ready = open.request && self.bursts.len() < shared.model.outstanding;
        pins[bus.arready] = ready.into();
        let request = || [pins[bus.araddr], pins[bus.arlen]];
        let handshake = (pins[bus.arvalid] != 0, ready);
        if self.request.watch("AR", handshake, request)? {
            self.accept(request(), shared)?;
        }
        Ok(())
    }

    fn accept(&mut self, request: [u64; 2], shared: &mut Shared) -> Result<(), Violation> {
        let mut burst = shared.accept(request, false)?;
        burst.due = shared.after(shared.model.read_latency);
        let is_taken = burst.response == Response::Okay && !shared.reads_late();
        if is_taken && let Some(words) = shared.storage.words(burst.address, burst.words()) {
            self.data.extend(words.as_chunks().0);
        }
        self.bursts.push_back((burst, is_taken));
        Ok(())
    }

    #[inline]
    fn send(&mut self, shared: &mut Shared, pins: &mut [u64], burst: Burst, is_taken: bool) {
        let beat = match (is_taken, burst.response) {
            (true, _) => {
                self.data.get(2).inspect(|later| prefetch(later));
                self.data.pop_front()
            }
            (false, Response::Okay) => {
                let address = burst.address + self.sent as u64 * BEAT_BYTES;
                let words = shared.storage.words(address, BEAT_WORDS);
                words.and_then(|words| words.try_into().ok())
            }
            (false, _) => None,
        };
        shared.charge(&burst, self.sent, false);
        shared.traffic.read_bytes += BEAT_BYTES;
        self.sent += 1;
        let (bus, is_last) = (&shared.bus, self.sent == burst.beats);
        pins[bus.rdata..][..BEAT_WORDS].copy_from_slice(&beat.unwrap_or_default());
        pins[bus.rresp] = burst.response as u64;
        pins[bus.rlast] = is_last.into();
        self.is_offering = true;
        if is_last {
            self.bursts.pop_front();
            self.sent = 0;
        }
    }
}

/// A beat has waited so long that it has left the nearer caches.
#[inline]
fn prefetch(_beat: &Beat) {
    // SAFETY: every x86-64 processor has the instruction, and it changes nothing.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_beat.as_ptr().cast());
    }
}
