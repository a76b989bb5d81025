//! Vectors in the host's memory, with plain sequential loops, and closures as their operators.

use super::device::{Side, Vectors};
use super::system::Operator;
use crate::error::Result;
use crate::sparse::memory;

/// `y = keep y + sum of factor x`. If `keep` is 0, `y` is not read.
// Inlined, so that a caller's wider registers apply.
#[inline(always)]
pub(crate) fn combine<'a>(y: &mut [f64], keep: f64, terms: impl Iterator<Item = (f64, &'a [f64])>) {
    match keep {
        0.0 => y.fill(0.0),
        1.0 => {}
        _ => y.iter_mut().for_each(|y| *y *= keep),
    }
    for (factor, x) in terms {
        y.iter_mut().zip(x).for_each(|(y, x)| *y += factor * x);
    }
}

/// Vectors of so many values.
pub struct Host(pub usize);

impl Vectors for Host {
    type Vector = Vec<f64>;

    fn vectors(&mut self, _: Side, count: usize) -> Result<Vec<Vec<f64>>> {
        (0..count).map(|_| Ok(memory::zeros(self.0)?)).collect()
    }

    fn upload(&mut self, from: &[f64], to: &mut Vec<f64>) -> Result<()> {
        to.copy_from_slice(from);
        Ok(())
    }

    fn download(&mut self, from: &Vec<f64>, to: &mut [f64]) -> Result<()> {
        to.copy_from_slice(from);
        Ok(())
    }

    fn combine(&mut self, y: &mut Vec<f64>, keep: f64, terms: &[(f64, &Vec<f64>)]) -> Result<()> {
        combine(y, keep, terms.iter().map(|&(factor, x)| (factor, &x[..])));
        Ok(())
    }

    fn dots(&mut self, x: &Vec<f64>, others: &[&Vec<f64>]) -> Result<Vec<f64>> {
        let dot = |other: &&Vec<f64>| x.iter().zip(*other).map(|(a, b)| a * b).sum();
        Ok(others.iter().map(dot).collect())
    }
}

impl<F: FnMut(&[f64], &mut [f64]) -> Result<()>> Operator<Host> for F {
    fn apply(&mut self, _: &mut Host, from: &Vec<f64>, to: &mut Vec<f64>) -> Result<()> {
        self(from, to)
    }
}
