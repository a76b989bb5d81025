//! The hardware behind the seam. The host factorises; all else runs on chip.
//!
//! Operations are recorded into a program, which is launched when the host needs a result.
//! BiCGStab has a program of its own, and runs on chip for many iterations at a time.
//!
//! A Newton step writes the blocks of the form that ran last, and the other's when they are needed.

use std::sync::Arc;
use std::time::Instant;

use ilufab_rdf::native::Direction;

use super::packing::{FactorMap, MatrixMap};
use super::program::recording::OPERANDS;
use super::resident::Resident;
use super::space::Vector;
use crate::device::composed::Instruments;
use crate::device::cycles::Cycles;
use crate::device::factoriser::Factoriser;
use crate::device::fingerprint::Fingerprint;
use crate::device::threads::Threads;
use crate::error::{Error, FactorError, Result};
use crate::method::device::{Device, Job, Side, Vectors};
use crate::method::run::Run;
use crate::options::Method;
use crate::sparse::matrix::Pattern;
use crate::sparse::matrix::block::with_block_size;
use crate::sparse::wells::Wells;

/// A kernel with one matrix and one set of factors.
pub struct Hardware {
    pub(crate) resident: Resident,
    pub(super) factoriser: Box<dyn Factoriser>,
    pub(super) factor_pattern: Arc<Pattern>,
    /// Of the lower and the upper sweep.
    pub(super) factor_maps: [FactorMap; 2],
    pub(super) matrix_map: MatrixMap,
    /// Whether the factors are those of the matrix.
    pub(super) is_twin: bool,
    pub(super) unwritten: Unwritten,
    /// Whether it runs a stored plan.
    pub(crate) is_stored: bool,
}

/// The blocks that the factoriser holds, and the board lacks.
#[derive(Default)]
pub struct Unwritten {
    matrix: bool,
    factors: bool,
    split: bool,
}

#[derive(Default)]
pub struct HardwareMatrix {
    /// None while the factoriser holds its values.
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
        self.unwritten.matrix = false;
        Ok(())
    }

    fn need_matrix(&mut self) -> Result<()> {
        if self.unwritten.matrix {
            let (addresses, arrays) = (
                self.factoriser.matrix_addresses()?,
                self.factoriser.arrays(),
            );
            let Resident {
                driver,
                map,
                block_size,
                ..
            } = &mut self.resident;
            with_block_size!(*block_size, B => {
                let stream = |lane| self.matrix_map.held_stream::<B>(arrays, &addresses, lane);
                driver.write_blocks(&map.product, stream)?
            });
            self.unwritten.matrix = false;
        }
        Ok(())
    }

    fn need_factors(&mut self) -> Result<()> {
        if self.unwritten.factors {
            with_block_size!(self.resident.block_size, B => self.write_factors::<B>())?;
            self.unwritten.factors = false;
        }
        Ok(())
    }

    fn need_split(&mut self) -> Result<()> {
        let Resident {
            driver,
            split,
            block_size,
            ..
        } = &mut self.resident;
        if let Some(split) = split.as_ref().filter(|_| self.unwritten.split) {
            split.write(driver, &*self.factoriser, *block_size)?;
            self.unwritten.split = false;
        }
        Ok(())
    }

    fn bicgstab(&mut self, job: &mut Job) -> Result<Run> {
        if self.is_twin && self.resident.can_split() && job.x.iter().all(|&value| value == 0.0) {
            self.need_split()?;
            return self.resident.split_run(job);
        }
        self.need_factors()?;
        self.need_matrix()?;
        self.resident.plain_run(job)
    }

    fn write_factors<const B: usize>(&mut self) -> Result<()> {
        let (Resident { driver, map, .. }, arrays) = (&mut self.resident, self.factoriser.arrays());
        for (pass, blocks) in [&map.lower, &map.upper].into_iter().zip(&self.factor_maps) {
            if let Some(unfit) =
                driver.write_blocks(pass, |lane| blocks.stream::<B>(arrays, lane))?
            {
                let row = blocks.row(&self.factor_pattern, &self.factoriser.addresses()?, unfit);
                return Err(FactorError::OutOfF32Range { row }.into());
            }
        }
        Ok(())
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
        self.write_matrix(values)
    }

    fn holds(&mut self, matrix: &HardwareMatrix, values: &[f64]) -> Result<bool> {
        match matrix.fingerprint {
            Some(own) => Ok(own == Fingerprint::of(values, &self.resident.driver.threads)?),
            None => self.factoriser.holds(values),
        }
    }

    fn set_wells(&mut self, _: &mut HardwareMatrix, wells: &Wells) -> Result<()> {
        self.resident.set_wells(wells)
    }

    fn product(&mut self, _: &HardwareMatrix, x: &Vector, y: &mut Vector) -> Result<()> {
        self.need_matrix()?;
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
        let start = Instant::now();
        self.factoriser.factorise(values)?;
        let seconds = start.elapsed().as_secs_f64();
        self.is_twin = twin.is_some();
        (self.unwritten.factors, self.unwritten.split) = (true, true);
        if let Some(matrix) = twin {
            (matrix.fingerprint, self.unwritten.matrix) = (None, true);
        }
        if self.is_twin && self.resident.can_split() && self.resident.ran_split {
            self.need_split()?;
        } else {
            self.need_factors()?;
            if self.is_twin {
                self.write_matrix(values)?;
            }
        }
        Ok(seconds)
    }

    fn sweep(&mut self, _: &HardwareFactors, r: &Vector, z: &mut Vector) -> Result<()> {
        self.need_factors()?;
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
}
