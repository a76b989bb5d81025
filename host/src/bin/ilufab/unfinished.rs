//! Every file that the command writes, so that a sudden end leaves no temporary file behind.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ilufab::Result;
use ilufab::output::Output;

static TEMPORARY: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn registry() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has `write` finish the file `path`, whose temporary file is on record meanwhile.
pub fn write(path: &Path, write: impl FnOnce(Output) -> Result<()>) -> Result<()> {
    // Made under the lock, so that no signal finds a file that is not yet on record.
    let mut names = registry();
    let output = Output::create(path)?;
    let name = output.temporary().map(Path::to_owned);
    names.extend(name.clone());
    drop(names);

    let written = write(output);
    registry().retain(|other| Some(other) != name.as_ref());
    written
}

/// [`write()`] for text, through gzip if the name ends in `.gz`.
pub fn write_text(path: &Path, text: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    write(path, |output| output.write_text(text))
}

/// Removes the temporary files, for a process about to end. No write begins or returns after it.
#[cfg(unix)]
pub fn discard() {
    remove(registry());
}

/// [`discard`], for a thread that may have stopped while it held the lock itself.
#[cfg(unix)]
pub fn try_discard() {
    for _ in 0..1000 {
        if let Ok(names) = TEMPORARY.try_lock() {
            return remove(names);
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

#[cfg(unix)]
fn remove(names: MutexGuard<Vec<PathBuf>>) {
    for name in names.iter() {
        let _ = std::fs::remove_file(name);
    }
    std::mem::forget(names);
}
