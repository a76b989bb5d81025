//! The sequencer's programs.

pub mod bicgstab;
pub mod plain;
pub mod pressure;
pub mod recording;
pub mod split;
pub mod writer;
