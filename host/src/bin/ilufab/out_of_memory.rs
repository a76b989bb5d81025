//! Ends the command with an error where a lack of memory would abort it.
//!
//! The allocator cannot do that itself: it does not know whether its caller can return the error.
//! So this waits for the abort, or for the panic of a thread that cannot start.

use std::fmt::Arguments;
use std::fs::File;
use std::hint::black_box;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::panic;
use std::sync::OnceLock;

use ilufab::matrix::MatrixError;
use ilufab::{Error, ErrorKind, Result};
use libc::SIGABRT;
use signal_hook::low_level;

use crate::outcome::Outcome;
use crate::{allocator, ending, unfinished};

/// More than the main thread's deepest calls take.
const STACK_BYTES: usize = 2 << 20;

/// The JSON object before and after its message, made while there is memory.
static JSON: OnceLock<(String, String)> = OnceLock::new();

/// The limit on the address space, if there is one.
static LIMIT: OnceLock<libc::rlim_t> = OnceLock::new();

/// Sets the net. With `--json`, `failure` makes the object that the command prints for an error.
pub fn catch(failure: Option<fn(Error) -> Outcome>) -> Result<()> {
    const MESSAGE: &str = "<message>";
    let object = failure.map(|failure| failure(Error::Device(MESSAGE.into())).json());
    if let Some((before, after)) = object.as_ref().and_then(|it| it.split_once(MESSAGE)) {
        JSON.get_or_init(|| (before.into(), after.into()));
    }
    // SAFETY: the action allocates nothing that it needs, does not panic, and waits for no lock
    // without a limit. If it returns, `abort` goes on to end the process.
    let _ = unsafe { low_level::register(SIGABRT, || exit_if_refused(true)) };
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        exit_if_refused(false);
        usual(panic);
    }));

    let [memory, stack] = [libc::RLIMIT_AS, libc::RLIMIT_STACK].map(|resource| {
        let (rlim_cur, rlim_max) = (libc::RLIM_INFINITY, libc::RLIM_INFINITY);
        let mut limit = libc::rlimit { rlim_cur, rlim_max };
        // SAFETY: it writes only to `limit`.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur
    });
    if memory == libc::RLIM_INFINITY {
        return Ok(());
    }
    LIMIT.get_or_init(|| memory);
    // A stack that cannot grow is a segmentation fault, so it grows now, if there is room.
    let bytes = 2 * STACK_BYTES;
    if stack >= bytes as libc::rlim_t {
        let room = black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes);
        room.map_err(|_| MatrixError::OutOfMemory { bytes })?;
        grow_stack();
    }
    Ok(())
}

#[inline(never)]
fn grow_stack() {
    black_box(&mut [0_u8; STACK_BYTES]);
}

/// Returns if the cause is not a lack of memory. What a driver or a new thread asks for does not
/// pass the allocator, so under a limit any abort counts, and a panic if the system said so.
fn exit_if_refused(aborting: bool) {
    let said_so = io::Error::last_os_error().kind() == io::ErrorKind::OutOfMemory;
    match (allocator::refused(), LIMIT.get()) {
        (Some(bytes), _) => exit(format_args!("{}", MatrixError::OutOfMemory { bytes })),
        (None, Some(limit)) if aborting || said_so => exit(format_args!(
            "out of memory: a driver or a new thread fails under the limit of {limit} bytes"
        )),
        _ => {}
    }
}

fn exit(message: Arguments) -> ! {
    // SAFETY: both descriptors are open from the start, and are not closed here. The standard
    // library's handles have locks and a buffer, which the failure may have interrupted.
    let [mut out, mut errors] =
        [1, 2].map(|fd| ManuallyDrop::new(unsafe { File::from_raw_fd(fd) }));
    if ending::claim() {
        if let Some((before, after)) = JSON.get() {
            let _ = writeln!(out, "{before}{message}{after}");
        }
        unfinished::try_discard();
    }
    // One write, since another thread that runs out prints the runtime's own message meanwhile.
    let mut line = io::Cursor::new([0; 256]);
    let _ = writeln!(line, "error: {message}");
    let _ = errors.write_all(&line.get_ref()[..line.position() as usize]);
    low_level::exit(ErrorKind::Device as i32)
}
