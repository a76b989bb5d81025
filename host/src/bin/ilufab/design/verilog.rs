//! `ilufab verilog`.

use std::path::PathBuf;

use ilufab::{Config, Result};
use ilufab_hdl::verilog::Rtl;

use super::folder::Folder;
use super::target::Design;
use super::vectors;
use crate::outcome::Outcome;

const EXAMPLES: &str = "\
Examples:
  ilufab verilog --config small -o small
  cd small && verilator --lint-only rtl/*.v
  iverilog -g2005-sv -o tb.vvp tb/*.v rtl/*.v && vvp tb.vvp";

/// Write the hardware as Verilog
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    design: Design,
    /// Write into this folder: the design in rtl/, the test bench in tb/
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
}

/// The design and its test bench, which `outcome` is told of.
pub fn sources(config: &Config, rtl: Rtl, outcome: &mut Outcome) -> Result<Folder> {
    let mut folder = Folder::default();
    outcome.line(
        "verilog",
        format!("{} modules under {}", rtl.files.len(), rtl.top),
    );
    outcome.field("top", &rtl.top);
    outcome.field("modules", rtl.files.len());
    folder.add_all("rtl", rtl.files);
    folder.add_all("tb", vectors::record(config)?.test_bench(config));
    Ok(folder)
}

pub fn run(args: &Args) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    args.design.describe(&mut outcome);
    let Design { config } = &args.design;
    sources(config, args.design.rtl()?, &mut outcome)?.deliver(&args.out, &mut outcome)?;
    Ok(outcome)
}
