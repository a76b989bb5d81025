//! The hardware against its interpreter, under faults, and against its cycle targets.

#![cfg(feature = "sim")]

mod bits;
mod cpr;
mod cycles;
mod factor;
mod faults;
mod launches;
mod loop_ends;
mod plans;
mod rig;
mod selftest;
mod split;
mod verilator;
