//! Right-preconditioned BiCGStab (van der Vorst, 1992), over steps that a device may fuse.
//!
//! An iteration has two half steps. Each applies `M^-1` and `A` once and tests the residual.

use super::device::Vectors;
use super::run::{End, Progress, Run, Stop};
use super::system::System;
use crate::error::Result;

/// The steps of an iteration, on vectors that the implementer owns. `s` may overwrite `r`.
pub trait Steps {
    /// `x = 0` and `r = r0 = p = b`. Returns `r.r`.
    fn start(&mut self, b: &[f64]) -> Result<f64>;
    /// `y = M^-1 p` and `v = A y`. Returns `r0.v`.
    fn first_product(&mut self) -> Result<f64>;
    /// `s = r - alpha v`. Returns `s.s`.
    fn update_s(&mut self, alpha: f64) -> Result<f64>;
    /// `z = M^-1 s` and `t = A z`. Returns `[t.s, t.t]`.
    fn second_product(&mut self) -> Result<[f64; 2]>;
    /// `x += alpha y + omega z` and `r = s - omega t`. Returns `[r.r, r0.r]`.
    fn update_x_r(&mut self, alpha: f64, omega: f64) -> Result<[f64; 2]>;
    /// `p = r + beta (p - omega v)`.
    fn update_p(&mut self, beta: f64, omega: f64) -> Result<()>;
    /// Hands out `x`, plus `alpha y` if the run ended after a first half step.
    fn finish(&mut self, alpha: Option<f64>, x: &mut [f64]) -> Result<()>;
}

/// Solves `A x = b` from zero, without restarting, and overwrites `x`.
pub fn bicgstab(
    steps: &mut impl Steps,
    b: &[f64],
    x: &mut [f64],
    stop: Stop,
    progress: &mut Progress,
) -> Result<Run> {
    let mut history = Vec::new();
    let mut ends_at = |square: f64| stop.after(square.sqrt(), &mut history, progress);

    let mut rho = steps.start(b)?;
    let first_norm = rho.sqrt();
    let (end, pending_alpha) = loop {
        let r0_v = steps.first_product()?;
        let alpha = match quotient(rho, r0_v) {
            Ok(alpha) => alpha,
            Err(end) => break (end, None),
        };
        if let Some(end) = ends_at(steps.update_s(alpha)?) {
            break (end, Some(alpha));
        }

        let [t_s, t_t] = steps.second_product()?;
        let omega = match quotient(t_s, t_t) {
            Ok(omega) => omega,
            Err(end) => break (end, Some(alpha)),
        };
        let [r_r, next_rho] = steps.update_x_r(alpha, omega)?;
        if let Some(end) = ends_at(r_r) {
            break (end, None);
        }

        // Once r is orthogonal to r0 within rounding, the next direction would be noise.
        if next_rho.abs() <= f64::EPSILON * first_norm * r_r.sqrt() {
            break (End::Breakdown, None);
        }
        steps.update_p((next_rho / rho) * (alpha / omega), omega)?;
        rho = next_rho;
    };
    steps.finish(pending_alpha, x)?;
    Ok(Run::new(end, history))
}

/// A step length, which later steps divide by in turn.
fn quotient(numerator: f64, denominator: f64) -> Result<f64, End> {
    match numerator / denominator {
        _ if !(numerator.is_finite() && denominator.is_finite()) => Err(End::NotFinite),
        quotient if quotient.is_normal() => Ok(quotient),
        _ => Err(End::Breakdown),
    }
}

/// [`Steps`] by the operations that every device has.
pub(crate) struct DeviceSteps<'a, 'b, S: Vectors> {
    system: &'a mut System<'b, S>,
    x: &'a mut S::Vector,
    y: &'a mut S::Vector,
    z: &'a mut S::Vector,
    r: &'a mut S::Vector,
    r0: &'a mut S::Vector,
    p: &'a mut S::Vector,
    v: &'a mut S::Vector,
    t: &'a mut S::Vector,
}

impl<'a, 'b, S: Vectors> DeviceSteps<'a, 'b, S> {
    pub fn new(
        system: &'a mut System<'b, S>,
        domain: &'a mut [S::Vector],
        range: &'a mut [S::Vector],
    ) -> Self {
        let ([x, y, z], [r, r0, p, v, t]) = (domain, range) else {
            unreachable!("BiCGStab is given three vectors and five");
        };
        Self {
            system,
            x,
            y,
            z,
            r,
            r0,
            p,
            v,
            t,
        }
    }
}

impl<S: Vectors> Steps for DeviceSteps<'_, '_, S> {
    fn start(&mut self, b: &[f64]) -> Result<f64> {
        let space = &mut *self.system.space;
        space.upload(b, self.r)?;
        space.combine(self.x, 0.0, &[])?;
        space.combine(self.r0, 0.0, &[(1.0, self.r)])?;
        space.combine(self.p, 0.0, &[(1.0, self.r)])?;
        Ok(self.system.dots(self.r, &[self.r])?[0])
    }

    fn first_product(&mut self) -> Result<f64> {
        self.system.step(self.p, self.y, self.v)?;
        Ok(self.system.dots(self.r0, &[self.v])?[0])
    }

    fn update_s(&mut self, alpha: f64) -> Result<f64> {
        (self.system.space).combine(self.r, 1.0, &[(-alpha, self.v)])?;
        Ok(self.system.dots(self.r, &[self.r])?[0])
    }

    fn second_product(&mut self) -> Result<[f64; 2]> {
        self.system.step(self.r, self.z, self.t)?;
        let products = self.system.dots(self.t, &[self.r, self.t])?;
        Ok([products[0], products[1]])
    }

    fn update_x_r(&mut self, alpha: f64, omega: f64) -> Result<[f64; 2]> {
        let space = &mut *self.system.space;
        space.combine(self.x, 1.0, &[(alpha, self.y), (omega, self.z)])?;
        space.combine(self.r, 1.0, &[(-omega, self.t)])?;
        let products = self.system.dots(self.r, &[self.r, self.r0])?;
        Ok([products[0], products[1]])
    }

    fn update_p(&mut self, beta: f64, omega: f64) -> Result<()> {
        let space = &mut *self.system.space;
        space.combine(self.p, 1.0, &[(-omega, self.v)])?;
        space.combine(self.p, beta, &[(1.0, self.r)])
    }

    fn finish(&mut self, alpha: Option<f64>, x: &mut [f64]) -> Result<()> {
        if let Some(alpha) = alpha {
            (self.system.space).combine(self.x, 1.0, &[(alpha, self.y)])?;
        }
        self.system.space.download(self.x, x)
    }
}
