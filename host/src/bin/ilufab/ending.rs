//! One thread alone gives the command's last words, so that there is never a second JSON object.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

static CLAIMED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static MINE: Cell<bool> = const { Cell::new(false) };
}

/// Whether this is the first call. Any other thread than the first waits for the process to end.
pub fn claim() -> bool {
    let first = !CLAIMED.swap(true, Ordering::Relaxed);
    while !first && !MINE.get() {
        std::thread::sleep(Duration::MAX);
    }
    MINE.set(true);
    first
}
