//! Runs the hardware.
