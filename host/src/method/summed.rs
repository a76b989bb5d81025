//! BiCGStab's steps on several processes.

use super::bicgstab::Steps;
use super::coupling::Communicator;
use crate::error::Result;

/// One process's steps, with their dot products added up over all.
pub struct Summed<'a, S>(pub S, pub &'a dyn Communicator);

impl<S> Summed<'_, S> {
    fn sum<const N: usize>(&self, mut own: [f64; N]) -> [f64; N] {
        self.1.sum(&mut own);
        own
    }
}

impl<S: Steps> Steps for Summed<'_, S> {
    fn start(&mut self, b: &[f64]) -> Result<f64> {
        self.0.start(b).map(|own| self.sum([own])[0])
    }

    fn first_product(&mut self) -> Result<f64> {
        self.0.first_product().map(|own| self.sum([own])[0])
    }

    fn update_s(&mut self, alpha: f64) -> Result<f64> {
        self.0.update_s(alpha).map(|own| self.sum([own])[0])
    }

    fn second_product(&mut self) -> Result<[f64; 2]> {
        self.0.second_product().map(|own| self.sum(own))
    }

    fn update_x_r(&mut self, alpha: f64, omega: f64) -> Result<[f64; 2]> {
        self.0.update_x_r(alpha, omega).map(|own| self.sum(own))
    }

    fn update_p(&mut self, beta: f64, omega: f64) -> Result<()> {
        self.0.update_p(beta, omega)
    }

    fn finish(&mut self, alpha: Option<f64>, x: &mut [f64]) -> Result<()> {
        self.0.finish(alpha, x)
    }
}
