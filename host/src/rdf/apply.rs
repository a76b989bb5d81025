//! Running a file's preconditioner, with no matrix at hand.

use std::borrow::Cow;

use ilufab_rdf::file::{Blocks, Layout};
use ilufab_rdf::native::{Plan, Values};
use ilufab_rdf::opm::BLOCK;

use super::file::{RdfFile, Schedule, check_config};
use super::migration::migrate;
use crate::device::cycles::Cycles;
use crate::device::fpga::{self, Transport, schedule};
use crate::device::reference;
use crate::device::threads::Threads;
use crate::error::{Error, Result};
use crate::method::factor::FactorError;
use crate::options::{Options, Precision, Precond};
use crate::rdf::opm::{self, Factorised};
use crate::sparse::matrix::block::{blocks, multiply};
use crate::sparse::matrix::{Pattern, check_vector};

/// The result of [`RdfFile::apply`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Applied {
    /// `w M^-1 r`, in the original order of the rows.
    pub z: Vec<f64>,
    /// What it ran on.
    pub device: String,
    /// Where the schedule came from.
    pub schedule: Schedule,
    /// What the hardware counted.
    pub cycles: Option<Cycles>,
}

impl RdfFile {
    /// The schedule and the values of a file in the native layout.
    pub fn native_buffers(&self) -> Result<Option<(Plan, Values)>> {
        if self.opm_buffers().is_some() {
            return Ok(None);
        }
        let (plan, values, _) = self.scheduled(&self.options()?)?;
        Ok(Some((plan, values)))
    }

    /// [`Self::apply`] on the `reference` back end.
    pub(crate) fn apply_on_host(&self, r: &[f64], options: &Options) -> Result<Applied> {
        self.in_order(r, options, |r| self.on_host(r, options))
    }

    /// [`Self::apply`], on the hardware that `transport` reaches.
    pub fn apply_with_transport(
        &self,
        r: &[f64],
        options: &Options,
        transport: Box<dyn Transport>,
    ) -> Result<Applied> {
        self.in_order(r, options, |r| self.on_hardware(&r, options, transport))
    }

    /// Hands `run` the vector in the buffers' order, and puts its result back in the original one.
    fn in_order(
        &self,
        r: &[f64],
        options: &Options,
        run: impl FnOnce(Vec<f64>) -> Result<Applied>,
    ) -> Result<Applied> {
        options.check()?;
        check_vector("the vector", self.scalar_rows(), r)?;
        let (side, mut permuted) = (self.file.block_size(), r.to_vec());
        self.permutation().to_new(side, r, &mut permuted);
        let mut applied = run(permuted).map_err(|error| match error {
            Error::Factor(mut error) => {
                let row = error.row_mut();
                *row = self.permutation().old_of_new()[*row] as usize;
                error.into()
            }
            other => other,
        })?;
        let relaxed: Vec<_> = applied.z.iter().map(|z| z * options.relaxation).collect();
        self.permutation().to_old(side, &relaxed, &mut applied.z);
        match applied.z.iter().position(|z| !z.is_finite()) {
            Some(at) => Err(FactorError::Overflow { row: at / side }.into()),
            None => Ok(applied),
        }
    }

    fn on_hardware(
        &self,
        r: &[f64],
        options: &Options,
        transport: Box<dyn Transport>,
    ) -> Result<Applied> {
        let (plan, values, schedule) = self.scheduled(options)?;
        let (device, mut z) = (transport.describe(), r.to_vec());
        let cycles = fpga::apply_stored(&plan, &values, options, transport, r, &mut z)?;
        Ok(Applied {
            z,
            device,
            schedule,
            cycles: Some(cycles),
        })
    }

    fn on_host(&self, mut z: Vec<f64>, options: &Options) -> Result<Applied> {
        if options.factors != Precision::F64 {
            let message = "the reference back end runs a file only with f64 factors";
            return Err(Error::Unsupported(message.into()));
        }
        substitute(&*self.blocks()?, &mut z);
        Ok(Applied {
            z,
            device: reference::DEVICE.into(),
            schedule: Schedule::Unused,
            cycles: None,
        })
    }

    /// A proved plan for the configuration of `options`, and its values.
    pub(super) fn scheduled(&self, options: &Options) -> Result<(Plan, Values, Schedule)> {
        let config = &options.config;
        let mut origin = Schedule::Converted;
        if let Layout::Native(native) = &self.file.layout {
            check_config(native, config)?;
            if let Some((plan, values)) = native.fit(config) {
                return Ok((plan, values, Schedule::Stored));
            }
            origin = Schedule::Renewed;
            if let Some(plan) = Threads::new(options).install(|| migrate(native, config))?
                && let Some(values) = native.blocks.pack(&plan.validate(config)?)
            {
                return Ok((plan, values, origin));
            }
        }
        let blocks = self.blocks()?;
        fpga::check_block_fits(config, blocks.block as usize)?;
        let diagonal = (0..blocks.rows).map(|row| (row, row));
        let places = blocks.labels().map(|(_, place)| place.into());
        let pattern = Pattern::from_entries(blocks.rows as usize, places.chain(diagonal))?;
        let precond = match blocks.places[..2].iter().all(Vec::is_empty) {
            true => Precond::None,
            false => Precond::Ilu0,
        };
        let plan = Threads::new(options).install(|| schedule::plan(config, &pattern, precond))?;
        let values = blocks.pack(&plan.validate(config)?);
        let values = values.expect("the plan has a term for each place of valid blocks");
        Ok((plan, values, origin))
    }

    fn blocks(&self) -> Result<Cow<'_, Blocks>> {
        Ok(match &self.file.layout {
            Layout::Native(native) => Cow::Borrowed(&native.blocks),
            Layout::Opm { limits, buffers } => Cow::Owned(convert(&opm::decode(buffers, limits)?)),
        })
    }
}

/// OPM's `L`, `inv(D)` and `U` as the native `-L`, `inv(D)` and `-inv(D) U`.
fn convert(
    Factorised {
        matrix, factors, ..
    }: &Factorised,
) -> Blocks {
    let (pattern, values) = (factors.pattern(), blocks::<BLOCK>(factors.values()));
    let pivots = pattern.diagonal().expect("each row has its pivot");
    let mut places = [Vec::new(), Vec::new(), Vec::new()];
    let (mut lower, mut upper, mut block_diag) = (Vec::new(), Vec::new(), Vec::new());
    for ((row, column), block) in pattern.entries().zip(values) {
        places[usize::from(column >= row)].push([row, column]);
        match column.cmp(&row) {
            std::cmp::Ordering::Less => lower.push(*block),
            std::cmp::Ordering::Equal => block_diag.extend(block.as_flattened()),
            std::cmp::Ordering::Greater => {
                upper.push(multiply(&values[pivots[row as usize] as usize], block));
            }
        }
    }
    places[2].extend(matrix.pattern().entries().map(<[u32; 2]>::from));
    let triangles = lower.iter().chain(&upper).flatten().flatten();
    let negated = triangles.map(|entry| -entry);
    Blocks {
        rows: pattern.rows() as u32,
        block: BLOCK as u32,
        places,
        nnz_values: negated.chain(matrix.values().iter().copied()).collect(),
        block_diag,
    }
}

/// The lower and upper sweeps, in place and without a schedule.
fn substitute(blocks: &Blocks, vector: &mut [f64]) {
    let side = blocks.block as usize;
    let mut steps: Vec<_> = blocks.iter().filter(|((sweep, _), _)| *sweep < 2).collect();
    // Downwards, then upwards; a row's pivot goes first, while the row still holds the input.
    steps.sort_by_key(|&((sweep, [row, column]), _)| (sweep, [row, !row][sweep], row != column));
    for ((_, place), block) in steps {
        let [row, column] = place.map(|index| index as usize * side);
        let operand = vector[column..][..side].to_vec();
        for (sum, line) in vector[row..].iter_mut().zip(block.chunks(side)) {
            let product: f64 = line.iter().zip(&operand).map(|(a, x)| a * x).sum();
            *sum = if row == column {
                product
            } else {
                *sum + product
            };
        }
    }
}
