//! The commands that hand the hardware to other tools: `verilog`, `package` and `synth`.

mod folder;
mod manifest;
mod package;
mod synth;
mod target;
mod vectors;
mod verilog;

use ilufab::Result;

use crate::outcome::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Verilog(verilog::Args),
    Package(package::Args),
    Synth(synth::Args),
}

pub fn run(command: &Command) -> Result<Outcome> {
    match command {
        Command::Verilog(args) => verilog::run(args),
        Command::Package(args) => package::run(args),
        Command::Synth(args) => synth::run(args),
    }
}
