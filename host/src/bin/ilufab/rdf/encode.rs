//! `ilufab rdf encode`.

use std::fs::File;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use ilufab::matrix::{BlockCsr, Pattern};
use ilufab::opm::{ColorOrder, Limits};
use ilufab::rdf::RdfFile;
use ilufab::{Config, Error, Options, Ordering, Precond, Result, text};
use serde::Deserialize;

use super::dump;
use crate::args::{Blocking, blame, choice, config};
use crate::out_files::out_file;
use crate::outcome::Outcome;
use crate::progress::Progress;
use crate::unfinished;

const EXAMPLES: &str = "\
Examples:
  ilufab rdf encode A.mtx -o A.rdf               for rdf apply and solve --plan
  ilufab rdf encode A.mtx --layout opm --order-from case.json -o A.rdf";

/// Factorise a matrix and write its buffers
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The matrix
    a: PathBuf,
    /// Whose kernel the buffers are for
    #[arg(long, default_value = "native")]
    layout: Layout,
    /// Write the file here
    #[arg(short, long, value_name = "FILE", value_parser = out_file(&["rdf"]))]
    out: PathBuf,
    /// The hardware configuration, for the native layout
    #[arg(long, default_value = Options::default().config.name, value_parser = config())]
    config: Config,
    /// The preconditioner; OPM's layout has only ilu0
    #[arg(long, default_value_t = Options::default().precond, value_parser = choice::<Precond>(Precond::NAMES))]
    precond: Precond,
    /// Level scheduling keeps the natural order's factors; graph colouring weakens them
    #[arg(long, default_value_t = Options::default().ordering, value_parser = choice::<Ordering>(Ordering::NAMES))]
    ordering: Ordering,
    /// Take the colours from this file's fromOrder and rowsPerColor, and OPM's limits from its limits
    #[arg(long, value_name = "JSON", conflicts_with = "ordering")]
    order_from: Option<PathBuf>,
    #[command(flatten)]
    blocking: Blocking,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Layout {
    /// ilufab's
    Native,
    /// That of OPM Flow's FPGA solver
    Opm,
}

#[derive(Deserialize)]
#[serde(
    rename_all = "camelCase",
    expecting = "an object with fromOrder and rowsPerColor"
)]
struct OrderFile {
    from_order: Vec<u32>,
    rows_per_color: Vec<u32>,
    limits: Option<Limits>,
}

fn read_order(path: &Path, pattern: &Pattern) -> Result<(ColorOrder, Limits)> {
    let fault = |cause: String| Error::Unsupported(format!("{}: {cause}", path.display()));
    let bytes = File::open(path).map_err(Error::io(path))?;
    let file: OrderFile =
        serde_json::from_reader(text::decode(bytes)).map_err(|error| fault(error.to_string()))?;
    if file.from_order.iter().min() == Some(&1) {
        return Err(fault("fromOrder must count block rows from 0".into()));
    }
    let order = ColorOrder::given(pattern, file.from_order, file.rows_per_color);
    let order = order.map_err(blame(path))?;
    Ok((order, file.limits.unwrap_or_default()))
}

pub fn run(args: &Args) -> Result<Outcome> {
    if args.layout == Layout::Opm && args.precond != Precond::Ilu0 {
        let message = "OPM's layout holds only ilu0; use the native layout";
        return Err(Error::Unsupported(message.into()));
    }
    let progress = Progress::start("reading");
    (args.blocking).with_matrix(&args.a, |matrix| encode(args, matrix, &progress))
}

fn encode(args: &Args, matrix: &BlockCsr, progress: &Progress) -> Result<Outcome> {
    let given = args.order_from.as_deref();
    let given = given
        .map(|path| read_order(path, matrix.pattern()))
        .transpose()?;
    progress.stage("encoding");
    let file = match args.layout {
        Layout::Native => {
            let mut options = Options::default();
            options.config = args.config;
            options.precond = args.precond;
            options.ordering = args.ordering;
            RdfFile::native(matrix, given.map(|(order, _)| order).as_ref(), &options)?
        }
        Layout::Opm => {
            let (order, limits) = given.unwrap_or_else(|| {
                let limits = Limits::default();
                (
                    ColorOrder::new(matrix.pattern(), args.ordering, &limits),
                    limits,
                )
            });
            RdfFile::opm(matrix, order, limits)?
        }
    };

    let mut outcome = Outcome::default();
    outcome.matrix(args.a.display(), matrix);
    dump::describe(&mut outcome, &file)?;
    progress.stage("writing");
    unfinished::write(&args.out, |output| file.write_to(output))?;
    outcome.line("wrote", args.out.display());
    Ok(outcome)
}
