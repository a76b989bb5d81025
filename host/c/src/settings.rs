//! Options by name.

use std::ffi::c_char;
use std::ptr::null_mut;

use ilufab::Settings;

use crate::boundary::{IlufabStatus, check_pointer, guard, text};
use crate::options::IlufabOptions;

/// Options that are set by name. Unlike `IlufabOptions`, they have room for every later one.
pub struct IlufabSettings(pub(crate) Settings);

/// Sets `*settings` to new ones, or to null on failure. They start from `options`, which may be
/// null for the defaults.
///
/// # Safety
/// Each name in `options` is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_settings_new(
    options: *const IlufabOptions,
    settings: *mut *mut IlufabSettings,
) -> IlufabStatus {
    // SAFETY: each pointer is checked for null, and the caller promises what it points to.
    guard(IlufabStatus::UnknownError, || unsafe {
        check_pointer("settings", settings)?;
        settings.write(null_mut());
        let made = IlufabSettings(IlufabOptions::read(options)?);
        settings.write(Box::into_raw(Box::new(made)));
        Ok(())
    })
}

/// Sets the option that the command calls `--key`, to a value as the command takes it, such as
/// "method" to "gmres" or "restart" to "50".
///
/// An unknown key or value changes nothing, and the message lists the known ones.
///
/// # Safety
/// `settings` came from `ilufab_settings_new`, and the others are C strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_settings_set(
    settings: *mut IlufabSettings,
    key: *const c_char,
    value: *const c_char,
) -> IlufabStatus {
    // SAFETY: each pointer is checked for null, and the caller promises what it points to.
    guard(IlufabStatus::UnknownError, || unsafe {
        check_pointer("settings", settings)?;
        (*settings)
            .0
            .set(text("key", key)?, text("value", value)?)?;
        Ok(())
    })
}

/// Frees settings. Null is allowed, and solvers that were made from them live on.
///
/// # Safety
/// `settings` came from `ilufab_settings_new`, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ilufab_settings_free(settings: *mut IlufabSettings) {
    if !settings.is_null() {
        // SAFETY: the caller's promise.
        drop(unsafe { Box::from_raw(settings) });
    }
}
