//! This back end's factorisation alone, for the hardware, whose host factorises too.

use super::Engine;
use super::buffer::Buffer;
use super::factor::Goal;
use super::plan::Plan;
use crate::error::Result;
use crate::method::factor::FactorError;
use crate::options::{Options, Precond};
use crate::sparse::matrix::Pattern;
use crate::sparse::matrix::block::{Block, blocks};

const ARRAYS: usize = 6;

/// A matrix, and the blocks of its preconditioner `(D + L) D^-1 (D + U)`.
pub struct Factoriser {
    engine: Engine,
    /// None if nothing is eliminated.
    plan: Option<Plan>,
}

/// Where a block is kept: eight times its index, plus the number of its array. That holds more
/// blocks than any board.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Spot(u32);

/// For each block of the pattern, where its values are kept.
pub struct Spots {
    pub matrix: Vec<Spot>,
    /// `L`, `U`, and `D^-1` on the diagonal.
    pub factors: Vec<Spot>,
}

/// The kept blocks.
#[derive(Clone, Copy)]
pub struct Kept<'a, const B: usize>([&'a [Block<B>]; ARRAYS]);

impl<'a, const B: usize> Kept<'a, B> {
    /// A block, by columns.
    #[inline(always)]
    pub fn columns(&self, Spot(spot): Spot) -> &'a Block<B> {
        &self.0[spot as usize % 8][spot as usize / 8]
    }
}

impl Factoriser {
    /// For a pattern that stores its whole diagonal.
    pub fn new(pattern: &Pattern, block_size: usize, options: &Options) -> Result<Self> {
        if let Some(row) = (0..pattern.rows()).find(|&row| pattern.find(row, row).is_none()) {
            return Err(FactorError::MissingPivot { row }.into());
        }
        let engine = Engine::new(pattern, block_size, options)?;
        let plan = (options.precond != Precond::None).then(|| Plan::new(&engine.layout));
        Ok(Self { engine, plan })
    }

    /// Takes a matrix's values, and fails on any that is not finite.
    pub fn factorise(&mut self, values: &[f64]) -> Result<()> {
        let goal = self.plan.as_ref().map_or(Goal::Matrix, Goal::Eliminate);
        self.engine.load(values, goal)
    }

    /// Takes a triangle with inverted pivots as the factors. The preconditioner must be none.
    pub fn take_triangle(&mut self, values: &[f64]) -> Result<()> {
        self.engine.load(values, Goal::Triangle)
    }

    pub fn spots(&self) -> Spots {
        let layout = &self.engine.layout;
        let sources = [
            &layout.lower.sources,
            &layout.upper.sources,
            &layout.diagonal_sources,
            &layout.lower.updated_sources,
            &layout.upper.updated_sources,
            &layout.diagonal_sources,
        ];
        let mut spots = vec![Spot::default(); sources[..3].iter().map(|it| it.len()).sum()];
        let mut after = |arrays: std::ops::Range<u32>| {
            for array in arrays {
                for (index, &source) in (0..).zip(sources[array as usize]) {
                    spots[source as usize] = Spot(8 * index + array);
                }
            }
            spots.clone()
        };
        Spots {
            matrix: after(0..3),
            factors: after(3..6),
        }
    }

    /// The arrays, in the order of [`Self::spots`].
    pub fn kept<const B: usize>(&self) -> Kept<'_, B> {
        let layout = &self.engine.layout;
        let arrays: [&Buffer<f64>; ARRAYS] = [
            &layout.lower.matrix,
            &layout.upper.matrix,
            &layout.diagonal,
            &layout.lower.updated,
            &layout.upper.updated,
            &layout.inverse,
        ];
        // SAFETY: only a load writes them, and that needs `self` exclusively.
        Kept(arrays.map(|array| blocks(unsafe { array.whole() })))
    }
}
