//! The true residual, and other checks on the caller's own values, which trust no back end.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use crate::device::threads::Threads;
use crate::error::Result;
use crate::method::factor::Scales;
use crate::sparse::matrix::block::{blocks, with_block_size};
use crate::sparse::matrix::residual::{Additions, Residual};
use crate::sparse::matrix::{Pattern, all_finite, check_values, norm};

/// Fewer values than this are not worth waking a thread for.
const PARALLEL_VALUES: usize = 1 << 18;
const ROWS_PER_TASK: usize = 1024;
/// A bound on rounding holds if its square lies here, far from all underflow and overflow.
const SOUND_SQUARES: Range<f64> = 1e-200..1e200;

/// The norm of a residual, which is off by at most `error`.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub norm: f64,
    pub error: f64,
}

impl Estimate {
    /// The most of a norm, and of the goal, that may be rounding.
    const TOLERATED: f64 = 1.0 / 128.0;

    /// Whether it tells if `goal` is met, and its residual is good enough to report and to go on from.
    pub fn decides(self, goal: f64) -> bool {
        self.error < (self.norm - goal).abs() && self.error <= Self::TOLERATED * self.norm.min(goal)
    }
}

pub struct TrueResidual {
    pattern: Arc<Pattern>,
    block_size: usize,
    /// None if one thread is as fast.
    threads: Option<Threads>,
    /// The row and the position of each diagonal block that is factorised.
    pivots: OnceLock<Vec<[u32; 2]>>,
}

impl TrueResidual {
    pub fn new(pattern: Arc<Pattern>, block_size: usize, threads: Threads) -> Self {
        let large = pattern.blocks() * block_size.pow(2) >= PARALLEL_VALUES;
        Self {
            threads: (large && threads.count() > 1).then_some(threads),
            pattern,
            block_size,
            pivots: OnceLock::new(),
        }
    }

    /// Refuses values of another pattern, infinities and NaN.
    pub fn check(&self, values: &[f64]) -> Result<()> {
        self.check_on(&self.pattern, values)
    }

    /// [`Self::check`] for the matrix with this pattern.
    pub fn check_on(&self, pattern: &Pattern, values: &[f64]) -> Result<()> {
        if let Some(threads) = &self.threads
            && values.len() == pattern.blocks() * self.block_size.pow(2)
            && threads.install(|| values.par_chunks(PARALLEL_VALUES / 4).all(all_finite))?
        {
            return Ok(());
        }
        Ok(check_values(pattern, self.block_size, values)?)
    }

    /// [`Scales::check_f32`] of the preconditioner's matrix, whose pattern is the same in each call.
    pub fn check_f32_spread(&self, pattern: &Pattern, values: &[f64]) -> Result<()> {
        let pivot = |row| Some([row, pattern.find(row, row)?].map(|it| it as u32));
        let pivots = (self.pivots).get_or_init(|| (0..pattern.rows()).filter_map(pivot).collect());
        let task =
            |part| with_block_size!(self.block_size, B => Scales::of::<B>(blocks(values), part));
        let parts = self.map(pivots.chunks(ROWS_PER_TASK), task)?;
        Ok(parts
            .into_iter()
            .fold(Scales::NONE, Scales::join)
            .check_f32()?)
    }

    /// Whether [`Self::estimate`] saves time that anyone would notice.
    pub fn is_worth_estimating(&self) -> bool {
        self.pattern.blocks() * self.block_size.pow(2) >= PARALLEL_VALUES
    }

    /// `b - A x + additions`, for these values of the matrix.
    pub fn of<'a>(
        &'a self,
        values: &'a [f64],
        [b, x]: [&'a [f64]; 2],
        additions: &'a Additions,
    ) -> Residual<'a> {
        Residual {
            pattern: &self.pattern,
            block_size: self.block_size,
            values,
            b,
            x,
            additions,
        }
    }

    /// Fills `r` in twice the precision.
    pub fn compute(&self, residual: &Residual, r: &mut [f64]) -> Result<()> {
        self.in_tasks(r, |first, r| residual.fill(first, r))
            .map(drop)
    }

    /// Fills `r` in plain `f64`.
    pub fn estimate(&self, residual: &Residual, r: &mut [f64]) -> Result<Estimate> {
        let parts = self.in_tasks(r, |first, r| (residual.estimate(first, r), norm(r)))?;
        let (squares, norms): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let squares: f64 = squares.iter().sum();
        Ok(Estimate {
            norm: norm(&norms),
            error: match SOUND_SQUARES.contains(&squares) {
                true => squares.sqrt(),
                false => f64::INFINITY,
            },
        })
    }

    /// Hands `task` parts of `r` with their first rows: the same parts on any number of threads.
    fn in_tasks<T: Send>(
        &self,
        r: &mut [f64],
        task: impl Fn(usize, &mut [f64]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let parts = r.chunks_mut(ROWS_PER_TASK * self.block_size).enumerate();
        self.map(parts, |(index, r)| task(index * ROWS_PER_TASK, r))
    }

    fn map<I: ExactSizeIterator + Send, T: Send>(
        &self,
        parts: I,
        task: impl Fn(I::Item) -> T + Sync,
    ) -> Result<Vec<T>> {
        match &self.threads {
            Some(threads) => threads.map(parts, task),
            None => Ok(parts.map(task).collect()),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::options::Options;
    use crate::sparse::generate::laplacian;
    use crate::sparse::matrix::BlockCsr;

    /// The estimate of a residual in which all cancels, and the norm of its real error.
    fn estimated(block_size: usize, scale: f64) -> (Estimate, f64) {
        let pattern = laplacian(&[40, 40]).unwrap().pattern().clone();
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut draw = |len| Vec::from_iter((0..len).map(|_| random.random_range(-1.0..1.0)));
        let values = draw(pattern.blocks() * block_size.pow(2));
        let a = BlockCsr::new(pattern.clone(), block_size, values).unwrap();
        let x = Vec::from_iter(draw(a.scalar_rows()).iter().map(|x| x * scale));
        let (mut b, mut additions) = (a.times(&x), Additions::new());
        for row in [0, b.len() - 1] {
            b[row] -= 0.3 * scale;
            additions.entry(row).or_default().add_product(0.3, scale);
        }
        let host = TrueResidual::new(pattern, block_size, Threads::new(&Options::default()));
        let residual = host.of(a.values(), [&b, &x], &additions);
        let (mut plain, mut wide) = (b.clone(), b.clone());
        let estimate = host.estimate(&residual, &mut plain).unwrap();
        host.compute(&residual, &mut wide).unwrap();
        plain
            .iter_mut()
            .zip(wide)
            .for_each(|(plain, wide)| *plain -= wide);
        (estimate, norm(&plain))
    }

    #[test]
    fn the_bound_covers_the_rounding_and_is_not_idle() {
        for block_size in 1..=6 {
            let (estimate, error) = estimated(block_size, 1e15);
            assert!(error < estimate.error && estimate.error < 1e3 * error);
            assert!(!estimate.decides(2.0 * estimate.norm), "it is all rounding");
        }
    }

    #[test]
    fn there_is_no_bound_near_underflow_or_overflow() {
        for scale in [1e-300, 1e300] {
            assert_eq!(estimated(3, scale).0.error, f64::INFINITY);
        }
    }

    #[test]
    fn an_estimate_decides_only_away_from_the_goal() {
        let decides = |norm, error| Estimate { norm, error }.decides(1.0);
        assert!(decides(0.9, 1e-3) && decides(50.0, 1e-3));
        assert!(!decides(0.9999, 1e-3) && !decides(1.0001, 1e-3));
        assert!(!decides(1e-3, 1e-3) && !decides(50.0, 0.1) && !decides(f64::NAN, 0.0));
    }
}
