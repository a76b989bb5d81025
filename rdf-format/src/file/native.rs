//! The native layout in a file: what is computed, apart from when.

use serde::{Deserialize, Deserializer, Serialize};

use super::{Blocks, frame};
use crate::Config;
use crate::native::{Plan, PlanTerms, Values};

/// Blocks, and a schedule for them.
///
/// A schedule holds only for the latencies and capacities of its day. So the blocks are complete
/// without it, and it is kept as bytes, which a later release need not understand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Native {
    /// The name of the [`Config`] that the schedule is for.
    #[serde(deserialize_with = "borrowed")]
    pub config: String,
    /// The name of the preconditioner that the blocks are of.
    #[serde(deserialize_with = "borrowed")]
    pub precond: String,
    /// The name of the ordering that made the order.
    #[serde(deserialize_with = "borrowed")]
    pub ordering: String,
    /// What the sweeps compute.
    pub blocks: Blocks,
    /// The [`Plan`], serialised.
    pub schedule: Vec<u8>,
}

/// For a `String`, bincode would allocate whatever length the file claims.
fn borrowed<'a, D: Deserializer<'a>>(deserializer: D) -> Result<String, D::Error> {
    <&str>::deserialize(deserializer).map(String::from)
}

impl Native {
    /// From a plan for `config`, with its terms and their values. The other names are left empty.
    pub fn new(config: &Config, plan: &Plan, terms: &PlanTerms, values: Values) -> Self {
        Self {
            config: config.name.into(),
            precond: String::new(),
            ordering: String::new(),
            blocks: Blocks::new(plan.placement.rows(), terms, values),
            schedule: frame::serialise(plan),
        }
    }

    /// The stored plan, not yet validated, if this release can read it.
    pub fn plan(&self) -> Option<Plan> {
        let plan: Plan = frame::deserialise(&self.schedule).ok()?;
        (plan.placement.rows() == self.blocks.rows as usize).then_some(plan)
    }

    /// The stored plan and its values, if it is proved that `config` runs the plan, and that the
    /// plan computes just what the blocks say. If not, the blocks need a new schedule.
    pub fn fit(&self, config: &Config) -> Option<(Plan, Values)> {
        let plan = self.plan()?;
        let values = self.blocks.pack(&plan.validate(config).ok()?)?;
        Some((plan, values))
    }
}
