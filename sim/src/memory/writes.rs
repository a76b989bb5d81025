//! A channel's AW, W and B.

use std::collections::VecDeque;

use super::channel::{Open, Shared};
use super::{BEAT_BYTES, Beat, Burst, Offer, Response};
use crate::Violation;

#[derive(Default)]
pub(super) struct Writes {
    request: Offer<[u64; 2]>,
    beat: Offer<(Beat, bool)>,
    /// Bursts that wait for their data.
    filling: VecDeque<Burst>,
    /// How many beats of the oldest of them have come.
    received: usize,
    /// Bursts that have their data and are not yet visible.
    landing: VecDeque<Burst>,
    data: VecDeque<Beat>,
    /// Whether a response is on the pins, waiting to be taken.
    is_offering: bool,
}

impl Writes {
    #[inline]
    pub fn step(
        &mut self,
        shared: &mut Shared,
        pins: &mut [u64],
        open: Open,
    ) -> Result<(), Violation> {
        if !self.is_offering
            && open.response
            && let Some(burst) = self.landing.pop_front_if(|burst| burst.due <= shared.now)
        {
            self.land(shared, pins, burst);
        }
        let bus = &shared.bus;
        pins[bus.bvalid] = self.is_offering.into();
        self.is_offering &= pins[bus.bready] == 0;

        let in_flight = self.filling.len() + self.landing.len();
        let ready = open.request && in_flight < shared.model.outstanding;
        pins[bus.awready] = ready.into();
        let request = || [pins[bus.awaddr], pins[bus.awlen]];
        let handshake = (pins[bus.awvalid] != 0, ready);
        if self.request.watch("AW", handshake, request)? {
            self.filling.push_back(shared.accept(request(), true)?);
        }

        let bus = &shared.bus;
        let ready = open.data && !self.filling.is_empty() && shared.has_bandwidth();
        pins[bus.wready] = ready.into();
        let beat = || {
            let data = pins[bus.wdata..].first_chunk().copied();
            (data.unwrap_or_default(), pins[bus.wlast] != 0)
        };
        if self.beat.watch("W", (pins[bus.wvalid] != 0, ready), beat)? {
            self.receive(beat(), shared)?;
        }
        Ok(())
    }

    fn receive(&mut self, beat: (Beat, bool), shared: &mut Shared) -> Result<(), Violation> {
        let ((data, is_last), burst) = (beat, self.filling[0]);
        if is_last != (self.received + 1 == burst.beats) {
            return Err(Violation::WrongLast);
        }
        shared.charge(&burst, self.received, true);
        shared.traffic.write_bytes += BEAT_BYTES;
        self.data.push_back(data);
        self.received += 1;
        if is_last {
            let due = shared.after(shared.model.write_latency);
            self.landing.push_back(Burst { due, ..burst });
            self.filling.pop_front();
            self.received = 0;
        }
        Ok(())
    }

    fn land(&mut self, shared: &mut Shared, pins: &mut [u64], burst: Burst) {
        let data = self.data.drain(..burst.beats);
        let words = shared.storage.words_mut(burst.address, burst.words());
        let response = match (burst.response, words) {
            (Response::Okay, Some(words)) => {
                let beats = words.as_chunks_mut().0.iter_mut();
                beats.zip(data).for_each(|(to, beat)| *to = beat);
                Response::Okay
            }
            // The host has freed the buffer in the meantime.
            (Response::Okay, None) => Response::DecodeError,
            (failure, _) => failure,
        };
        pins[shared.bus.bresp] = response as u64;
        self.is_offering = true;
    }
}
