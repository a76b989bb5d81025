//! The first thing to run on a card: its identity, its channels, and solves against the interpreter.

use serde::Serialize;

use super::analysis::Analysis;
use crate::device::fpga::{Interpreted, Probe, Speed, Transport};
use crate::device::threads::Threads;
use crate::error::Result;
use crate::options::{Method, Options, Precision, Precond};
use crate::sparse::generate::Reservoir;

/// A channel is slow if it is worse than the median one by this factor.
const TOLERANCE: f64 = 1.5;
/// Between them they run both forms, both precisions, and recorded programs.
const SOLVES: [(Method, Precond, Precision); 3] = [
    (Method::Bicgstab, Precond::Ilu0, Precision::F64),
    (Method::Bicgstab, Precond::Dilu, Precision::F32),
    (Method::Gmres, Precond::Ilu0, Precision::F64),
];

/// What a self-test has found, as far as it came.
#[derive(Debug, Default, Serialize)]
pub struct Findings {
    /// What it ran on.
    pub device: String,
    /// Whether the kernel has named the expected configuration and layout version.
    pub identified: bool,
    /// Each of the lanes' channels.
    pub channels: Vec<Speed>,
    /// The solves that gave the interpreter's bits.
    pub solves: Vec<String>,
    /// All that is wrong.
    pub problems: Vec<String>,
}

impl Findings {
    /// Tests the kernel of `options` that `connect` reaches. It fails only if it cannot begin.
    pub fn of(options: &Options, connect: &dyn Fn() -> Result<Box<dyn Transport>>) -> Result<Self> {
        let probe = Probe::new(options.config, connect()?, &Threads::new(options))?;
        let mut findings = Self {
            device: probe.describe(),
            ..Self::default()
        };
        let tested = (findings.test_memory(probe, options.config.lane_channels()))
            .and_then(|()| findings.test_solves(options, connect));
        findings
            .problems
            .extend(tested.err().map(|it| it.to_string()));
        Ok(findings)
    }

    /// The median of each figure, if any channel was measured.
    pub fn typical(&self) -> Option<Speed> {
        let median = |figure: fn(&Speed) -> f64| {
            let mut all = Vec::from_iter(self.channels.iter().map(figure));
            all.sort_by(f64::total_cmp);
            all.get(all.len().checked_sub(1)? / 2).copied()
        };
        Some(Speed {
            bytes_per_cycle: median(|it| it.bytes_per_cycle)?,
            read_latency: median(|it| it.read_latency)?,
            write_latency: median(|it| it.write_latency)?,
        })
    }

    fn test_memory(&mut self, mut probe: Probe, channels: usize) -> Result<()> {
        // This needs no kernel, so it names a channel that would spoil every launch.
        let mut corrupt = probe.fill()?;
        corrupt.dedup();
        for channel in corrupt {
            let problem = format!("channel {channel} is corrupt: the host reads back other words");
            self.problems.push(problem);
        }
        probe.identify()?;
        self.identified = true;
        for channel in 0..channels {
            let (speed, is_intact) = probe.measure(channel)?;
            self.channels.push(speed);
            if !is_intact {
                let problem = format!("channel {channel} is corrupt: the kernel's copy differs");
                self.problems.push(problem);
            }
        }
        self.name_slow_channels();
        Ok(())
    }

    fn name_slow_channels(&mut self) {
        let Some(typical) = self.typical() else {
            return;
        };
        for (channel, speed) in self.channels.iter().enumerate() {
            if speed.bytes_per_cycle * TOLERANCE < typical.bytes_per_cycle
                || speed.read_latency > typical.read_latency * TOLERANCE
                || speed.write_latency > typical.write_latency * TOLERANCE
            {
                let problem = format!("channel {channel} is slow: {speed}");
                self.problems.push(problem);
            }
        }
    }

    fn test_solves(
        &mut self,
        options: &Options,
        connect: &dyn Fn() -> Result<Box<dyn Transport>>,
    ) -> Result<()> {
        let mut model = Reservoir::new([5, 4, 3]);
        model.block_size = options.config.block;
        let (a, b) = model.system()?;
        for (method, precond, factors) in SOLVES {
            let options = Options {
                method,
                precond,
                factors,
                max_iter: 2,
                ..*options
            };
            let bits = |transport| -> Result<Vec<u64>> {
                let mut analysis =
                    Analysis::with_transport(a.pattern(), a.block_size(), &options, transport)?;
                let mut x = vec![0.0; b.len()];
                let report = analysis.factorise(a.values())?.solve(&b, &mut x)?;
                Ok(x.iter()
                    .chain(&report.history)
                    .map(|it| it.to_bits())
                    .collect())
            };
            let name = format!("{method} with {precond} in {factors}");
            match bits(connect()?)? == bits(Box::new(Interpreted::new(&options.config)))? {
                true => self.solves.push(name),
                false => self
                    .problems
                    .push(format!("{name} differs from the interpreter")),
            }
        }
        Ok(())
    }
}
