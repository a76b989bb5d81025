//! The contract between ilufab's host and its hardware.

pub mod config;
pub mod latency;

pub use config::Config;
