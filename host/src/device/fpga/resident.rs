//! A plan that stays on the board, and the launches that use it. It needs no matrix.

use std::ops::ControlFlow;

use ilufab_rdf::native::{Placement, Plan, Sweep};
use ilufab_rdf::report::Account;

use super::kernel::{Kernel, LOG_WORDS};
use super::program::bicgstab::{ENDS, Map, Vectors};
use super::space::Space;
use super::tally::Tally;
use super::transport::Transport;
use super::wells::{Couplings, WellSweeps};
use crate::device::backend::Cycles;
use crate::error::{Error, Result};
use crate::method::krylov::{End, Progress, Run, Stop};
use crate::options::{Options, Precision};
use crate::sparse::wells::Wells;

pub struct Resident {
    pub kernel: Kernel,
    pub map: Map,
    pub tally: Tally,
    placement: Placement,
    block_size: usize,
    /// What the matrix takes. Wells come after it.
    space: Space,
    wells: Option<WellSweeps>,
}

impl Resident {
    /// Lays out and writes a validated plan, all but its blocks.
    pub fn new(
        options: &Options,
        transport: Box<dyn Transport>,
        plan: &Plan,
        block_size: usize,
    ) -> Result<Self> {
        let (config, factors) = (&options.config, options.factors);
        let placement = plan.placement.clone();
        let (combine, dot) = (Sweep::combine(&placement), Sweep::dot(&placement));
        let mut space = Space::new(config);
        let map = Map {
            lower: space.pass(&plan.lower, factors),
            upper: space.pass(&plan.upper, factors),
            product: space.pass(&plan.product, Precision::F64),
            combine: space.pass(&combine, Precision::F64),
            dot: space.pass(&dot, Precision::F64),
            vectors: Vectors::new(&mut space, &placement),
            wells: None,
        };
        let mut kernel = Kernel::open(options, transport, &space)?;
        kernel.write_schedule(&map.lower, &plan.lower);
        kernel.write_schedule(&map.upper, &plan.upper);
        kernel.write_schedule(&map.product, &plan.product);
        kernel.write_schedule(&map.combine, &combine);
        kernel.write_schedule(&map.dot, &dot);
        Ok(Self {
            kernel,
            map,
            tally: Tally::default(),
            placement,
            block_size,
            space,
            wells: None,
        })
    }

    /// Adds wells to the operator, in place of any earlier ones.
    pub fn set_wells(&mut self, wells: &Wells) -> Result<()> {
        self.map.wells = None;
        if wells.is_empty() {
            return Ok(());
        }
        let (kernel, space) = (&mut self.kernel, self.space.clone());
        let couplings = Couplings::new(&kernel.config, wells);
        let sweeps = match self.wells.take().filter(|sweeps| sweeps.fits(&couplings)) {
            Some(sweeps) => sweeps,
            None => WellSweeps::new(kernel, space, &self.placement, &couplings)?,
        };
        sweeps.write(kernel, &couplings);
        self.map.wells = Some(self.wells.insert(sweeps).passes.clone());
        Ok(())
    }

    /// `z = M^-1 r`
    pub fn apply(&mut self, r: &[f64], z: &mut [f64]) -> Result<()> {
        let (kernel, vectors) = (&mut self.kernel, self.map.vectors);
        kernel.write_vector(vectors.p, &self.placement, r);
        let report = kernel.run(self.map.apply().words())?;
        self.tally.add(&report, &self.map.workloads());
        self.tally.mark_apply(&report);
        kernel.read_vector(vectors.z, &self.placement, z)
    }

    /// `y = A x`
    pub fn product(&mut self, x: &[f64], y: &mut [f64]) -> Result<()> {
        let (kernel, vectors) = (&mut self.kernel, self.map.vectors);
        kernel.write_vector(vectors.z, &self.placement, x);
        let report = kernel.run(self.map.multiply().words())?;
        self.tally.add(&report, &self.map.workloads());
        kernel.read_vector(vectors.v, &self.placement, y)
    }

    /// One BiCGStab run from `x`, in one launch. A cancelled run leaves `x` as it was.
    pub fn iterate(
        &mut self,
        b: &[f64],
        x: &mut [f64],
        mut stop: Stop,
        progress: &mut Progress,
    ) -> Result<Run> {
        let (kernel, vectors) = (&mut self.kernel, self.map.vectors);
        stop.half_steps = stop.half_steps.min(LOG_WORDS);
        kernel.write_vector(vectors.r, &self.placement, b);
        let guess = x.iter().any(|&value| value != 0.0);
        if guess {
            kernel.write_vector(vectors.z, &self.placement, x);
        }
        let mut told = 0;
        let program = self.map.solve(stop, guess);
        let outcome = kernel.run_watched(program.words(), &mut |logged, word| {
            told = logged;
            progress(logged, f64::from_bits(word).sqrt())
        })?;
        let Some(outcome) = outcome else {
            return Ok(Run {
                end: End::Cancelled,
                half_steps: 0,
                history: Vec::new(),
            });
        };
        let history: Vec<_> = outcome.log.iter().map(|square| square.sqrt()).collect();
        let _: ControlFlow<()> = ((1..).zip(&history).skip(told))
            .try_for_each(|(half_steps, &norm)| progress(half_steps, norm));
        self.tally.add(&outcome.report, &self.map.workloads());
        self.tally.mark_loop(&outcome.report, history.len());
        kernel.read_vector(vectors.x, &self.placement, x)?;
        let code = outcome.report.code;
        Ok(Run {
            end: *ENDS.get(code).ok_or_else(|| {
                Error::Device(format!("the kernel halted with the unknown code {code}"))
            })?,
            half_steps: history.len(),
            history,
        })
    }

    pub fn cycles(&self) -> Cycles {
        let Map {
            lower,
            upper,
            product,
            ..
        } = &self.map;
        let passes = [
            (Account::Lower, lower),
            (Account::Upper, upper),
            (Account::Product, product),
        ];
        self.tally
            .cycles(&self.kernel.config, self.block_size, &passes)
    }
}
