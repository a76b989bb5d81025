//! How a command reaches its back end: `--xclbin` and `--vcd`.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use ilufab::backend::{self, Backend};
use ilufab::hardware::{self, Accelerator, Bitstream, Fpga, Transport};
use ilufab::matrix::{BlockCsr, Pattern};
use ilufab::rdf::{RdfFile, Schedule};
use ilufab::{
    Analysis, Arrangement, BackendKind, Error, Options, Result, TriangularAnalysis, TriangularForm,
    output,
};

use crate::args::Device;
use crate::out_files::out_file;
use crate::outcome::Outcome;

/// Whether the simulation is recorded.
#[derive(clap::Args)]
pub struct Recording {
    /// Write the simulated kernel's ports as a waveform, also if the run fails
    #[arg(long, value_name = "FILE", value_parser = out_file())]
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
            let storing = scope.spawn(|| store(reader, path));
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
    output::write_text(path, |out| io::copy(&mut reader, out).map(drop))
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

    /// The way to the hardware, for the back ends that run on it.
    pub fn transport(&self, options: &Options) -> Result<Option<Box<dyn Transport>>> {
        let device = self.device;
        if device.xclbin.is_some() && device.backend != BackendKind::Fpga {
            return Err(only_for("--xclbin", BackendKind::Fpga, device));
        }
        Ok(Some(match (options.backend, self.waveform.take()) {
            #[cfg(feature = "sim")]
            (BackendKind::Sim, Some(vcd)) => {
                let memory = Default::default();
                Box::new(hardware::Simulated::recording(
                    &options.config,
                    memory,
                    vcd,
                )?)
            }
            (BackendKind::Fpga, _) if let Some(path) = &device.xclbin => {
                let card = Fpga::open(&Bitstream::read(path)?, options)?;
                Box::new(card.with_timeout(device.timeout.unwrap_or(Fpga::DEFAULT_TIMEOUT)))
            }
            (BackendKind::Sim | BackendKind::Fpga, _) => hardware::connect(options)?,
            _ => return Ok(None),
        }))
    }

    pub fn analysis(
        &self,
        pattern: &Arc<Pattern>,
        size: usize,
        options: &Options,
    ) -> Result<Analysis> {
        match self.transport(options)? {
            Some(transport) => Analysis::with_transport(pattern, size, options, transport),
            None => Analysis::new(pattern, size, options),
        }
    }

    pub fn planned(
        &self,
        plan: &RdfFile,
        matrix: &BlockCsr,
        options: &Options,
    ) -> Result<(Analysis, Schedule)> {
        let (pattern, size) = (matrix.pattern(), matrix.block_size());
        match self.transport(options)? {
            Some(way) => plan.analysis_with_transport(pattern, size, options, way),
            None => plan.analysis(pattern, size, options),
        }
    }

    pub fn triangular(
        &self,
        matrix: &BlockCsr,
        form: TriangularForm,
        options: &Options,
    ) -> Result<TriangularAnalysis> {
        let (pattern, size) = (matrix.pattern(), matrix.block_size());
        match self.transport(options)? {
            Some(way) => TriangularAnalysis::with_transport(pattern, size, form, options, way),
            None => TriangularAnalysis::new(pattern, size, form, options),
        }
    }

    pub fn backend(&self, order: &Arrangement, options: &Options) -> Result<Box<dyn Backend>> {
        let (pattern, size) = (order.pattern().clone(), order.block_size());
        match self.transport(options)? {
            Some(way) => Ok(Box::new(Accelerator::new(pattern, size, options, way)?)),
            None => backend::new(pattern, size, options),
        }
    }
}
