//! The passes that make a sweep's blocks from the matrix and the factors, in the order of its streams.

use ilufab_rdf::Config;
use ilufab_rdf::blockwise::{BlockPass, Limits, Name, Product};
use ilufab_rdf::native::Term;
use ilufab_rdf::slot::Kind;

use super::store::Store;
use super::tasks::{Made, Results};
use crate::device::fpga::packing::position;
use crate::device::fpga::schedule::Timetable;
use crate::device::fpga::split::{self, Scheduled};
use crate::error::Result;
use crate::sparse::matrix::Pattern;
use crate::sparse::memory;

/// How a block is made from the factors' `F`, the matrix's `A`, and the inverted pivots `P`.
#[derive(Clone, Copy)]
pub enum Recipe {
    /// One that scales by its column's pivot.
    Split(split::Recipe),
    /// `-P F`, with its row's pivot.
    Upper,
    /// `A`
    Matrix,
}

/// A block that a sweep multiplies by.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// When and where the sweep does that.
    slot: u32,
    lane: u8,
    recipe: Recipe,
    pub row: u32,
    pub position: u32,
}

/// A sweep's blocks by slot. Lanes that make them in that order seldom meet at a bank, since the
/// sweep's own lanes never do.
pub fn wanted(
    pattern: &Pattern,
    (sweep, terms): Scheduled,
    recipe: impl Fn(&Term) -> Recipe,
) -> Result<Vec<Wanted>> {
    let mut all = memory::with_capacity(terms.iter().map(Vec::len).sum())?;
    for (lane, (schedule, terms)) in (0..).zip(sweep.lanes.iter().zip(terms)) {
        let slots = (0..).zip(schedule.slots());
        let slots = slots.filter(|(_, slot)| slot.kind == Kind::Block);
        let blocks = slots.zip(terms.iter().filter(|term| !term.unit));
        all.extend(blocks.map(|((slot, _), term)| {
            let recipe = recipe(term);
            let (row, column) = match recipe {
                Recipe::Split(split::Recipe::Across) => (term.column, term.row),
                _ => (term.row, term.column),
            };
            Wanted {
                slot,
                lane,
                recipe,
                row,
                position: position(pattern, row, column) as u32,
            }
        }));
    }
    all.sort_by_key(|it| it.slot);
    Ok(all)
}

/// What the passes read: the matrix as input 0, and the elimination's results as input 1.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub pattern: &'a Pattern,
    pub store: &'a Store,
    pub results: &'a Results,
}

impl Sources<'_> {
    /// Schedules and validates the pass that makes these blocks.
    pub fn schedule(self, config: &Config, wanted: &[Wanted]) -> Result<BlockPass> {
        let mut timetable = Timetable::new(config);
        // A ring holds the operands of one batch while those of the next are loaded.
        let ring = Limits::of(config).rings[1];
        let batch = config.lanes * (ring / 5).min(32);
        let (mut lanes, mut names) = (vec![Vec::new(); config.lanes], Vec::new());
        for first in (0..wanted.len() + batch).step_by(batch) {
            for it in wanted.iter().skip(first).take(batch) {
                names.extend(timetable.operands(it.lane.into(), &self.sum(it).1));
            }
            // Neighbours in memory share bursts.
            names.sort_unstable();
            (names.drain(..)).for_each(|name| timetable.prefetch(name, ring / 2));
            for (at, it) in wanted
                .iter()
                .enumerate()
                .take(first)
                .skip(first.saturating_sub(batch))
            {
                let (start, term) = self.sum(it);
                timetable.add(it.lane.into(), start, &term);
                lanes[usize::from(it.lane)].push(at as u32);
            }
        }
        let schedule = timetable.finish();
        schedule.validate(config, |sum| {
            lanes[sum.lane].get(sum.at).is_some_and(|&at| {
                let (start, term) = self.sum(&wanted[at as usize]);
                let start = start.map(|right| product(None, right, false));
                start.iter().chain([&term]).eq(sum.terms)
            })
        })?;
        Ok(schedule)
    }

    /// The start and the term that add up to a block.
    fn sum(self, wanted: &Wanted) -> (Option<Name>, Product) {
        use split::Recipe::{Across, Change, Diagonal, Factor, LessFactor, Pivot};
        let (row, at) = (wanted.row, wanted.position as usize);
        let column = self.pattern.columns()[at];
        let made = |row: u32, position: usize, made: Made| {
            let (lane, at) = (self.store.lane(row), self.results.place(position, made)?);
            Some(Name::Input { array: 1, lane, at })
        };
        let scaled = |row, at| made(row, at, Made::Scaled).expect("it is not above the diagonal");
        let pivot = |row| scaled(row, position(self.pattern, row, row));
        let matrix = self.store.block(row, at);
        let factor = || made(row, at, Made::Changed).unwrap_or(matrix);
        let term = match wanted.recipe {
            Recipe::Matrix => product(None, matrix, false),
            Recipe::Upper => product(Some(pivot(row)), factor(), true),
            Recipe::Split(Factor | Across | Pivot) => product(None, scaled(row, at), false),
            Recipe::Split(LessFactor) if column < row => product(None, scaled(row, at), true),
            Recipe::Split(LessFactor) => product(Some(factor()), pivot(column), true),
            Recipe::Split(Diagonal) => product(Some(matrix), pivot(row), false),
            Recipe::Split(Change) => {
                let change = made(row, at, Made::Change).expect("elimination changes it");
                product(Some(change), pivot(column), false)
            }
        };
        let shifts = matches!(wanted.recipe, Recipe::Split(Diagonal));
        (shifts.then(|| Store::shift(wanted.lane)), term)
    }
}

fn product(left: Option<Name>, right: Name, negated: bool) -> Product {
    Product {
        left,
        right,
        negated,
    }
}
