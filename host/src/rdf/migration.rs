//! Plans that were stored for an earlier build of a configuration.

use ilufab_rdf::Config;
use ilufab_rdf::file::Native;
use ilufab_rdf::native::{Plan, Term};

use crate::device::fpga::schedule;
use crate::sparse::matrix::Pattern;

/// The builds that releases have stored plans for, and that have changed since.
const EARLIER: [Config; 1] = [Config {
    lanes: 9,
    result_rows: 384,
    gathered_rows: 512,
    ..Config::U280
}];

/// A plan for `config` that adds each row's terms in the stored plan's order, and so gives its bits.
pub fn migrate(native: &Native, config: &Config) -> Option<Plan> {
    let earlier = EARLIER.iter().find(|it| it.name == config.name)?;
    let (plan, _) = native.fit(earlier)?;
    let sweeps = plan.validate(earlier).ok()?.map(|lanes| {
        let mut terms = lanes.concat();
        terms.sort_by_key(|term| term.row);
        terms
    });
    // The new placement keeps the order of the rows' numbers.
    let [lower, upper, _] = &sweeps;
    if lower.iter().any(|it| it.column > it.row) || upper.iter().any(|it| it.column < it.row) {
        return None;
    }
    let links = sweeps.iter().flatten().map(|term| (term.row, term.column));
    let pattern = Pattern::from_entries(plan.placement.rows(), links).ok()?;
    let terms = |sweep: usize, row| {
        let later = &sweeps[sweep][sweeps[sweep].partition_point(|term| term.row < row)..];
        (later.iter().copied()).take_while(move |term: &Term| term.row == row)
    };
    Some(schedule::plan_in_order(config, &pattern, terms))
}
