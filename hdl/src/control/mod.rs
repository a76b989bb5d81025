//! What runs a launch: the host's registers, the program, the watchdog and the report.

mod argument;
mod counters;
mod pass_registers;
mod registers;
mod scalar_unit;
mod sequencer;
mod supervisor;
#[cfg(test)]
mod tests;

use argument::Argument;
pub use counters::Counters;
use pass_registers::PassRegisters;
pub use registers::Registers;
pub use scalar_unit::ScalarUnit;
pub use sequencer::Sequencer;
pub use supervisor::Supervisor;
