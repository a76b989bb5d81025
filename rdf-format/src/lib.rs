//! The contract between ilufab's host and its hardware.
//!
//! A [`Config`] names a build of the hardware. The host fills its buffers ([`memory`]) with a
//! [`program`], and with schedules ([`native`]) of [`slot`] words and [`gather`] entries that keep
//! the pipelines' [`latency`]. It starts the kernel through its [`registers`] and reads its
//! [`report`]. The [`interpreter`] runs the same buffers in software. A [`file`](mod@file) stores
//! them, in the native layout or in [`opm`]'s.
//!
//! On a [`card`], the [`kernel`]'s arguments reach the host through an [`xclbin`].

#[doc(hidden)]
pub mod blockwise;
pub mod card;
pub mod config;
pub mod field;
pub mod file;
#[doc(hidden)]
pub mod floorplan;
#[doc(hidden)]
pub mod fused;
pub mod gather;
pub mod interpreter;
pub mod kernel;
pub mod latency;
pub mod memory;
pub mod native;
pub mod opm;
pub mod program;
pub mod registers;
pub mod report;
pub mod slot;
pub mod xclbin;

pub use config::Config;
