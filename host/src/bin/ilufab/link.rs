//! How a command reaches its back end: `--xclbin`, `--memory` and `--vcd`.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use ilufab::backend::{Backend, Target};
use ilufab::hardware::Bitstream;
use ilufab::matrix::{BlockCsr, Pattern};
use ilufab::rdf::{RdfFile, Schedule};
use ilufab::{
    Analysis, Arrangement, BackendKind, Error, Options, Result, TriangularAnalysis, TriangularForm,
};

use crate::args::Device;
use crate::out_files::out_file;
use crate::outcome::Outcome;
use crate::{threads, unfinished};

/// Whether the simulation is recorded.
#[derive(clap::Args)]
pub struct Recording {
    /// Write the simulated kernel's ports as a waveform, also if the run fails
    #[arg(long, value_name = "FILE", value_parser = out_file(&["vcd"]))]
    pub vcd: Option<PathBuf>,
}

impl Recording {
    /// Runs `command`, while another thread stores the waveform.
    pub fn around(
        &self,
        device: &Device,
        command: impl FnOnce(&Link) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let link = Link::new(device);
        let Some(path) = &self.vcd else {
            return command(&link);
        };
        if device.backend != BackendKind::Sim {
            return Err(only_for("--vcd", BackendKind::Sim, device));
        }
        let (reader, writer) = io::pipe().map_err(Error::io(path))?;
        link.waveform.set(Some(writer));
        thread::scope(|scope| {
            let storing = threads::builder().spawn_scoped(scope, || store(reader, path));
            let storing = storing.map_err(threads::refused)?;
            let outcome = command(&link);
            drop(link);
            // A file that cannot be written also stops the simulator, so it is the cause to give.
            storing.join().expect("storing does not panic")?;
            let mut outcome = outcome?;
            outcome.line("waveform", path.display());
            Ok(outcome)
        })
    }
}

/// If no simulation begins, an existing file stays.
fn store(reader: PipeReader, path: &Path) -> Result<()> {
    let mut reader = BufReader::new(reader);
    if reader.fill_buf().map_err(Error::io(path))?.is_empty() {
        return Ok(());
    }
    unfinished::write_text(path, |out| io::copy(&mut reader, out).map(drop))
}

fn only_for(flag: &str, backend: BackendKind, device: &Device) -> Error {
    let chosen = device.backend;
    Error::Unsupported(format!("{flag} needs --backend {backend}, not {chosen}"))
}

/// Makes analyses on the back end that the command line asks for.
pub struct Link<'a> {
    device: &'a Device,
    /// Goes to the first simulator.
    waveform: Cell<Option<PipeWriter>>,
}

impl<'a> Link<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self {
            device,
            waveform: Cell::default(),
        }
    }

    /// Where the work runs.
    pub fn target(&self, options: &Options) -> Result<Target> {
        let device = self.device;
        if device.xclbin.is_some() && device.backend != BackendKind::Fpga {
            return Err(only_for("--xclbin", BackendKind::Fpga, device));
        }
        if device.memory.is_some() && device.backend != BackendKind::Sim {
            return Err(only_for("--memory", BackendKind::Sim, device));
        }
        // `--verify` comes here too, with the options of another back end.
        let memory = (device.memory.as_deref()).filter(|_| options.backend == BackendKind::Sim);
        match (self.waveform.take(), memory) {
            #[cfg(feature = "sim")]
            (vcd, file) if vcd.is_some() || file.is_some() => {
                use ilufab::hardware::Simulated;
                let memory = file.map(crate::memory_file::read).transpose()?;
                let (config, memory) = (&options.config, memory.unwrap_or_default());
                Ok(Target::Hardware(Box::new(match vcd {
                    Some(vcd) => Simulated::recording(config, memory, vcd)?,
                    None => Simulated::new(config, memory)?,
                })))
            }
            _ => {
                let bitstream = device.xclbin.as_ref().map(Bitstream::read).transpose()?;
                Target::open(options, bitstream.as_ref(), device.timeout)
            }
        }
    }

    /// `precond` is the matrix that the preconditioner is built from, if it is another.
    pub fn analysis(
        &self,
        pattern: &Arc<Pattern>,
        precond: Option<&BlockCsr>,
        size: usize,
        options: &Options,
    ) -> Result<Analysis> {
        let precond = precond.map(BlockCsr::pattern);
        Analysis::on(self.target(options)?, pattern, precond, size, options)
    }

    pub fn planned(
        &self,
        plan: &RdfFile,
        matrix: &BlockCsr,
        options: &Options,
    ) -> Result<(Analysis, Schedule)> {
        let (pattern, size) = (matrix.pattern(), matrix.block_size());
        plan.analysis_on(self.target(options)?, pattern, size, options)
    }

    pub fn triangular(
        &self,
        matrix: &BlockCsr,
        form: TriangularForm,
        options: &Options,
    ) -> Result<TriangularAnalysis> {
        let (pattern, size) = (matrix.pattern(), matrix.block_size());
        TriangularAnalysis::on(self.target(options)?, pattern, size, form, options)
    }

    pub fn backend(&self, order: &Arrangement, options: &Options) -> Result<Box<dyn Backend>> {
        (self.target(options)?).backend(order.pattern().clone(), order.block_size(), options)
    }
}
