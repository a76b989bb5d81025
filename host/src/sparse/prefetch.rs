//! A hint to the cache.

/// Asks for the cache line of `address`, which need not be valid, on processors that take the hint.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has SSE, and a prefetch never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }
    let _ = address;
}

/// Asks for the two ends of a block.
#[inline(always)]
pub fn prefetch_ends<T>(block: &T) {
    let start = std::ptr::from_ref(block);
    prefetch(start);
    prefetch(start.wrapping_add(1).wrapping_byte_sub(1));
}

/// Asks for what a stream holds some way beyond `item`.
#[inline(always)]
pub fn prefetch_ahead<T>(item: &T) {
    const AHEAD_BYTES: usize = 2048;
    prefetch(std::ptr::from_ref(item).wrapping_byte_add(AHEAD_BYTES));
}
