//! The split form's five sweeps: their terms, their schedules and their blocks.

use ilufab_rdf::Config;
use ilufab_rdf::fused::{Fusion, Measure};
use ilufab_rdf::native::Direction::{self, Backward, Forward};
use ilufab_rdf::native::{Placement, Sweep, Term};
use rayon::prelude::*;

use super::blocks::{Addresses, BlockMap, Recipe};
use crate::device::fpga::schedule::{self, Rules};
use crate::error::Result;
use crate::sparse::matrix::Pattern;

/// The slots of half an iteration's vector updates, for each row.
const UPDATE_SLOTS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Job {
    /// `out = start + K' in - L' out`, whose sum is `out + in`
    Lower,
    /// `out = in - U' out`
    Upper,
    /// `out = in + L' in`
    Residual,
    /// `out = in + L'^T in`
    Shadow,
    /// `out = inv(D) in`
    Scale,
}

impl Job {
    const ALL: [Self; 5] = [
        Self::Lower,
        Self::Upper,
        Self::Residual,
        Self::Shadow,
        Self::Scale,
    ];

    fn directions(self) -> [Direction; 2] {
        match self {
            Self::Lower => [Backward, Forward],
            Self::Upper => [Forward, Backward],
            Self::Residual | Self::Shadow => [Forward, Forward],
            Self::Scale => [Backward, Backward],
        }
    }

    fn fusion(self) -> Fusion {
        Fusion {
            adds_input: self == Self::Lower,
            measures: match self {
                Self::Lower => &[Measure::Partner, Measure::Square],
                Self::Residual | Self::Shadow => &[Measure::Square],
                Self::Upper | Self::Scale => &[],
            },
        }
    }

    /// A row's terms, those whose operands come into being first in front. For the shadow,
    /// `pattern` is the transposed one.
    fn terms(
        self,
        pattern: &Pattern,
        addresses: &Addresses,
        row: u32,
    ) -> impl Iterator<Item = Term> {
        let columns = pattern.row_columns(row as usize);
        let (first, all) = (pattern.row(row as usize).start, columns.len());
        let diagonal = columns.partition_point(|&column| column < row);
        let (inputs, rising, falling) = match self {
            Self::Lower => (0..all, 0..diagonal, 0..0),
            Self::Upper => (0..0, 0..0, diagonal + 1..all),
            Self::Residual => (0..diagonal, 0..0, 0..0),
            Self::Shadow => (diagonal + 1..all, 0..0, 0..0),
            Self::Scale => (diagonal..diagonal + 1, 0..0, 0..0),
        };
        let term = move |column, from_output, unit| Term {
            row,
            column,
            from_output,
            unit,
        };
        let inputs = inputs.filter(move |at| self != Self::Lower || addresses.differ(first + at));
        let start = (self != Self::Scale).then(|| term(row, false, true));
        (start.into_iter())
            .chain(inputs.map(move |at| term(columns[at], false, false)))
            .chain(
                rising
                    .chain(falling.rev())
                    .map(move |at| term(columns[at], true, false)),
            )
    }

    fn recipe(self, term: &Term) -> Recipe {
        match self {
            _ if term.from_output => Recipe::LessFactor,
            Self::Residual => Recipe::Factor,
            Self::Shadow => Recipe::Across,
            Self::Scale => Recipe::Pivot,
            _ if term.row == term.column => Recipe::Diagonal,
            _ => Recipe::Change,
        }
    }
}

/// A sweep, and the terms of its lanes.
pub type Scheduled<'a> = (&'a Sweep, &'a [Vec<Term>]);

/// The lower, upper, residual, shadow and scale sweeps, on a placement of their own.
pub struct Sweeps {
    pub placement: Placement,
    pub(super) schedules: Vec<Sweep>,
    terms: Vec<Vec<Vec<Term>>>,
}

impl Sweeps {
    /// Schedules and validates them for a pattern that stores its whole diagonal.
    pub fn new(config: &Config, pattern: &Pattern, addresses: &Addresses) -> Result<Self> {
        let placement = schedule::place_by(config, pattern, |row| {
            let slots = |job: Job| (job.terms(pattern, addresses, row).count() - 1).max(1);
            [slots(Job::Lower), slots(Job::Upper), UPDATE_SLOTS]
        });
        let transposed = pattern.try_transposed()?;
        let part = |job: Job| -> Result<_> {
            let [input, output] = job.directions().map(|it| placement.layout(it));
            let rules = Rules {
                fusion: job.fusion(),
                ..Rules::default()
            };
            let links = if job == Job::Shadow {
                &transposed
            } else {
                pattern
            };
            let terms = |row| job.terms(links, addresses, row);
            let sweep = schedule::sweep(config, input, output, rules, terms);
            let terms = sweep.validate_fused(config, &placement, rules.fusion)?;
            Ok((sweep, terms))
        };
        let parts: Vec<_> = Job::ALL.into_par_iter().map(part).collect::<Result<_>>()?;
        let (schedules, terms) = parts.into_iter().unzip();
        Ok(Self {
            schedules,
            terms,
            placement,
        })
    }

    /// Each sweep with its lanes' terms, and how a term's block is made.
    pub fn parts(&self) -> Vec<(Scheduled<'_>, impl Fn(&Term) -> Recipe + Send + use<>)> {
        let scheduled = (self.schedules.iter()).zip(self.terms.iter().map(Vec::as_slice));
        let recipes = Job::ALL.map(|job| move |term: &Term| job.recipe(term));
        scheduled.zip(recipes).collect()
    }

    /// For each sweep, the map from a factoriser's blocks to its streams.
    pub fn block_maps(&self, pattern: &Pattern, addresses: &Addresses) -> Result<Vec<BlockMap>> {
        let parts = self.parts().into_par_iter();
        (parts.map(|((_, terms), recipe)| BlockMap::new(pattern, addresses, terms, recipe)))
            .collect()
    }
}
