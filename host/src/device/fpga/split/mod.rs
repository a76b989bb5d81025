//! Eisenstat's split form, in which the product with `A` all but disappears.
//!
//! With `M = (D + L) inv(D) (D + U)`, every block is scaled by its column's inverted pivot:
//! `L' = L inv(D)`, `U' = U inv(D)`, and `K' = (A - L - U) inv(D) - 2 I`. Off its diagonal `K'` has
//! only what elimination changed. BiCGStab then runs on `inv(I + L') A inv(D) inv(I + U')`, whose
//! product with `p` is `z + inv(I + L') (p + K' z)` for `z = inv(I + U') p`.

mod blocks;
mod sweeps;

use ilufab_rdf::fused::Measure;
use ilufab_rdf::native::{Placement, Sweep};

use super::driver::Driver;
use super::program::split::{Passes, Vectors};
use super::schedule;
use super::space::{Pass, Space};
use crate::options::Precision;
pub use blocks::{Addresses, BlockMap, Recipe};
pub use sweeps::{Scheduled, Sweeps};

/// The split form on the board.
pub struct Split {
    pub passes: Passes,
    pub placement: Placement,
}

impl Split {
    /// Lays the sweeps out in `space`, unless the board lacks the room. Also gives the schedules,
    /// which are yet to be written.
    pub fn lay_out(
        driver: &Driver,
        space: &mut Space,
        sweeps: &Sweeps,
    ) -> Option<(Self, Vec<(Pass, Sweep)>)> {
        let (config, placement) = (&driver.config, sweeps.placement.clone());
        let mut schedules = sweeps.schedules.clone();
        let update = |measure| schedule::update(config, &placement, measure);
        schedules.extend([Measure::Square, Measure::Partner].map(update));
        let mut grown = space.clone();
        let passes: [_; 7] =
            grown.passes(std::array::from_fn(|it| (&schedules[it], Precision::F64)));
        let vectors = Vectors::new(&mut grown, &placement);
        if !driver.holds(&grown) {
            return None;
        }
        *space = grown;
        let split = Self {
            passes: Passes::new(passes.clone(), vectors),
            placement,
        };
        Some((split, passes.into_iter().zip(schedules).collect()))
    }
}
