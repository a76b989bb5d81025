//! Plain sequential code, which defines what is right.

use std::sync::Arc;
use std::time::Instant;

use super::backend::{Backend, Triangle, TriangularBackend, UpdateSeconds};
use crate::error::Result;
use crate::method::factor::Factors;
use crate::method::krylov::{PlainSteps, Progress, Run, Stop, bicgstab};
use crate::options::{Options, Precision};
use crate::sparse::matrix::block::{blocks, minus, row_times, times, with_block_size};
use crate::sparse::matrix::{BlockCsr, Pattern};
use crate::sparse::wells::Wells;

const DEVICE: &str = "one host thread, plain loops";

fn zeros(pattern: Arc<Pattern>, block_size: usize) -> Result<BlockCsr> {
    let values = vec![0.0; pattern.blocks() * block_size.pow(2)];
    Ok(BlockCsr::new(pattern, block_size, values)?)
}

pub struct Reference {
    matrix: BlockCsr,
    factors: Factors,
    precision: Precision,
    wells: Wells,
}

impl Reference {
    pub fn new(pattern: Arc<Pattern>, block_size: usize, options: &Options) -> Result<Self> {
        Ok(Self {
            factors: Factors::new(pattern.clone(), block_size, options.precond)?,
            matrix: zeros(pattern, block_size)?,
            precision: options.factors,
            wells: Wells::default(),
        })
    }
}

impl Backend for Reference {
    fn update(&mut self, values: &[f64]) -> Result<UpdateSeconds> {
        let start = Instant::now();
        self.factors.factorise(values)?;
        let factor = start.elapsed().as_secs_f64();
        if self.precision == Precision::F32 {
            self.factors.round_to_f32()?;
        }
        self.matrix.values_mut().copy_from_slice(values);
        let pack = start.elapsed().as_secs_f64() - factor;
        Ok(UpdateSeconds { factor, pack })
    }

    fn apply(&mut self, r: &[f64], z: &mut [f64]) -> Result<()> {
        self.factors.apply(r, z);
        Ok(())
    }

    fn set_wells(&mut self, wells: &Wells) -> Result<()> {
        self.wells.clone_from(wells);
        Ok(())
    }

    fn product(&mut self, x: &[f64], y: &mut [f64]) -> Result<()> {
        self.matrix.product(x, y);
        self.wells.subtract_product(x, y);
        Ok(())
    }

    fn iterate(
        &mut self,
        b: &[f64],
        x: &mut [f64],
        stop: Stop,
        progress: &mut Progress,
    ) -> Result<Run> {
        let mut steps = PlainSteps::new(
            b.len(),
            |x, y| {
                self.matrix.product(x, y);
                self.wells.subtract_product(x, y);
                Ok(())
            },
            |r, z| {
                self.factors.apply(r, z);
                Ok(())
            },
        );
        bicgstab(&mut steps, b, x, stop, progress)
    }

    fn device(&self) -> String {
        DEVICE.into()
    }
}

/// Forward or backward substitution.
pub struct Substitution {
    matrix: BlockCsr,
    triangle: Triangle,
}

impl Substitution {
    pub fn new(pattern: Arc<Pattern>, block_size: usize, triangle: Triangle) -> Result<Self> {
        let matrix = zeros(pattern, block_size)?;
        Ok(Self { matrix, triangle })
    }
}

impl TriangularBackend for Substitution {
    fn update(&mut self, values: &[f64]) -> Result<()> {
        self.matrix.values_mut().copy_from_slice(values);
        Ok(())
    }

    fn solve(&mut self, b: &[f64], x: &mut [f64]) -> Result<()> {
        let pattern = self.matrix.pattern();
        with_block_size!(self.matrix.block_size(), B => {
            let values = blocks::<B>(self.matrix.values());
            let (b, x) = (b.as_chunks().0, x.as_chunks_mut().0);
            for step in 0..pattern.rows() {
                let row = match self.triangle {
                    Triangle::Lower => step,
                    Triangle::Upper => pattern.rows() - 1 - step,
                };
                let own = pattern.row(row);
                let (pivot, solved) = match self.triangle {
                    Triangle::Lower => (own.end - 1, own.start..own.end - 1),
                    Triangle::Upper => (own.start, own.start + 1..own.end),
                };
                let known = row_times(&values[solved.clone()], &pattern.columns()[solved], x);
                x[row] = times(&values[pivot], &minus(&b[row], &known));
            }
        });
        Ok(())
    }

    fn device(&self) -> String {
        DEVICE.into()
    }
}
