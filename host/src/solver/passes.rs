//! The host's passes over whole vectors. Their bits do not depend on the number of threads.

use crate::device::threads::Threads;
use crate::device::vectorised::vectorised;
use crate::error::Result;
use crate::sparse::matrix::{all_finite, norm};

/// The values that a thread takes at a time.
const SHARE: usize = 1 << 13;

/// What [`Passes::advance`] has left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sum {
    NotFinite,
    Finite,
    /// Finite, and `unit` times the correction with no rounding.
    Scaled,
}

/// On the calling thread by default.
#[derive(Clone, Default)]
pub struct Passes(Option<Threads>);

impl Passes {
    /// For vectors of this length.
    pub fn new(threads: &Threads, length: usize) -> Self {
        Self(threads.pay_for(length).then(|| threads.clone()))
    }

    fn map<I: ExactSizeIterator + Send, T: Send>(
        &self,
        shares: I,
        work: impl Fn(I::Item) -> T + Sync,
    ) -> Result<Vec<T>> {
        match &self.0 {
            Some(threads) => threads.map(shares, work),
            None => Ok(shares.map(work).collect()),
        }
    }

    /// The 2-norms. One is zero only if its vector is, and finite only if its vector is.
    pub fn norms<const N: usize>(&self, vectors: [&[f64]; N]) -> Result<[f64; N]> {
        let starts = (0..vectors[0].len()).step_by(SHARE);
        let parts = self.map(starts, |start| {
            vectors.map(|vector| share_norm(&vector[start..vector.len().min(start + SHARE)]))
        })?;
        let whole = |index: usize| norm(&Vec::from_iter(parts.iter().map(|part| part[index])));
        Ok(std::array::from_fn(whole))
    }

    /// Sets up a run: `residual = first / unit`, or else `residual /= unit`, and `correction = 0`.
    /// `unit` is a power of two.
    pub fn begin(
        &self,
        first: Option<&[f64]>,
        unit: f64,
        [residual, correction]: [&mut [f64]; 2],
    ) -> Result<()> {
        // The reciprocal of a subnormal number can overflow, so it takes two factors.
        let normal = unit.max(f64::MIN_POSITIVE);
        let (one, other) = (normal.recip(), normal / unit);
        let shares = residual.chunks_mut(SHARE).zip(correction.chunks_mut(SHARE));
        self.map(shares.enumerate(), |(index, (residual, correction))| {
            correction.fill(0.0);
            match first {
                Some(first) => (residual.iter_mut().zip(&first[index * SHARE..]))
                    .for_each(|(to, from)| *to = from * one * other),
                None => (residual.iter_mut()).for_each(|value| *value = *value * one * other),
            }
        })
        .map(drop)
    }

    /// `correction = x + correction unit / lift`, for powers of two.
    pub fn advance(&self, x: &[f64], correction: &mut [f64], unit: f64, lift: f64) -> Result<Sum> {
        let (drop, back) = (lift.recip(), unit.recip());
        let shares = correction.chunks_mut(SHARE).zip(x.chunks(SHARE));
        let sums = self.map(shares, |(correction, x)| {
            vectorised(
                #[inline(always)]
                move || {
                    let mut is_exact = true;
                    for (to, x) in correction.iter_mut().zip(x) {
                        let sum = x + *to * unit * drop;
                        is_exact &= sum * back == *to;
                        *to = sum;
                    }
                    match all_finite(correction) {
                        false => Sum::NotFinite,
                        true if is_exact => Sum::Scaled,
                        true => Sum::Finite,
                    }
                },
            )
        })?;
        Ok(sums.into_iter().min().unwrap_or(Sum::Scaled))
    }

    pub fn all_finite(&self, vector: &[f64]) -> Result<bool> {
        let share = |share| {
            vectorised(
                #[inline(always)]
                || all_finite(share),
            )
        };
        Ok(!self.map(vector.chunks(SHARE), share)?.contains(&false))
    }

    /// `to = from`
    pub fn copy(&self, from: &[f64], to: &mut [f64]) -> Result<()> {
        let shares = to.chunks_mut(SHARE).zip(from.chunks(SHARE));
        (self.map(shares, |(to, from)| to.copy_from_slice(from))).map(drop)
    }
}

/// [`norm`], which is slow to make sure of a zero. A first guess mostly is one.
fn share_norm(share: &[f64]) -> f64 {
    let is_zero = || share.iter().fold(0, |bits, value| bits | value.to_bits()) << 1 == 0;
    if share[0] == 0.0 && is_zero() {
        0.0
    } else {
        norm(share)
    }
}
