//! OpenCL's conventions for handles, statuses and answers.

use std::ffi::c_void;
use std::fmt::Display;
use std::io::{self, Write};
use std::ops::Deref;
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use opencl_sys::{CL_INVALID_VALUE, CL_SUCCESS, cl_int};

use crate::{DISPATCH, Dispatch};

pub type Handle = *mut c_void;
/// The error is an OpenCL status.
pub type Result<T = ()> = std::result::Result<T, cl_int>;

/// What a handle points to.
#[repr(C)]
pub struct Object<T> {
    dispatch: &'static Dispatch,
    value: T,
}

/// One reference to an object, as OpenCL counts them.
pub type Shared<T> = Arc<Object<T>>;

impl<T> Object<T> {
    pub const fn new(value: T) -> Self {
        let dispatch = &DISPATCH;
        Self { dispatch, value }
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// Gives a reference to the caller.
pub fn handle<T>(object: Shared<T>) -> Handle {
    Arc::into_raw(object) as Handle
}

/// A further reference to the caller's object; `invalid` is the status for null.
pub unsafe fn share<T>(handle: Handle, invalid: cl_int) -> Result<Shared<T>> {
    if handle.is_null() {
        return Err(invalid);
    }
    // SAFETY: a live handle of this kind came from `Arc::into_raw`.
    unsafe {
        Arc::<Object<T>>::increment_strong_count(handle.cast());
        Ok(Arc::from_raw(handle.cast()))
    }
}

pub unsafe extern "C" fn retain<T>(handle: Handle) -> cl_int {
    // SAFETY: the loader has read the table through the handle, so it is alive.
    unsafe { Arc::<Object<T>>::increment_strong_count(handle.cast()) };
    CL_SUCCESS
}

pub unsafe extern "C" fn release<T>(handle: Handle) -> cl_int {
    // SAFETY: as in `retain`; the caller gives up its reference.
    unsafe { Arc::<Object<T>>::decrement_strong_count(handle.cast()) };
    CL_SUCCESS
}

pub fn status(call: impl FnOnce() -> Result) -> cl_int {
    call().err().unwrap_or(CL_SUCCESS)
}

/// Stores an output that the caller may not want.
pub unsafe fn put<T>(place: *mut T, value: T) {
    if !place.is_null() {
        // SAFETY: an output that is not null is writable.
        unsafe { place.write(value) };
    }
}

/// Ends a `clCreate` call.
pub unsafe fn created<T>(object: Result<T>, status: *mut cl_int) -> Handle {
    let (made, code) = match object {
        Ok(value) => (handle(Arc::new(Object::new(value))), CL_SUCCESS),
        Err(code) => (ptr::null_mut(), code),
    };
    // SAFETY: it is the call's output.
    unsafe { put(status, code) };
    made
}

/// Ends a `clGet*Info` call.
pub unsafe fn answer(bytes: &[u8], room: usize, value: *mut c_void, size: *mut usize) -> cl_int {
    if !value.is_null() && room < bytes.len() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: both are the call's outputs, and `value` has room.
    unsafe {
        put(size, bytes.len());
        if !value.is_null() {
            ptr::copy_nonoverlapping(bytes.as_ptr(), value.cast(), bytes.len());
        }
    }
    CL_SUCCESS
}

/// A string as an answer.
pub fn text(text: &str) -> Vec<u8> {
    [text.as_bytes(), &[0]].concat()
}

/// A status cannot say why, so the reason goes to standard error.
pub fn refusal(code: cl_int, reason: impl Display) -> cl_int {
    let _ = writeln!(io::stderr(), "ilufab's simulated device: {reason}");
    code
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
