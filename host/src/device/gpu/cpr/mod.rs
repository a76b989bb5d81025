//! CPR's first stage on the device. The host finds the hierarchy's patterns; after that a Newton
//! step's set-up and the cycle are all kernels.

mod device;
mod indices;
mod levels;
mod program;
mod stage;
