//! The three steps: analyse a pattern, factorise values, solve.

mod analysis;
mod buffers;
mod coupled;
pub mod distributed;
mod fork;
mod operator;
mod passes;
mod pressure;
mod problem;
mod report;
mod residual;
mod restart;
pub mod selftest;
mod settings;
mod solve;
mod state;
mod stored;
pub mod target;
mod term;
mod triangular;

pub use analysis::Analysis;
pub use buffers::BufferSolver;
pub use report::{Report, Seconds, Status, Step};
pub use settings::Settings;
pub use solve::Solver;
pub use triangular::{TriangularAnalysis, TriangularForm, TriangularSolver};
