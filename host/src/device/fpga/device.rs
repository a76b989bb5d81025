//! The hardware behind the seam. It factorises [on chip](super::factor), or takes the host's factors.
//!
//! Operations are recorded into a program, which is launched when the host needs a result.
//! BiCGStab has a program of its own, and runs on chip for many iterations at a time.
//!
//! A Newton step writes the blocks of the form that ran last, and the other's when they are needed.

use std::time::Instant;

use ilufab_rdf::native::Direction;

use super::factor::OnChip;
use super::host_factors::OnHost;
use super::packing::MatrixMap;
use super::program::recording::OPERANDS;
use super::resident::{Part, Resident};
use super::space::Vector;
use crate::device::composed::Instruments;
use crate::device::cycles::Cycles;
use crate::device::fingerprint::Fingerprint;
use crate::device::threads::Threads;
use crate::device::timeline::Journal;
use crate::error::{Error, Result};
use crate::method::device::{Device, Job, Side, Vectors};
use crate::method::run::Run;
use crate::options::Method;
use crate::sparse::matrix::block::with_block_size;
use crate::sparse::wells::Wells;

/// A kernel with one matrix and one set of factors.
pub struct Hardware {
    pub(crate) resident: Resident,
    pub(super) factors: Factors,
    pub(super) matrix_map: MatrixMap,
    /// Whether the factors are those of the matrix.
    pub(super) is_twin: bool,
    /// By [`Part`], what the board has of the values that were factorised last.
    pub(super) written: [Written; 3],
    /// Whether it runs a stored plan.
    pub(crate) is_stored: bool,
}

/// Where the factors are computed.
pub enum Factors {
    Host(OnHost),
    Chip(Box<OnChip>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Written {
    No,
    /// By the host, whose copies outlast a fault.
    Sent,
    /// On chip, after so many faults.
    Made(usize),
}

#[derive(Default)]
pub struct HardwareMatrix {
    /// None while its values are those that were factorised.
    fingerprint: Option<Fingerprint>,
}

pub struct HardwareFactors;

impl Hardware {
    fn write_matrix(&mut self, values: &[f64]) -> Result<()> {
        let Resident {
            driver,
            map,
            block_size,
            ..
        } = &mut self.resident;
        with_block_size!(*block_size, B => {
            driver.write_blocks(&map.product, |lane| self.matrix_map.stream::<B>(values, lane))?
        });
        self.written[Part::Matrix as usize] = Written::Sent;
        Ok(())
    }

    /// Gives the board those of the parts that it lacks.
    fn need(&mut self, parts: &[Part]) -> Result<()> {
        let made = Written::Made(self.resident.driver.faults);
        let lacks = |&part: &Part| ![Written::Sent, made].contains(&self.written[part as usize]);
        let parts: Vec<_> = parts.iter().copied().filter(lacks).collect();
        let written = match &mut self.factors {
            _ if parts.is_empty() => return Ok(()),
            Factors::Chip(chip) => chip.write(&mut self.resident, &parts).map(|()| made)?,
            Factors::Host(host) => {
                let write = |&part| host.write(&mut self.resident, &self.matrix_map, part);
                parts.iter().try_for_each(write).map(|()| Written::Sent)?
            }
        };
        (parts.into_iter()).for_each(|part| self.written[part as usize] = written);
        Ok(())
    }

    fn bicgstab(&mut self, job: &mut Job) -> Result<Run> {
        if self.is_twin && self.resident.can_split() && job.x.iter().all(|&value| value == 0.0) {
            self.need(&[Part::Split])?;
            return self.resident.split_run(job);
        }
        self.need(&[Part::Factors, Part::Matrix])?;
        self.resident.plain_run(job)
    }
}

impl Vectors for Hardware {
    type Vector = Vector;

    fn vectors(&mut self, side: Side, count: usize) -> Result<Vec<Vector>> {
        let direction = match side {
            Side::Domain => Direction::Backward,
            Side::Range => Direction::Forward,
        };
        self.resident.vectors(direction, count)
    }

    fn upload(&mut self, from: &[f64], to: &mut Vector) -> Result<()> {
        self.resident.write(from, *to)
    }

    fn download(&mut self, from: &Vector, to: &mut [f64]) -> Result<()> {
        self.resident.read(*from, to)
    }

    fn combine(&mut self, y: &mut Vector, keep: f64, terms: &[(f64, &Vector)]) -> Result<()> {
        let own = (keep != 0.0).then_some((keep, *y));
        let mut terms = own
            .into_iter()
            .chain(terms.iter().map(|&(factor, x)| (factor, *x)))
            .peekable();
        let mut first = terms.next();
        loop {
            let others: Vec<_> = terms.by_ref().take(OPERANDS).collect();
            (self.resident).record(|program, map| program.combine(map, *y, first, &others))?;
            if terms.peek().is_none() {
                return Ok(());
            }
            first = Some((1.0, *y));
        }
    }

    fn dots(&mut self, x: &Vector, others: &[&Vector]) -> Result<Vec<f64>> {
        let mut products = Vec::new();
        for others in others.chunks(OPERANDS) {
            let others: Vec<_> = others.iter().map(|&&other| other).collect();
            products.extend((self.resident).record(|program, map| program.dots(map, *x, &others))?);
        }
        products.extend(self.resident.launch()?);
        if products.len() != others.len() {
            return Err(Error::Device("the kernel's log lacks a dot product".into()));
        }
        Ok(products)
    }
}

impl Device for Hardware {
    type Matrix = HardwareMatrix;
    type Factors = HardwareFactors;

    fn load(&mut self, matrix: &mut HardwareMatrix, values: &[f64]) -> Result<()> {
        self.resident.begin_step()?;
        self.is_twin = false;
        matrix.fingerprint =
            Some(Fingerprint::of(values, &self.resident.driver.threads)?.checked()?);
        self.write_matrix(values)?;
        self.resident.end_step();
        Ok(())
    }

    fn holds(&mut self, matrix: &HardwareMatrix, values: &[f64]) -> Result<bool> {
        let (driver, side) = (&mut self.resident.driver, self.resident.block_size);
        match (matrix.fingerprint, &mut self.factors) {
            (Some(own), _) => Ok(own == Fingerprint::of(values, &driver.threads)?),
            (None, Factors::Host(host)) => host.factoriser.holds(values),
            (None, Factors::Chip(chip)) => chip.holds(driver, side, values),
        }
    }

    fn set_wells(&mut self, _: &mut HardwareMatrix, wells: &Wells) -> Result<()> {
        self.resident.set_wells(wells)
    }

    fn product(&mut self, _: &HardwareMatrix, x: &Vector, y: &mut Vector) -> Result<()> {
        self.need(&[Part::Matrix])?;
        (self.resident)
            .record(|program, map| program.product(map, *x, *y))
            .map(drop)
    }

    fn factorise(
        &mut self,
        _: &mut HardwareFactors,
        values: &[f64],
        twin: Option<&mut HardwareMatrix>,
    ) -> Result<f64> {
        self.resident.begin_step()?;
        let (start, resident) = (Instant::now(), &mut self.resident);
        match &mut self.factors {
            Factors::Host(host) => host.factoriser.factorise(values)?,
            Factors::Chip(chip) => chip.load(&mut resident.driver, resident.block_size, values)?,
        }
        let loaded = start.elapsed().as_secs_f64();
        self.is_twin = twin.is_some();
        self.written[Part::Factors as usize] = Written::No;
        self.written[Part::Split as usize] = Written::No;
        if let Some(matrix) = twin {
            (matrix.fingerprint, self.written[Part::Matrix as usize]) = (None, Written::No);
        }
        let on_host = matches!(self.factors, Factors::Host(_));
        if self.is_twin && self.resident.can_split() && self.resident.ran_split {
            self.need(&[Part::Split])?;
        } else {
            if self.is_twin && on_host {
                self.write_matrix(values)?;
            }
            self.need(&[Part::Factors, Part::Matrix])?;
        }
        self.resident.end_step();
        Ok(if on_host {
            loaded
        } else {
            start.elapsed().as_secs_f64() - loaded
        })
    }

    fn sweep(&mut self, _: &HardwareFactors, r: &Vector, z: &mut Vector) -> Result<()> {
        self.need(&[Part::Factors])?;
        (self.resident)
            .record(|program, map| program.apply(map, *r, *z))
            .map(drop)
    }

    fn fused_run(
        &mut self,
        method: Method,
        _: &HardwareMatrix,
        _: &HardwareFactors,
        job: &mut Job,
    ) -> Option<Result<Run>> {
        (method == Method::Bicgstab).then(|| self.bicgstab(job))
    }
}

impl Instruments for Hardware {
    fn describe(&self) -> String {
        self.resident.driver.transport.describe()
    }

    fn threads(&self) -> Option<Threads> {
        Some(self.resident.driver.threads.clone())
    }

    fn cycles(&self) -> Option<Cycles> {
        Some(self.resident.cycles())
    }

    fn journal(&self) -> Option<&Journal> {
        Some(&self.resident.driver.journal)
    }
}
