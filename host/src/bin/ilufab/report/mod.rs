//! `solve --report`: one self-contained page. Its template escapes all text.

mod charts;

use std::path::Path;

use ilufab::hardware::Timeline;
use ilufab::matrix::Pattern;
use ilufab::{Options, Ordering, Report, Result, order};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::outcome::Outcome;
use crate::unfinished;

const STYLE: &str = "\
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 1060px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.4em; overflow-wrap: anywhere }
pre { background: #f3f5f8; padding: 1em; overflow-x: auto }
main { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr)); gap: 2em }
figure { margin: 0 }
figcaption b { display: block }
svg { width: 100%; height: auto }";

/// What the page is about.
pub struct Subject<'a> {
    pub name: &'a str,
    /// Those at the top of the matrix's file.
    pub comments: &'a [String],
    pub pattern: &'a Pattern,
    pub options: &'a Options,
    pub report: &'a Report,
    pub step: Option<&'a Timeline>,
}

/// Writes the page, with the summary that `outcome` holds so far.
pub fn write(path: &Path, subject: &Subject, outcome: &mut Outcome) -> Result<()> {
    let page = page(subject, outcome.summary()).into_string();
    unfinished::write_text(path, |out| out.write_all(page.as_bytes()))?;
    outcome.line("report", path.display());
    Ok(())
}

fn page(subject: &Subject, summary: &str) -> Markup {
    let Subject {
        pattern,
        options,
        report,
        ..
    } = *subject;
    let coloring = match options.ordering {
        Ordering::Color => order::colors(pattern),
        _ => order::levels(pattern),
    };
    let order = coloring.permutation();
    let reordered = charts::pattern(pattern, |row| order.new_of_old()[row as usize]);
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "ilufab: " (subject.name) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                h1 { (subject.name) }
                pre { (summary) }
                @if !subject.comments.is_empty() {
                    pre { (subject.comments.join("\n")) }
                }
                main {
                    (figure("Residual", "After each product with A, over the initial one. The grey line is the tolerance.", charts::residual(&report.history, options)))
                    (figure("Rows for each colour", "Rows of one colour have no link among them.", charts::color_sizes(&coloring.sizes())))
                    (figure("Pattern as given", "Darker squares hold more blocks.", charts::pattern(pattern, |row| row)))
                    (figure("Pattern after ordering", "Colour by colour.", reordered))
                    @if let Some(cycles) = &report.cycles {
                        (figure("Lane use over time", "The share of lanes with an operation, through the slots of half an iteration's sweeps.", charts::lane_use(&cycles.lane_use)))
                        (figure("Where the cycles went", "The total as the hardware counted it. The sweeps' shares are derived from their schedules.", charts::breakdown(cycles)))
                    }
                    @if let Some(step) = subject.step {
                        (figure("The Newton step, projected", "Packing and the true residual are measured on this host, the transfers modelled, and the rest is counted cycles.", charts::timeline(step)))
                    }
                }
            }
        }
    }
}

fn figure(title: &str, caption: &str, svg: String) -> Markup {
    html! { figure { figcaption { b { (title) } (caption) } (PreEscaped(svg)) } }
}
