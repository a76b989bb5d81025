//! Right-preconditioned BiCGStab (van der Vorst, 1992), over steps that a back end fuses.
//!
//! An iteration has two half steps. Each applies `M^-1` and `A` once and tests the residual.

use std::ops::ControlFlow;

use crate::error::Result;

/// When a run stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stop {
    /// The 2-norm of the residual at or below which it has reached its goal.
    pub residual: f64,
    /// The most half steps that it may take; at least 1.
    pub half_steps: usize,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// The updated residual met the goal.
    Reached,
    /// The half steps ran out.
    Limit,
    /// A scalar that the method divides by vanished.
    Breakdown,
    /// An infinity or a NaN arose.
    NotFinite,
    /// The callback asked to stop.
    Cancelled,
}

/// One uninterrupted run.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// How it ended.
    pub end: End,
    /// How many half steps it completed.
    pub half_steps: usize,
    /// The 2-norm of the updated residual after each half step.
    pub history: Vec<f64>,
}

/// Is told the half steps done and the latest residual norm, and may cancel the run.
pub type Progress<'a> = dyn FnMut(usize, f64) -> ControlFlow<()> + 'a;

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
    let mut ends_at = |squared_norm: f64| {
        let norm = squared_norm.sqrt();
        if !norm.is_finite() {
            return Some(End::NotFinite);
        }
        history.push(norm);
        let cancelled = progress(history.len(), norm).is_break();
        if norm <= stop.residual {
            Some(End::Reached)
        } else if history.len() >= stop.half_steps {
            Some(End::Limit)
        } else {
            cancelled.then_some(End::Cancelled)
        }
    };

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
    Ok(Run {
        end,
        half_steps: history.len(),
        history,
    })
}

/// A step length, which later steps divide by in turn.
fn quotient(numerator: f64, denominator: f64) -> Result<f64, End> {
    match numerator / denominator {
        _ if !(numerator.is_finite() && denominator.is_finite()) => Err(End::NotFinite),
        quotient if quotient.is_normal() => Ok(quotient),
        _ => Err(End::Breakdown),
    }
}

/// [`Steps`] as plain loops, over any operator and any preconditioner.
pub struct PlainSteps<A, M> {
    operator: A,
    preconditioner: M,
    x: Vec<f64>,
    r: Vec<f64>,
    r0: Vec<f64>,
    p: Vec<f64>,
    y: Vec<f64>,
    v: Vec<f64>,
    z: Vec<f64>,
    t: Vec<f64>,
}

impl<A, M> PlainSteps<A, M>
where
    A: FnMut(&[f64], &mut [f64]) -> Result<()>,
    M: FnMut(&[f64], &mut [f64]) -> Result<()>,
{
    /// For vectors of `length` values. Each function maps its first argument into its second.
    pub fn new(length: usize, operator: A, preconditioner: M) -> Self {
        let [x, r, r0, p, y, v, z, t] = std::array::from_fn(|_| vec![0.0; length]);
        Self {
            operator,
            preconditioner,
            x,
            r,
            r0,
            p,
            y,
            v,
            z,
            t,
        }
    }
}

impl<A, M> Steps for PlainSteps<A, M>
where
    A: FnMut(&[f64], &mut [f64]) -> Result<()>,
    M: FnMut(&[f64], &mut [f64]) -> Result<()>,
{
    fn start(&mut self, b: &[f64]) -> Result<f64> {
        self.x.fill(0.0);
        for vector in [&mut self.r, &mut self.r0, &mut self.p] {
            vector.copy_from_slice(b);
        }
        Ok(dot(b, b))
    }

    fn first_product(&mut self) -> Result<f64> {
        (self.preconditioner)(&self.p, &mut self.y)?;
        (self.operator)(&self.y, &mut self.v)?;
        Ok(dot(&self.r0, &self.v))
    }

    fn update_s(&mut self, alpha: f64) -> Result<f64> {
        add_scaled(&mut self.r, -alpha, &self.v);
        Ok(dot(&self.r, &self.r))
    }

    fn second_product(&mut self) -> Result<[f64; 2]> {
        (self.preconditioner)(&self.r, &mut self.z)?;
        (self.operator)(&self.z, &mut self.t)?;
        Ok([dot(&self.t, &self.r), dot(&self.t, &self.t)])
    }

    fn update_x_r(&mut self, alpha: f64, omega: f64) -> Result<[f64; 2]> {
        add_scaled(&mut self.x, alpha, &self.y);
        add_scaled(&mut self.x, omega, &self.z);
        add_scaled(&mut self.r, -omega, &self.t);
        Ok([dot(&self.r, &self.r), dot(&self.r0, &self.r)])
    }

    fn update_p(&mut self, beta: f64, omega: f64) -> Result<()> {
        for ((p, r), v) in self.p.iter_mut().zip(&self.r).zip(&self.v) {
            *p = r + beta * (*p - omega * v);
        }
        Ok(())
    }

    fn finish(&mut self, alpha: Option<f64>, x: &mut [f64]) -> Result<()> {
        x.copy_from_slice(&self.x);
        if let Some(alpha) = alpha {
            add_scaled(x, alpha, &self.y);
        }
        Ok(())
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_scaled(y: &mut [f64], factor: f64, x: &[f64]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y += factor * x;
    }
}
