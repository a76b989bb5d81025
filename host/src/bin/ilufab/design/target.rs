//! The options that name a design and a card.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ilufab::{Config, Error, Options, Result};
use ilufab_hdl::verilog::Rtl;
use ilufab_rdf::card::{Card, Resources};

use crate::outcome::Outcome;

/// Which hardware is generated.
#[derive(clap::Args)]
pub struct Design {
    /// The hardware configuration
    #[arg(long, default_value = Options::default().config.name, value_parser = crate::args::config())]
    pub config: Config,
}

impl Design {
    pub fn rtl(&self) -> Result<Rtl> {
        Rtl::of_kernel(&self.config).map_err(broken)
    }

    pub fn describe(&self, outcome: &mut Outcome) {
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
pub struct Target {
    #[command(flatten)]
    pub design: Design,
    /// The Alveo card
    #[arg(long, default_value = Card::U280.name, value_parser = card())]
    pub board: Card,
}

impl Target {
    pub fn check_fit(&self, needs: &Resources) -> Result<()> {
        let config = &self.design.config;
        (self.board.admits(config.channels(), needs)).map_err(|excess| {
            Error::Unsupported(format!(
                "configuration {} does not fit: {excess}",
                config.name
            ))
        })
    }

    pub fn describe(&self, outcome: &mut Outcome) {
        self.design.describe(outcome);
        outcome.line(
            "board",
            format!("{}: {}", self.board.name, self.board.platform),
        );
        outcome.field("board", self.board.name);
        if let Some(warning) = self.power_warning() {
            outcome.line("warning", &warning);
            outcome.field("warning", warning);
        }
    }

    /// Not a refusal: the limit is AMD's choice for an example, and no card has tested it here.
    fn power_warning(&self) -> Option<String> {
        let (config, card) = (&self.design.config, &self.board);
        let fits = |config: &Config| config.lane_channels() <= card.powered_banks;
        if fits(config) {
            return None;
        }
        let fitting = (Config::KNOWN.iter().copied().filter(fits)).max_by_key(|it| it.lanes);
        let remedy = fitting.map(|it| format!("; --config {} fits", it.name));
        Some(format!(
            "{} uses {} HBM channels, and the {}'s power budget is known to carry only {}{}",
            config.name,
            config.lane_channels(),
            card.name,
            card.powered_banks,
            remedy.unwrap_or_default()
        ))
    }
}

fn card() -> impl TypedValueParser<Value = Card> {
    PossibleValuesParser::new(Card::ALL.map(|card| card.name))
        .try_map(|name| Card::named(&name).ok_or("unknown board"))
}

pub fn broken(error: impl std::fmt::Display) -> Error {
    Error::Device(format!("the design cannot be generated: {error}"))
}
