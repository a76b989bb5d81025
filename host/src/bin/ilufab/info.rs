//! `ilufab info`.

use std::path::PathBuf;

use ilufab::formats::Info;
use ilufab::{Result, mtx};

use crate::args::Blocking;
use crate::convert::Hybrid;
use crate::hint;
use crate::outcome::{Outcome, grouped};
use crate::progress::Progress;

const EXAMPLES: &str = "\
Examples:
  ilufab info A.mtx
  ilufab info A.npz --block-size 3 --ell-width optimal --json";

/// Describe a matrix, and recommend a storage format
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The matrix
    a: PathBuf,
    #[command(flatten)]
    blocking: Blocking,
    #[command(flatten)]
    hybrid: Hybrid,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let ell_width = args.hybrid.width()?;
    let progress = Progress::start("reading");
    let contents = mtx::read(&args.a)?;
    progress.stage("analysing");
    let block_size = args.blocking.block_size.or(contents.block_size);
    let coo = &contents.coo;
    let layout = hint::layout_of(coo, block_size);
    // Blocks do not tile a matrix with rows after its cells, so scalars are counted.
    let has_rest = layout.is_some_and(|it| !coo.rows().is_multiple_of(it.block_size()));
    let info = Info::new(
        coo,
        block_size.filter(|_| !has_rest).unwrap_or(1),
        ell_width,
    )?;

    let mut outcome = Outcome::default();
    outcome.line("matrix", args.a.display());
    describe(&mut outcome, &info);
    if let Some(layout) = layout.filter(|it| !it.is_plain() || it.block_size() != info.block_size) {
        outcome.line("layout", hint::describe(layout));
    }
    outcome.field("layout", layout);
    for (name, bytes) in info.bytes.named() {
        let remark = match name {
            _ if info.refused.contains(&name) => "  too wasteful".into(),
            "hyb" => format!("  ELL width {}", info.ell_width),
            _ => String::new(),
        };
        outcome.line(name, format!("{:>15} bytes{remark}", grouped(bytes)));
    }
    outcome.line("recommended", info.recommended);
    outcome.fields(info);
    Ok(outcome)
}

fn describe(outcome: &mut Outcome, info: &Info) {
    let [rows, columns, entries, zeros, blocks] = [
        info.rows,
        info.columns,
        info.entries,
        info.stored_zeros,
        info.blocks,
    ]
    .map(grouped);
    outcome.line("size", format!("{rows} x {columns}"));
    outcome.line("entries", format!("{entries}, of which {zeros} are zeros"));
    let symmetry = match (info.symmetric_pattern, info.symmetric_values) {
        (true, true) => "pattern and values",
        (true, false) => "pattern only",
        (false, true) => "values, but not the stored zeros",
        (false, false) => "none",
    };
    outcome.line("symmetry", symmetry);
    let (side, likely) = (info.block_size, info.likely_block_size);
    outcome.line(
        "blocks",
        format!("{blocks} of {side}x{side}; the likely block size is {likely}"),
    );
    let lengths = &info.row_lengths;
    outcome.line(
        "row length",
        format!(
            "{} to {}, mean {:.1}; {} empty rows",
            lengths.min, lengths.max, lengths.mean, lengths.empty
        ),
    );
    outcome.line("diagonals", grouped(info.diagonals));
    if let (Some(levels), Some(colors)) = (info.levels, info.colors) {
        outcome.line("levels", grouped(levels));
        outcome.line("colours", grouped(colors));
    }
}
