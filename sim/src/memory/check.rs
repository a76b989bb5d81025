//! The rules of AXI that a design must keep.

use super::{BEAT_BYTES, PAGE_BYTES};
use crate::Violation;

/// Watches one handshake: what is offered and not taken must be offered again, unchanged.
pub(crate) struct Offer<Payload>(Option<Payload>);

impl<Payload> Default for Offer<Payload> {
    fn default() -> Self {
        Self(None)
    }
}

impl<Payload: PartialEq> Offer<Payload> {
    /// Takes note of one cycle, and says whether the payload moves in it.
    #[inline]
    pub fn watch(
        &mut self,
        channel: &'static str,
        (valid, ready): (bool, bool),
        payload: impl Fn() -> Payload,
    ) -> Result<bool, Violation> {
        match &self.0 {
            Some(_) if !valid => return Err(Violation::ValidDropped(channel)),
            Some(held) if *held != payload() => return Err(Violation::PayloadChanged(channel)),
            Some(_) if ready => self.0 = None,
            None if valid && !ready => self.0 = Some(payload()),
            _ => {}
        }
        Ok(valid && ready)
    }
}

/// The number of beats that AxLEN asks for, if the burst is legal.
pub(super) fn beats(address: u64, len: u64) -> Result<usize, Violation> {
    let beats = len as usize + 1;
    if !address.is_multiple_of(BEAT_BYTES) {
        Err(Violation::Misaligned(address))
    } else if address % PAGE_BYTES + beats as u64 * BEAT_BYTES > PAGE_BYTES {
        Err(Violation::Crosses4K { address, beats })
    } else {
        Ok(beats)
    }
}
