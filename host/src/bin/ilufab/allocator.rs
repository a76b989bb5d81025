//! The system's allocator, with a note of what it refuses.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

struct Recording;

#[global_allocator]
static ALLOCATOR: Recording = Recording;

thread_local! {
    static REFUSED: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The size of the latest allocation that this thread was refused.
pub fn refused() -> Option<usize> {
    REFUSED.get()
}

#[inline]
fn record(memory: *mut u8, bytes: usize) -> *mut u8 {
    if memory.is_null() {
        REFUSED.set(Some(bytes));
    }
    memory
}

// SAFETY: each call goes to `System` unchanged, and `record` neither allocates nor unwinds.
unsafe impl GlobalAlloc for Recording {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` needs.
        record(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        record(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as in `alloc`.
        record(unsafe { System.realloc(memory, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe { System.dealloc(memory, layout) }
    }
}
