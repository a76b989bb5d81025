//! What a caller gives the pressure stage, and learns of it.

use serde::Serialize;

use crate::sparse::wells::Wells;

/// The hierarchy is built anew once a solve takes this many times the steps that the first one
/// on it would have taken for the same reduction,
const RISE: f64 = 1.5;
/// and so many more, since short solves vary.
const SLACK: f64 = 3.0;

/// The pressure stage of `cpr` or `amg`, as a solve found it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PressureReport {
    /// Which unknown of a block is taken as the pressure, from 0.
    pub index: usize,
    /// Which one the matrix shows to be the pressure, if one stands out.
    pub found_index: Option<usize>,
    /// The rows of each multigrid level, finest first.
    pub level_rows: Vec<usize>,
    /// The entries of each level's matrix.
    pub level_entries: Vec<usize>,
    /// How often aggregates and patterns have been built.
    pub builds: usize,
}

impl PressureReport {
    /// A message, if the matrix speaks against the index that the caller gave.
    pub fn warning(&self) -> Option<String> {
        let found = self.found_index.filter(|&found| found != self.index)?;
        Some(format!(
            "the pressure index is {}, but the matrix shows unknown {found} to be the pressure; a \
             wrong index costs many iterations",
            self.index
        ))
    }
}

/// What the next factorisation takes beside the values, in the back end's order.
#[derive(Default)]
pub struct Control {
    pub weights: Option<Vec<f64>>,
    /// Wells of the pressure matrix, whose `C` has the caller's weights in it.
    pub wells: Wells,
    pub wants_rebuild: bool,
    pub report: PressureReport,
    /// The steps for each factor of ten, in the first solve on this hierarchy.
    pub(super) first_pace: Option<f64>,
}

impl Control {
    /// Takes note of a solve, and asks for a rebuild if it was slow.
    pub fn observe(&mut self, steps: usize, reduction: f64) {
        if steps == 0 {
            return;
        }
        let (steps, decades) = (steps as f64, (-reduction.log10()).clamp(1.0, 16.0));
        let pace = *self.first_pace.get_or_insert(steps / decades);
        self.wants_rebuild |= steps > RISE * pace * decades + SLACK;
    }
}
