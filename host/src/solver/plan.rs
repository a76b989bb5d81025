//! A file's order and schedule, for new values of its pattern.

use std::sync::Arc;
use std::time::Instant;

use ilufab_rdf::file::{Layout, Native};

use crate::device::backend;
use crate::device::fpga::{self as hardware, Accelerator, Transport};
use crate::error::{Error, Result};
use crate::options::{BackendKind, Options};
use crate::rdf::{RdfFile, Schedule, check_config};
use crate::solver::{Analysis, Arrangement};
use crate::sparse::matrix::Pattern;

impl RdfFile {
    /// [`Analysis::new`], with a native file's order and, on the hardware, its schedule.
    /// Another pattern, ordering or configuration than [the file's](Self::options) is refused.
    pub fn analysis(
        &self,
        pattern: &Arc<Pattern>,
        block_size: usize,
        options: &Options,
    ) -> Result<(Analysis, Schedule)> {
        if let BackendKind::Sim | BackendKind::Fpga = options.backend {
            let transport = hardware::connect(options)?;
            return self.analysis_with_transport(pattern, block_size, options, transport);
        }
        let start = Instant::now();
        let arrangement = self.arrange(self.as_plan(options)?, pattern, block_size)?;
        let backend = backend::new(arrangement.pattern().clone(), block_size, options)?;
        let analysis = Analysis::from_parts(arrangement, backend, options)?;
        Ok((analysis.begun_at(start), Schedule::Unused))
    }

    /// [`Self::analysis`], on the hardware that `transport` reaches.
    pub fn analysis_with_transport(
        &self,
        pattern: &Arc<Pattern>,
        block_size: usize,
        options: &Options,
        transport: Box<dyn Transport>,
    ) -> Result<(Analysis, Schedule)> {
        let start = Instant::now();
        let native = self.as_plan(options)?;
        check_config(native, &options.config)?;
        let arrangement = self.arrange(native, pattern, block_size)?;
        let pattern = arrangement.pattern().clone();
        let proved = native.plan().and_then(|plan| {
            let terms = Accelerator::prove(&plan, &pattern, options).ok()?;
            Some((plan, terms))
        });
        let (backend, schedule) = match proved {
            Some((plan, terms)) => (
                Accelerator::with_proved(pattern, block_size, options, transport, &plan, &terms)?,
                Schedule::Stored,
            ),
            None => (
                Accelerator::new(pattern, block_size, options, transport)?,
                Schedule::Renewed,
            ),
        };
        let analysis = Analysis::from_parts(arrangement, Box::new(backend), options)?;
        Ok((analysis.begun_at(start), schedule))
    }

    fn as_plan(&self, options: &Options) -> Result<&Native> {
        options.check()?;
        let Layout::Native(native) = &self.file.layout else {
            return Err(Error::Unsupported(
                "OPM's layout keeps neither a schedule nor the whole pattern, so it is no plan; \
                 encode the matrix in the native layout"
                    .into(),
            ));
        };
        if native.ordering != options.ordering.to_string() {
            return Err(Error::Unsupported(format!(
                "the plan has the ordering {:?}, not \"{}\"",
                native.ordering, options.ordering
            )));
        }
        Ok(native)
    }

    fn arrange(&self, native: &Native, pattern: &Arc<Pattern>, side: usize) -> Result<Arrangement> {
        let refuse = |difference: String| {
            let message = format!("the plan is for another pattern: {difference}");
            Err(Error::Unsupported(message))
        };
        let from_order = self.permutation.old_of_new();
        let (rows, own_side) = (from_order.len(), self.file.block_size());
        if (rows, own_side) != (pattern.rows(), side) {
            return refuse(format!(
                "it has {rows} block rows at block size {own_side}, and the matrix {} at block \
                 size {side}",
                pattern.rows()
            ));
        }
        let permutation = (!from_order.is_sorted()).then(|| self.permutation.clone());
        let arrangement = Arrangement::with_permutation(pattern, side, permutation)?;
        let found = arrangement.pattern();
        let places = native.blocks.places[2].iter().map(|&place| place.into());
        let planned = Pattern::from_entries(rows, places)?;
        match (0..rows).find(|&row| planned.row_columns(row) != found.row_columns(row)) {
            Some(row) => refuse(format!(
                "block row {} of the matrix has other blocks",
                from_order[row] + 1
            )),
            None => Ok(arrangement),
        }
    }
}
