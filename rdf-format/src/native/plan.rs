use serde::{Deserialize, Serialize};

use super::{Direction, Placement, ScheduleError, Sweep, Term};
use crate::Config;

/// All that a solve needs of a pattern.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// Where the rows are.
    pub placement: Placement,
    /// `y = r - L y`, forward to forward.
    pub lower: Sweep,
    /// `z = inv(D) y - inv(D) U z`, forward to backward.
    pub upper: Sweep,
    /// `v = A z`, backward to forward.
    pub product: Sweep,
}

/// For the lower, upper and product sweeps, each lane's terms in stream order.
pub type PlanTerms = [Vec<Vec<Term>>; 3];

impl Plan {
    /// The lower, upper and product sweeps.
    pub fn sweeps(&self) -> [&Sweep; 3] {
        [&self.lower, &self.upper, &self.product]
    }

    /// Proves that `config` can run the plan, and gives its terms.
    pub fn validate(&self, config: &Config) -> Result<PlanTerms, ScheduleError> {
        use Direction::{Backward, Forward};
        let directions = self.sweeps().map(|sweep| (sweep.input, sweep.output));
        if directions != [(Forward, Forward), (Forward, Backward), (Backward, Forward)] {
            return Err(ScheduleError::Shape(
                "the sweeps' vectors do not fit together",
            ));
        }
        let [lower, upper, product] = self
            .sweeps()
            .map(|sweep| sweep.validate(config, &self.placement));
        let product = product?;
        if product.iter().flatten().any(|term| term.from_output) {
            return Err(ScheduleError::Shape("the product reads its own output"));
        }
        Ok([lower?, upper?, product])
    }
}

/// The blocks of a plan's terms, row-major and unpadded, in the order of [`PlanTerms`]. Unit terms
/// have none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Values {
    /// The side of a block.
    pub block: u32,
    /// `nnzValues`: the blocks of `-L`, `-inv(D) U` and `A`.
    pub nnz_values: Vec<f64>,
    /// `blockDiag`: the inverted pivots, which are the blocks that multiply a triangular sweep's
    /// input.
    pub block_diag: Vec<f64>,
}

impl Values {
    /// Whether a term of sweep number `sweep` has its block in `blockDiag`.
    pub fn is_pivot(sweep: usize, term: &Term) -> bool {
        sweep < 2 && !term.from_output
    }

    /// Checks that there is one finite block for each term, of a size that `config` takes.
    pub fn validate(&self, config: &Config, terms: &PlanTerms) -> Result<(), ScheduleError> {
        let block = self.block as usize;
        if !(1..=config.block).contains(&block) {
            return Err(ScheduleError::Shape("the blocks do not fit the lanes"));
        }
        let mut needed = [0, 0];
        for (sweep, lanes) in terms.iter().enumerate() {
            for term in lanes.iter().flatten().filter(|term| !term.unit) {
                needed[usize::from(Self::is_pivot(sweep, term))] += block * block;
            }
        }
        if needed != [self.nnz_values.len(), self.block_diag.len()] {
            return Err(ScheduleError::Shape(
                "the values are not one block for each term",
            ));
        }
        if !self
            .nnz_values
            .iter()
            .chain(&self.block_diag)
            .all(|value| value.is_finite())
        {
            return Err(ScheduleError::Shape("a value is not finite"));
        }
        Ok(())
    }
}
