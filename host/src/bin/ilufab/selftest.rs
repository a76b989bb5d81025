//! `ilufab selftest`.

use std::path::PathBuf;
use std::time::Duration;

use ilufab::hardware::{Bitstream, Findings, Fpga};
use ilufab::{BackendKind, ErrorKind, Options, Result};

use crate::args::seconds;
use crate::memory_file::MemoryFile;
use crate::out_files::out_file;
use crate::outcome::Outcome;
use crate::progress::Progress;
use crate::unfinished;

const EXAMPLES: &str = "\
Examples:
  ilufab selftest --xclbin ilufab-u280.hw.xclbin -o memory.json
  ilufab solve A.mtx --backend sim --memory memory.json";

/// Check a card: the kernel's identity, each memory channel, and solves bit for bit
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The bitstream
    #[arg(long, value_name = "FILE")]
    xclbin: PathBuf,
    /// The OpenCL device, by its number in `ilufab devices` [default: the first that takes the xclbin]
    #[arg(long, value_name = "N")]
    device: Option<usize>,
    /// How many seconds one launch may take [default: 600]
    #[arg(long, value_name = "S", value_parser = seconds, allow_hyphen_values = true)]
    timeout: Option<Duration>,
    /// Write the measured memory for the sim back end's --memory, if the card passes
    #[arg(short, long, value_name = "FILE", value_parser = out_file(&["json"]))]
    out: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let _progress = Progress::start("testing");
    let bitstream = Bitstream::read(&args.xclbin)?;
    let mut options = Options::new(BackendKind::Fpga);
    (options.config, options.device) = (bitstream.config(), args.device);
    let timeout = args.timeout.unwrap_or(Fpga::DEFAULT_TIMEOUT);
    let findings = Findings::of(&options, &|| {
        Ok(Box::new(
            Fpga::open(&bitstream, &options)?.with_timeout(timeout),
        ))
    })?;

    let mut outcome = Outcome::default();
    outcome.device(&options, &findings.device);
    if let Some(mhz) = bitstream.clock_mhz() {
        outcome.line("clock", format!("{mhz} MHz, from the xclbin"));
        outcome.field("clock_mhz", mhz);
    }
    if findings.identified {
        outcome.line(
            "identity",
            format!("the kernel answers as {}", options.config.name),
        );
    }
    for (channel, speed) in findings.channels.iter().enumerate() {
        outcome.line(&format!("channel {channel}"), speed);
    }
    for solve in &findings.solves {
        outcome.line("solve", format!("{solve} has the interpreter's bits"));
    }
    outcome.fields(&findings);
    if !findings.problems.is_empty() {
        outcome.fail(
            ErrorKind::Device,
            "device_error",
            findings.problems.join("; "),
        );
    }
    if let Some(memory) = findings.typical().map(MemoryFile::from) {
        let text = serde_json::json!(memory).to_string();
        outcome.line("memory", &text);
        outcome.field("memory", memory);
        if let Some(path) = args.out.as_ref().filter(|_| !outcome.has_failed()) {
            unfinished::write_text(path, |out| writeln!(out, "{text}"))?;
            outcome.line("wrote", path.display());
        }
    }
    if !outcome.has_failed() {
        outcome.line("result", "passed");
    }
    Ok(outcome)
}
