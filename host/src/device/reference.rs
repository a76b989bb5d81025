//! Plain sequential code, which defines what is right.

use std::sync::Arc;
use std::time::Instant;

use super::backend::{Triangle, TriangularBackend};
use super::composed::Instruments;
use super::threads::Threads;
use crate::error::Result;
use crate::method::cpr::{Cells, CprDevice, HostStage, Weighing, WellTerms};
use crate::method::device::{Device, FactorKind, Planner, Side, Vectors};
use crate::method::factor::IluFactors;
use crate::method::host::Host;
use crate::method::multigrid::{Cycle, Hierarchy, Links, OneThread};
use crate::options::{Options, Precision};
use crate::sparse::matrix::block::{blocks, minus, row_times, times, with_block_size};
use crate::sparse::matrix::{BlockCsr, Pattern, check_values};
use crate::sparse::memory;
use crate::sparse::wells::Wells;

pub const DEVICE: &str = "one host thread, plain loops";

fn zeros(pattern: Arc<Pattern>, block_size: usize) -> Result<BlockCsr> {
    let values = memory::zeros(pattern.blocks() * block_size.pow(2))?;
    Ok(BlockCsr::new(pattern, block_size, values)?)
}

pub struct Reference {
    host: Host,
    block_size: usize,
    precision: Precision,
}

pub struct ReferenceMatrix {
    blocks: BlockCsr,
    wells: Wells,
}

impl Reference {
    pub fn new(pattern: &Pattern, block_size: usize, options: &Options) -> Self {
        Self {
            host: Host(pattern.rows() * block_size),
            block_size,
            precision: options.factors,
        }
    }
}

impl Planner for Reference {
    type Device = Self;

    fn matrix(&mut self, pattern: &Arc<Pattern>) -> Result<ReferenceMatrix> {
        Ok(ReferenceMatrix {
            blocks: zeros(pattern.clone(), self.block_size)?,
            wells: Wells::default(),
        })
    }

    fn factors(&mut self, pattern: &Arc<Pattern>, kind: FactorKind) -> Result<IluFactors> {
        IluFactors::of_kind(pattern.clone(), self.block_size, kind)
    }

    fn finish(self) -> Result<Self> {
        Ok(self)
    }
}

impl Vectors for Reference {
    type Vector = Vec<f64>;

    fn vectors(&mut self, side: Side, count: usize) -> Result<Vec<Vec<f64>>> {
        self.host.vectors(side, count)
    }

    fn upload(&mut self, from: &[f64], to: &mut Vec<f64>) -> Result<()> {
        self.host.upload(from, to)
    }

    fn download(&mut self, from: &Vec<f64>, to: &mut [f64]) -> Result<()> {
        self.host.download(from, to)
    }

    fn combine(&mut self, y: &mut Vec<f64>, keep: f64, terms: &[(f64, &Vec<f64>)]) -> Result<()> {
        self.host.combine(y, keep, terms)
    }

    fn dots(&mut self, x: &Vec<f64>, others: &[&Vec<f64>]) -> Result<Vec<f64>> {
        self.host.dots(x, others)
    }
}

impl Device for Reference {
    type Matrix = ReferenceMatrix;
    type Factors = IluFactors;

    fn load(&mut self, matrix: &mut ReferenceMatrix, values: &[f64]) -> Result<()> {
        check_values(matrix.blocks.pattern(), self.block_size, values)?;
        matrix.blocks.values_mut().copy_from_slice(values);
        Ok(())
    }

    fn holds(&mut self, matrix: &ReferenceMatrix, values: &[f64]) -> Result<bool> {
        let bits = bytemuck::cast_slice::<f64, u64>;
        Ok(bits(matrix.blocks.values()) == bits(values))
    }

    fn set_wells(&mut self, matrix: &mut ReferenceMatrix, wells: &Wells) -> Result<()> {
        matrix.wells.clone_from(wells);
        Ok(())
    }

    fn product(&mut self, matrix: &ReferenceMatrix, x: &Vec<f64>, y: &mut Vec<f64>) -> Result<()> {
        matrix.blocks.product(x, y);
        matrix.wells.subtract_product(x, y);
        Ok(())
    }

    fn factorise(
        &mut self,
        factors: &mut IluFactors,
        values: &[f64],
        twin: Option<&mut ReferenceMatrix>,
    ) -> Result<f64> {
        match twin {
            Some(matrix) => self.load(matrix, values)?,
            None => check_values(factors.pattern(), self.block_size, values)?,
        }
        let start = Instant::now();
        factors.factorise(values)?;
        let seconds = start.elapsed().as_secs_f64();
        match self.precision {
            Precision::F64 => {}
            Precision::F32 => factors.round_to_f32()?,
        }
        Ok(seconds)
    }

    fn sweep(&mut self, factors: &IluFactors, r: &Vec<f64>, z: &mut Vec<f64>) -> Result<()> {
        factors.apply(r, z);
        Ok(())
    }
}

impl CprDevice for Reference {
    type Stage = (HostStage, Option<Cycle>);

    fn stage(&mut self, cells: &Arc<Cells>, _: bool) -> Result<Self::Stage> {
        Ok((HostStage::new(cells)?, None))
    }

    fn weigh(&mut self, (host, _): &mut Self::Stage, weighing: Weighing<Self>) -> Result<()> {
        host.weigh(weighing.on_host(), &mut OneThread);
        Ok(())
    }

    fn pressure_matrix(
        &mut self,
        (host, _): &Self::Stage,
        pattern: &Links,
        wells: &WellTerms,
    ) -> Result<Vec<f64>> {
        wells.pressure_matrix(&host.cells, &host.weighted, pattern)
    }

    fn adopt(&mut self, (host, cycle): &mut Self::Stage, hierarchy: &Arc<Hierarchy>) -> Result<()> {
        host.adopt(hierarchy).map(|made| *cycle = Some(made))
    }

    fn coarsen(&mut self, (host, _): &mut Self::Stage, wells: WellTerms) -> Result<()> {
        host.coarsen(wells, &mut OneThread)
    }

    fn first_stage(
        &mut self,
        (host, cycle): &mut Self::Stage,
        r: &Vec<f64>,
        x1: &mut Vec<f64>,
        rest: Option<&mut Vec<f64>>,
    ) -> Result<()> {
        let cycle = cycle.as_ref().expect("a hierarchy was adopted");
        host.apply(cycle, r, x1, rest.map(Vec::as_mut_slice))
    }
}

impl Instruments for Reference {
    fn describe(&self) -> String {
        DEVICE.into()
    }

    fn threads(&self) -> Option<Threads> {
        None
    }
}

/// Forward or backward substitution.
pub struct ReferenceTriangular {
    matrix: BlockCsr,
    triangle: Triangle,
}

impl ReferenceTriangular {
    pub fn new(pattern: Arc<Pattern>, block_size: usize, triangle: Triangle) -> Result<Self> {
        let matrix = zeros(pattern, block_size)?;
        Ok(Self { matrix, triangle })
    }
}

impl TriangularBackend for ReferenceTriangular {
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
