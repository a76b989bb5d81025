//! Vector work that rides on a pass, and the memory that keeps vectors on chip.
//!
//! [`ilufab_rdf::fused`] says what a slot can ask of these blocks.

mod chip_reads;
mod chip_writes;
mod memory;
mod side_ring;
mod tail;
#[cfg(test)]
mod tests;
mod totals;

pub use memory::VectorMemory;
pub use side_ring::SideRing;
pub use tail::Tail;
pub use totals::Totals;
