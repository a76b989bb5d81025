//! Gives every block operation a lane, a slot and an operand address, so that the hardware needs
//! no hazard logic.
//!
//! Rows are placed once for all sweeps. Each sweep then gets its operands assigned to the window,
//! its loads turned into gather lists, and its operations packed into slots.

mod bank;
mod calendar;
mod gather;
mod placement;
mod slots;
mod timetable;
mod update;
mod window;

use ilufab_rdf::Config;
use ilufab_rdf::native::Direction::{Backward, Forward};
use ilufab_rdf::native::{Layout, Placement, Plan, PlanTerms, Sweep, Term};
pub use placement::place;
pub(crate) use placement::place_by;
pub(crate) use slots::Rules;
pub(crate) use timetable::{OpenSum, Timetable};
pub(crate) use update::update;

use crate::device::threads::Threads;
use crate::error::Result;
use crate::method::device::FactorKind;
use crate::options::Precond;
use crate::sparse::matrix::Pattern;

/// What a sweep computes from a pattern that stores its whole diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Job {
    /// `out = in`
    Copy,
    /// `out = in - L out`
    UnitLower,
    /// `out = inv(D) in - inv(D) L out`
    Lower,
    /// `out = inv(D) in - inv(D) U out`
    Upper,
    /// `out = A in`
    Product,
}

impl Job {
    /// Those of a plan's lower, upper and product sweeps.
    pub fn of_plan(kind: FactorKind) -> [Self; 3] {
        match kind {
            FactorKind::Identity => [Self::Copy, Self::Copy, Self::Product],
            FactorKind::Ilu0 | FactorKind::Dilu => [Self::UnitLower, Self::Upper, Self::Product],
        }
    }

    /// A row's terms, those whose operands come into being first in front.
    pub fn terms(self, pattern: &Pattern, row: u32) -> impl Iterator<Item = Term> {
        let columns = pattern.row_columns(row as usize);
        let diagonal = columns.partition_point(|&column| column < row);
        let (rising, falling) = match self {
            Self::Copy => (0..0, 0..0),
            Self::UnitLower | Self::Lower => (0..diagonal, 0..0),
            Self::Upper => (0..0, diagonal + 1..columns.len()),
            Self::Product => (0..diagonal, diagonal + 1..columns.len()),
        };
        let own = Term {
            row,
            column: row,
            from_output: false,
            unit: matches!(self, Self::Copy | Self::UnitLower),
        };
        let others = rising.chain(falling.rev()).map(move |at| Term {
            row,
            column: columns[at],
            from_output: self != Self::Product,
            unit: false,
        });
        std::iter::once(own).chain(others)
    }
}

/// Schedules a solve for a pattern that stores its whole diagonal. Unless `precond` is none, the
/// factors have that pattern too.
pub fn plan(config: &Config, pattern: &Pattern, precond: Precond) -> Plan {
    let jobs = Job::of_plan(match precond == Precond::None {
        true => FactorKind::Identity,
        false => FactorKind::Ilu0,
    });
    plan_terms(
        config,
        place(config, pattern),
        Rules::default(),
        |sweep, row| jobs[sweep].terms(pattern, row),
    )
}

/// Schedules three sweeps whose patterns lie within `whole`, with the terms that the validator finds.
pub(crate) fn validated_plan(
    config: &Config,
    whole: &Pattern,
    sweeps: [(Job, &Pattern); 3],
    threads: &Threads,
) -> Result<(Plan, PlanTerms)> {
    let terms = |sweep: usize, row| sweeps[sweep].0.terms(sweeps[sweep].1, row);
    let plan =
        threads.install(|| plan_terms(config, place(config, whole), Rules::default(), terms))?;
    let terms = plan.validate(config)?;
    Ok((plan, terms))
}

/// [`plan_terms`] with each row's terms added in the order given. They lie within `pattern`.
pub(crate) fn plan_in_order<I: Iterator<Item = Term>>(
    config: &Config,
    pattern: &Pattern,
    terms: impl Fn(usize, u32) -> I + Sync,
) -> Plan {
    let rules = Rules {
        keeps_order: true,
        ..Rules::default()
    };
    plan_terms(config, place(config, pattern), rules, terms)
}

/// Schedules the `terms` of each row of sweeps 0, 1 and 2: lower, upper and product.
fn plan_terms<I: Iterator<Item = Term>>(
    config: &Config,
    placement: Placement,
    rules: Rules,
    terms: impl Fn(usize, u32) -> I + Sync,
) -> Plan {
    let [forward, backward] = [Forward, Backward].map(|direction| placement.layout(direction));
    let part = |index, input, output| sweep(config, input, output, rules, |row| terms(index, row));
    let (product, (lower, upper)) = rayon::join(
        || part(2, backward, forward),
        || rayon::join(|| part(0, forward, forward), || part(1, forward, backward)),
    );
    Plan {
        placement,
        lower,
        upper,
        product,
    }
}

/// Schedules one pass. Every row needs a term, and reads only output rows of earlier colours. To add
/// the input, it needs its start and its diagonal block.
pub(crate) fn sweep<I: Iterator<Item = Term>>(
    config: &Config,
    input: Layout,
    output: Layout,
    rules: Rules,
    terms: impl Fn(u32) -> I,
) -> Sweep {
    let work = window::assign(config, input, output, rules.fusion, terms);
    let (slots, lanes) = slots::fill(config, rules, work);
    Sweep {
        input: input.direction,
        output: output.direction,
        slots,
        lanes,
    }
}
