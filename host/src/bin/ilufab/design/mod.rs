//! The commands that hand the hardware to other tools: `verilog`, `package` and `synth`.

mod folder;
mod package;
mod synth;
mod vectors;
mod verilog;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ilufab::{Config, Error, Options, Result};
use ilufab_hdl::verilog::Rtl;
use ilufab_rdf::card::{Card, Resources};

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

/// Which hardware is generated.
#[derive(clap::Args)]
struct Design {
    /// The hardware configuration
    #[arg(long, default_value = Options::default().config.name, value_parser = crate::args::config())]
    config: Config,
}

impl Design {
    fn rtl(&self) -> Result<Rtl> {
        Rtl::of_kernel(&self.config).map_err(broken)
    }

    fn describe(&self, outcome: &mut Outcome) {
        let Config {
            name, lanes, block, ..
        } = self.config;
        let (masters, plural) = (self.config.channels(), if lanes == 1 { "" } else { "s" });
        let text =
            format!("{name}: {lanes} lane{plural} of {block}x{block}, {masters} AXI masters");
        outcome.line("config", text);
        outcome.field("config", name);
    }
}

/// A design, and the card that it is for.
#[derive(clap::Args)]
struct Target {
    #[command(flatten)]
    design: Design,
    /// The Alveo card
    #[arg(long, default_value = Card::U280.name, value_parser = card())]
    board: Card,
}

impl Target {
    fn check_fit(&self, needs: &Resources) -> Result<()> {
        let config = &self.design.config;
        (self.board.admits(config.channels(), needs)).map_err(|excess| {
            Error::Unsupported(format!(
                "configuration {} does not fit: {excess}",
                config.name
            ))
        })
    }

    fn describe(&self, outcome: &mut Outcome) {
        self.design.describe(outcome);
        outcome.line(
            "board",
            format!("{}: {}", self.board.name, self.board.platform),
        );
        outcome.field("board", self.board.name);
    }
}

fn card() -> impl TypedValueParser<Value = Card> {
    PossibleValuesParser::new(Card::ALL.map(|card| card.name))
        .try_map(|name| Card::named(&name).ok_or("unknown board"))
}

fn broken(error: impl std::fmt::Display) -> Error {
    Error::Device(format!("the design cannot be generated: {error}"))
}
