//! The Krylov method that the options name, with its work vectors.

use super::bicgstab::{DeviceSteps, bicgstab};
use super::device::{Job, Side, Vectors};
use super::gmres::gmres;
use super::run::{Run, Stop};
use super::system::System;
use crate::error::Result;
use crate::options::{Method, Options};

/// Vectors of the domain, and of the range.
type Work<'a, V> = (&'a mut [V], &'a mut [V]);

/// A method, and the vectors that its runs reuse. They are made when a run first needs them.
pub struct Krylov<V> {
    method: Method,
    restart: usize,
    domain: Vec<V>,
    range: Vec<V>,
}

impl<V> Krylov<V> {
    /// For a system of so many `unknowns`, over all processes.
    pub fn new(options: &Options, unknowns: usize) -> Self {
        Self {
            method: options.method,
            // No basis is longer.
            restart: options.restart.min(unknowns),
            domain: Vec::new(),
            range: Vec::new(),
        }
    }

    pub fn method(&self) -> Method {
        self.method
    }

    /// Solves `A x = b` from zero, without restarting.
    pub fn run<S: Vectors<Vector = V>>(
        &mut self,
        system: &mut System<S>,
        job: &mut Job,
    ) -> Result<Run> {
        let method = self.method;
        let (domain, range) = self.reserve(system.space, job.stop)?;
        match method {
            Method::Bicgstab => {
                let mut steps = DeviceSteps::new(system, domain, range);
                bicgstab(&mut steps, job.b, job.x, job.stop, job.progress)
            }
            Method::Gmres => gmres(system, range, &mut domain[0], job),
        }
    }

    /// The vectors that a run needs.
    pub fn reserve(
        &mut self,
        space: &mut impl Vectors<Vector = V>,
        stop: Stop,
    ) -> Result<Work<'_, V>> {
        match self.method {
            Method::Bicgstab => self.take(space, 3, 5),
            Method::Gmres => self.take(space, 1, self.restart.min(stop.half_steps) + 1),
        }
    }

    /// A vector of the domain and one of the range, which are free between runs.
    pub fn scratch(&mut self, space: &mut impl Vectors<Vector = V>) -> Result<[&mut V; 2]> {
        let (domain, range) = self.take(space, 1, 1)?;
        Ok([&mut domain[0], &mut range[0]])
    }

    fn take(
        &mut self,
        space: &mut impl Vectors<Vector = V>,
        domain: usize,
        range: usize,
    ) -> Result<Work<'_, V>> {
        for (held, side, count) in [
            (&mut self.domain, Side::Domain, domain),
            (&mut self.range, Side::Range, range),
        ] {
            if held.len() < count {
                held.extend(space.vectors(side, count - held.len())?);
            }
        }
        Ok((&mut self.domain[..domain], &mut self.range[..range]))
    }
}
