//! CPR's first stage on the host's cores. Its own vectors and matrices keep the caller's row order.

mod cycle;
mod device;
mod stage;
mod steps;
mod workers;
