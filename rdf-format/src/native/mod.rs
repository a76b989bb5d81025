//! The native layout: static schedules that the lanes run as they stand.
//!
//! A [`Placement`] gives every block row a lane and a position, and so lays out all vectors. A
//! [`Sweep`] computes an output vector row by row, each as a sum of blocks times rows of the input
//! or earlier rows of the output. [`Sweep::validate`] proves it free of hazards and says which
//! block each operation needs. A [`Plan`] is the three sweeps of a solve, and [`Values`] their
//! blocks.

mod cursor;
mod placement;
mod plan;
mod sides;
mod sweep;
mod validate;
mod vector;

pub use placement::{Direction, Home, Layout, Placement};
pub use plan::{Plan, PlanTerms, Values};
pub use sweep::{LaneSchedule, Sweep};
pub use validate::{Hazard, ScheduleError, Term};
