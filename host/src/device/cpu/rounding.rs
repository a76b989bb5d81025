//! When a run on the matrix's `f32` copy corrects its residual, and when it gives that copy up.
//!
//! The copy is another matrix, so the updated residual parts from the true one by a fraction of
//! the steps taken. It is replaced while that gap is still too small to upset the recurrences
//! (van der Vorst and Ye, 2000).

/// A smaller matrix stays in a cache, and has nothing to gain.
pub const FEWEST_VALUES: usize = 1 << 18;

/// The iterations since the residual was last true.
#[derive(Default)]
pub struct Rounding(usize);

impl Rounding {
    /// The fall of the squared norm at which a correction is due.
    const FALL: f64 = 1e-6;
    /// The copy may be singular where the matrix is not, and then nothing falls.
    const MOST_ITERATIONS: usize = 50;
    /// The largest squared gap, over the squared norm, with which the copy still serves.
    const TOLERATED_GAP: f64 = 1e-2;

    /// Counts an iteration, by whose end the squared norm has fallen by this factor from its peak.
    pub fn is_due(&mut self, fall: f64) -> bool {
        self.0 += 1;
        fall < Self::FALL || self.0 >= Self::MOST_ITERATIONS
    }

    /// After a correction, unless it has shown that the copy is no good.
    pub fn after(squared_gap: f64, squared_norm: f64) -> Option<Self> {
        (squared_gap <= Self::TOLERATED_GAP * squared_norm).then(Self::default)
    }
}
