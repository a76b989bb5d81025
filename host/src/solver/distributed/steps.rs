use mpi::topology::SimpleCommunicator;

use super::ranks::sum;
use crate::error::Result;
use crate::method::krylov::Steps;

/// Steps on a rank's own rows, with every dot product added up over the ranks.
pub struct Summed<'a, S> {
    pub own: S,
    pub world: &'a SimpleCommunicator,
}

impl<S: Steps> Steps for Summed<'_, S> {
    fn start(&mut self, b: &[f64]) -> Result<f64> {
        Ok(sum(self.world, [self.own.start(b)?])[0])
    }

    fn first_product(&mut self) -> Result<f64> {
        Ok(sum(self.world, [self.own.first_product()?])[0])
    }

    fn update_s(&mut self, alpha: f64) -> Result<f64> {
        Ok(sum(self.world, [self.own.update_s(alpha)?])[0])
    }

    fn second_product(&mut self) -> Result<[f64; 2]> {
        Ok(sum(self.world, self.own.second_product()?))
    }

    fn update_x_r(&mut self, alpha: f64, omega: f64) -> Result<[f64; 2]> {
        Ok(sum(self.world, self.own.update_x_r(alpha, omega)?))
    }

    fn update_p(&mut self, beta: f64, omega: f64) -> Result<()> {
        self.own.update_p(beta, omega)
    }

    fn finish(&mut self, alpha: Option<f64>, x: &mut [f64]) -> Result<()> {
        self.own.finish(alpha, x)
    }
}
