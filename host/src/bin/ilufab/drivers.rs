//! Makes an OpenCL driver's lack of memory an abort, and one that reaches the command's handler.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};

static KEEP_HANDLER: AtomicBool = AtomicBool::new(false);

/// To be called once the handler of SIGABRT stands, and before any driver is loaded.
pub fn abort_when_out_of_memory() {
    type Handler = unsafe extern "C" fn() -> !;
    type SetNewHandler = unsafe extern "C" fn(Handler) -> *const c_void;

    KEEP_HANDLER.store(true, Ordering::Relaxed);
    // A `bad_alloc` from the kernel compiler would unwind past the driver's locks, and so hang.
    // SAFETY: the symbol is `std::set_new_handler`, which has that type, and stays loaded.
    unsafe {
        let library = libc::dlopen(c"libstdc++.so.6".as_ptr(), libc::RTLD_LAZY);
        let symbol = libc::dlsym(library, c"_ZSt15set_new_handlerPFvvE".as_ptr());
        if let Some(set) = std::mem::transmute::<*mut c_void, Option<SetNewHandler>>(symbol) {
            set(libc::abort);
        }
    }
}

/// Stands in for the C library's function. The kernel compiler would replace the handler with one
/// that lets the abort through.
#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(
    signal: i32,
    new: *const libc::sigaction,
    old: *mut libc::sigaction,
) -> i32 {
    unsafe extern "C" {
        fn __sigaction(_: i32, _: *const libc::sigaction, _: *mut libc::sigaction) -> i32;
    }
    let keep = signal == libc::SIGABRT && KEEP_HANDLER.load(Ordering::Relaxed);
    // SAFETY: this is the same function, for which a null action changes nothing.
    unsafe { __sigaction(signal, if keep { std::ptr::null() } else { new }, old) }
}
