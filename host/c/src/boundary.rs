//! What crosses between C and Rust: pointers come in checked, and failures go out as statuses.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::slice;
use std::sync::{Mutex, TryLockError};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// How a call ended, as in OPM Flow. After a failure `ilufab_message` says why.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IlufabStatus {
    /// The call did its work. Whether a solve converged is in its result.
    Success = 0,
    /// `ilufab_analyse` or `ilufab_analyse_with` failed.
    AnalysisFailed = 1,
    /// `ilufab_factorise` or `ilufab_factorise_with` failed. It may be called again with other values.
    PreconditionerFailed = 2,
    /// Another call failed.
    UnknownError = 3,
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Why this thread's latest call failed, or why its solve did not converge, or that its
/// "pressure-index" seems wrong; otherwise empty.
/// The text is valid until the thread's next call that returns a status. It counts rows from 1.
#[unsafe(no_mangle)]
pub extern "C" fn ilufab_message() -> *const c_char {
    let current = MESSAGE.try_with(|message| message.borrow().as_ptr());
    current.unwrap_or(c"".as_ptr())
}

pub fn set_message(text: &str) {
    let text = CString::new(text.replace('\0', " ")).unwrap_or_default();
    // A destructor that runs as its thread ends has nowhere to leave a message.
    let _ = MESSAGE.try_with(|message| message.replace(text));
}

/// Runs the body of a call, and turns an error or a panic into `failure`.
pub fn guard(failure: IlufabStatus, body: impl FnOnce() -> Result<()>) -> IlufabStatus {
    set_message("");
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return IlufabStatus::Success,
        Ok(Err(error)) => set_message(&error.to_string()),
        Err(panic) => {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let text = formatted.or(panic.downcast_ref::<&str>().copied());
            set_message(&format!("a bug in ilufab: {}", text.unwrap_or("a panic")));
        }
    }
    failure
}

/// Runs `body` as a solver's only user.
pub fn alone<T>(solver: &Mutex<T>, body: impl FnOnce(&mut T) -> Result<()>) -> Result<()> {
    match solver.try_lock() {
        Ok(mut state) => body(&mut state),
        Err(TryLockError::WouldBlock) => Err("the solver is in another call".into()),
        Err(TryLockError::Poisoned(_)) => Err("the solver has hit a bug; free it".into()),
    }
}

/// # Safety
/// `solver` is null, or came from a `Box` and is not used again.
pub unsafe fn free<T>(solver: *mut T) {
    if !solver.is_null() {
        // SAFETY: the caller's promise.
        let solver = unsafe { Box::from_raw(solver) };
        // The message of the failure that led here must survive, so this is no `guard`.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(solver)));
    }
}

pub fn check_pointer<T>(name: &str, pointer: *const T) -> Result<()> {
    match pointer {
        _ if pointer.is_null() => Err(format!("{name} is a null pointer").into()),
        _ if !pointer.is_aligned() => Err(format!("{name} is not aligned").into()),
        _ => Ok(()),
    }
}

/// # Safety
/// A pointer that is not null points to a C string, which does not change during `'a`.
pub unsafe fn text<'a>(name: &str, start: *const c_char) -> Result<&'a str> {
    check_pointer(name, start)?;
    // SAFETY: it is not null, and the caller promises the rest.
    let bytes = unsafe { CStr::from_ptr(start) };
    Ok(bytes.to_str().map_err(|_| format!("{name} is not UTF-8"))?)
}

/// A count or an index.
pub fn unsigned(name: &str, value: i32) -> Result<usize> {
    Ok(usize::try_from(value).map_err(|_| format!("{name} cannot be negative: {value}"))?)
}

/// # Safety
/// A pointer that is not null points to `length` values, which do not change during `'a`.
pub unsafe fn array<'a, T>(name: &str, start: *const T, length: usize) -> Result<&'a [T]> {
    if length == 0 {
        return Ok(&[]);
    }
    check_pointer(name, start)?;
    // SAFETY: it is aligned and not null, and the caller promises the rest.
    Ok(unsafe { slice::from_raw_parts(start, length) })
}

/// # Safety
/// As for [`array`].
pub unsafe fn indices(name: &str, start: *const i32, length: usize) -> Result<Vec<u32>> {
    // SAFETY: the caller's promise.
    let given = unsafe { array(name, start, length) }?.iter().enumerate();
    let (mut indices, bytes) = (Vec::new(), length * size_of::<u32>());
    (indices.try_reserve_exact(length))
        .map_err(|_| ilufab::matrix::MatrixError::OutOfMemory { bytes })?;
    for (at, &index) in given {
        let negative = |_| format!("{name}[{at}] cannot be negative: {index}");
        indices.push(u32::try_from(index).map_err(negative)?);
    }
    Ok(indices)
}

/// The input and the output of a call. If they overlap, the input is copied.
///
/// # Safety
/// Each pointer that is not null points to `length` values, which nothing else uses during `'a`.
pub unsafe fn vectors<'a>(
    (input_name, input): (&str, *const f64),
    (output_name, output): (&str, *mut f64),
    length: usize,
) -> Result<(Cow<'a, [f64]>, &'a mut [f64])> {
    if length == 0 {
        return Ok((Cow::default(), &mut []));
    }
    check_pointer(output_name, output)?;
    let overlap = input.addr().abs_diff(output.addr()) < length * size_of::<f64>();
    // SAFETY: the caller's promise; no borrow of the input outlives this line if they overlap.
    let mut input = Cow::from(unsafe { array(input_name, input, length) }?);
    if overlap {
        input.to_mut();
    }
    // SAFETY: as above, and the pointer was checked.
    Ok((input, unsafe { slice::from_raw_parts_mut(output, length) }))
}

#[test]
fn a_panic_becomes_a_status_and_a_message() {
    let status = guard(IlufabStatus::UnknownError, || panic!("row {}", "\0".len()));
    assert_eq!(status, IlufabStatus::UnknownError);
    MESSAGE.with_borrow(|message| assert_eq!(message.as_c_str(), c"a bug in ilufab: row 1"));
}
