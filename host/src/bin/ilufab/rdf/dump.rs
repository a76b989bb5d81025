//! `ilufab rdf dump`.

use std::path::PathBuf;

use ilufab::Result;
use ilufab::rdf::{RdfFile, Summary};

use super::schedule::describe_schedule;
use crate::outcome::{Outcome, grouped};

const EXAMPLES: &str = "\
Examples:
  ilufab rdf dump A.rdf
  ilufab rdf dump A.rdf --json                   with the order, and all arrays of OPM's layout";

/// Show a file's colours, and the bytes and padding of each array
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The RDF file
    file: PathBuf,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let file = RdfFile::read(&args.file)?;
    let mut outcome = Outcome::default();
    outcome.line("file", args.file.display());
    let summary = describe(&mut outcome, &file)?;
    outcome.text(&format!(
        "\n{:<16}{:>14}{:>14}\n",
        "array", "bytes", "padding"
    ));
    for array in &summary.arrays {
        let [bytes, padding] = [array.bytes, array.padding].map(grouped);
        outcome.text(&format!("{:<16}{bytes:>14}{padding:>14}\n", array.name));
    }
    outcome.field("fromOrder", file.permutation().old_of_new());
    outcome.field("toOrder", file.permutation().new_of_old());
    if let Some((buffers, limits)) = file.opm_buffers() {
        outcome.fields(buffers);
        outcome.field("limits", limits);
    }
    Ok(outcome)
}

/// What both `encode` and `dump` say of a file.
pub fn describe(outcome: &mut Outcome, file: &RdfFile) -> Result<Summary> {
    let summary = file.summary()?;
    let (rows, side) = (grouped(summary.rows), summary.block_size);
    let layout = summary.layout;
    outcome.line(
        "layout",
        format!("{layout}: {rows} rows in {side}x{side} blocks"),
    );
    if let (Some(schedule), Some(slots)) = (summary.schedule, summary.slots) {
        let options = file.options()?;
        outcome.line("config", options.config.name);
        outcome.field("config", options.config.name);
        outcome.preconditioner(&options);
        describe_schedule(outcome, schedule);
        let [lower, upper, product] = slots.map(grouped);
        outcome.line("slots", format!("L {lower}, U {upper}, A {product}"));
    }
    let sizes = || summary.rows_per_color.iter();
    let colors = sizes().len();
    let [fewest, most] = [sizes().min(), sizes().max()].map(|size| grouped(size.unwrap_or(&0)));
    let text = format!("{}, of {fewest} to {most} block rows", grouped(colors));
    outcome.line("colours", ilufab::worded_for(side, &text));
    let bytes: usize = summary.arrays.iter().map(|array| array.bytes).sum();
    let padding: usize = summary.arrays.iter().map(|array| array.padding).sum();
    let share = 100.0 * padding as f64 / bytes as f64;
    outcome.line(
        "buffers",
        format!("{} bytes, {share:.1}% of them padding", grouped(bytes)),
    );
    outcome.fields(serde_json::json!({ "colors": colors, "bytes": bytes, "padding": padding }));
    outcome.fields(&summary);
    Ok(summary)
}
