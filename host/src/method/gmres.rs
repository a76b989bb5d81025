//! One cycle of right-preconditioned GMRES (Saad and Schultz, 1986).
//!
//! The solver begins each cycle from the true residual. The basis is orthogonalised by classical
//! Gram-Schmidt, twice: that is as accurate as the modified form, and waits for dot products
//! twice in a step instead of once for each basis vector.

use super::device::{Job, Vectors};
use super::run::{End, Run};
use super::system::System;
use crate::error::Result;

/// Takes one step fewer than `basis` has vectors, at most. Those are of the range, and `z` of the
/// domain.
pub fn gmres<S: Vectors>(
    system: &mut System<S>,
    basis: &mut [S::Vector],
    z: &mut S::Vector,
    job: &mut Job,
) -> Result<Run> {
    system.space.upload(job.b, &mut basis[0])?;
    let norm = system.dots(&basis[0], &[&basis[0]])?[0].sqrt();
    system.space.combine(&mut basis[0], norm.recip(), &[])?;

    let (mut problem, mut history) = (LeastSquares::new(norm), Vec::new());
    let end = loop {
        let (known, [next, ..]) = basis.split_at_mut(problem.columns.len() + 1) else {
            break End::Restart;
        };
        system.step(&known[known.len() - 1], z, next)?;
        let column = orthonormalise(system, known, next)?;
        if !column.iter().all(|entry| entry.is_finite()) {
            break End::NotFinite;
        }
        let is_independent = problem.add(column);
        match (job.stop).after(problem.residual(), &mut history, job.progress) {
            Some(end) => break end,
            None if !is_independent => break End::Restart,
            None => {}
        }
    };

    let weights = problem.solution();
    let (used, spare) = basis.split_at_mut(weights.len());
    let terms: Vec<_> = weights.into_iter().zip(&*used).collect();
    system.space.combine(&mut spare[0], 0.0, &terms)?;
    system.preconditioner.apply(system.space, &spare[0], z)?;
    system.space.download(z, job.x)?;
    Ok(Run::new(end, history))
}

/// Makes `w` a unit vector at right angles to `known`. Returns its coordinates in them and in the
/// result: a column of the Hessenberg matrix.
fn orthonormalise<S: Vectors>(
    system: &mut System<S>,
    known: &[S::Vector],
    w: &mut S::Vector,
) -> Result<Vec<f64>> {
    let minus = |weights: &[f64], scale: f64| -> Vec<_> {
        let negated = weights.iter().map(|weight| -weight * scale);
        negated.zip(known).collect()
    };
    let mut column = system.dots(w, &Vec::from_iter(known))?;
    system.space.combine(w, 1.0, &minus(&column, 1.0))?;

    let mut left = system.dots(w, &Vec::from_iter(known.iter().chain([&*w])))?;
    let square = left.pop().expect("the last is w's own");
    // What is left along `known` is tiny, so Pythagoras gives the length without cancellation.
    let square = left.iter().fold(square, |rest, part| rest - part * part);
    let length = if square < 0.0 { 0.0 } else { square.sqrt() };
    if length.is_normal() {
        let scale = length.recip();
        system.space.combine(w, scale, &minus(&left, scale))?;
    }
    (column.iter_mut().zip(left)).for_each(|(sum, part)| *sum += part);
    column.push(length);
    Ok(column)
}

/// `min |norm e_1 - H y|`, for a Hessenberg matrix `H` that Givens rotations keep triangular.
struct LeastSquares {
    /// Each down to the diagonal.
    columns: Vec<Vec<f64>>,
    /// Cosines and sines.
    rotations: Vec<[f64; 2]>,
    /// The rotated right-hand side, one longer than the last column.
    target: Vec<f64>,
}

impl LeastSquares {
    fn new(norm: f64) -> Self {
        Self {
            columns: Vec::new(),
            rotations: Vec::new(),
            target: vec![norm],
        }
    }

    /// Adds a column, unless it depends on the others within rounding.
    fn add(&mut self, mut column: Vec<f64>) -> bool {
        let last = self.columns.len();
        let length = column.iter().copied().fold(0.0, f64::hypot);
        for (row, &rotation) in self.rotations.iter().enumerate() {
            rotate(rotation, &mut column[row..]);
        }
        let pivot = column[last].hypot(column[last + 1]);
        if pivot <= f64::EPSILON * length {
            return false;
        }
        let rotation = [column[last] / pivot, column[last + 1] / pivot];
        column.truncate(last);
        column.push(pivot);
        self.target.push(0.0);
        rotate(rotation, &mut self.target[last..]);
        self.rotations.push(rotation);
        self.columns.push(column);
        true
    }

    fn residual(&self) -> f64 {
        self.target[self.columns.len()].abs()
    }

    fn solution(mut self) -> Vec<f64> {
        self.target.pop();
        for (last, column) in self.columns.iter().enumerate().rev() {
            let weight = self.target[last] / column[last];
            (self.target.iter_mut().zip(column)).for_each(|(rest, entry)| *rest -= weight * entry);
            self.target[last] = weight;
        }
        self.target
    }
}

/// Rotates the first two entries.
fn rotate([cosine, sine]: [f64; 2], pair: &mut [f64]) {
    (pair[0], pair[1]) = (
        cosine * pair[0] + sine * pair[1],
        cosine * pair[1] - sine * pair[0],
    );
}
