//! Memory that cannot be had is an error with the size.

#[cfg(target_os = "linux")]
mod command;
mod library;
