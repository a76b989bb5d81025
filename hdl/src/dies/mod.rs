//! The kernel on a card of several dies, as its [floorplan](ilufab_rdf::floorplan) has it.

mod crossing;
mod placement;

pub use crossing::Crossing;
pub use placement::{Placed, is_kept, placement};
