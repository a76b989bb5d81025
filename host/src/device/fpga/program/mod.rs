//! The sequencer's programs.

pub mod bicgstab;
pub mod recording;
pub mod writer;
