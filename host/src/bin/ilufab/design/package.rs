//! `ilufab package`.

use std::path::PathBuf;

use ilufab::Result;
use ilufab_hdl::vitis;
use ilufab_rdf::xclbin;

use super::target::{Target, broken};
use super::verilog;
use crate::outcome::Outcome;

const EXAMPLES: &str = "\
Examples:
  ilufab package -o project && make -C project
  ilufab package --config small --board u50 -o project && make -C project hw_emu";

/// The xclbin that only the simulated device takes.
const SIMULATED: &str = "simulated-no-bitstream.xclbin";

/// Write a Vitis project that builds the bitstream
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Write the project into this folder
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(Args { target, out }: &Args) -> Result<Outcome> {
    let (config, card) = (&target.design.config, &target.board);
    target.check_fit(&vitis::hard_blocks(config).map_err(broken)?)?;
    let mut outcome = Outcome::default();
    target.describe(&mut outcome);
    let rtl = target.design.rtl()?;
    let floorplan = vitis::floorplan(config, card, &rtl);
    let mut folder = verilog::sources(config, rtl, &mut outcome)?;
    folder.add_all("", vec![floorplan]);
    folder.add_all("", vitis::project(config, card));
    folder.add(SIMULATED, xclbin::metadata_only(config, card));
    folder.deliver(out, &mut outcome)?;
    outcome.line("next", "run make in that folder, with Vitis set up");
    outcome.field("simulated_xclbin", out.join(SIMULATED).to_string_lossy());
    Ok(outcome)
}
