//! `ilufab convert`.

use std::path::PathBuf;

use clap::ValueEnum;
use ilufab::formats::npz::{self, Format};
use ilufab::formats::{Dia, EllWidth, Sparse};
use ilufab::{Error, Precision, Result, mtx};
use serde::Serialize;
use serde_json::json;

use crate::args::{Blocking, choice};
use crate::files::are_the_same;
use crate::hint;
use crate::out_files::{ending, out_file};
use crate::outcome::{Outcome, grouped};
use crate::progress::Progress;
use crate::unfinished;

const EXAMPLES: &str = "\
Examples:
  ilufab convert A.mtx --to bsr -o A.npz         for scipy.sparse.load_npz
  ilufab convert A.npz --to mtx -o A.mtx.gz
  ilufab convert A.mtx --to hyb --ell-width optimal --values f32 -o A.npz";

/// Write a matrix as MatrixMarket, or in a storage format as SciPy's .npz
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The matrix
    a: PathBuf,
    /// The format; all but mtx go into an .npz [default: csr if FILE ends in .npz, else mtx]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    to: Option<Target>,
    /// Write the matrix here
    #[arg(short, long, value_name = "FILE", value_parser = out_file(&["mtx", "npz"]))]
    out: PathBuf,
    #[command(flatten)]
    blocking: Blocking,
    /// The type of the values in an .npz [default: that of A]
    #[arg(long, value_parser = choice::<Precision>(Precision::NAMES))]
    values: Option<Precision>,
    /// The most values that DIA may store for each entry; inf for no limit
    #[arg(long, value_name = "RATIO", default_value_t = Dia::MAX_FILL)]
    max_fill: f64,
    #[command(flatten)]
    hybrid: Hybrid,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Target {
    Mtx,
    Coo,
    #[value(alias = "npz")]
    Csr,
    Bsr,
    Dia,
    Ell,
    Hyb,
}

/// How HYB is split.
#[derive(clap::Args)]
pub struct Hybrid {
    /// The width of HYB's ELL part
    #[arg(long, value_name = "auto|max|optimal|N", default_value = "auto")]
    ell_width: EllWidth,
    /// For the optimal width: how many times faster ELL is than COO [default: 3]
    #[arg(long, value_name = "RATIO")]
    relative_speed: Option<f64>,
    /// For the optimal width: the fewest rows that make another ELL column pay [default: 4096]
    #[arg(long, value_name = "ROWS")]
    breakeven: Option<usize>,
}

impl Hybrid {
    pub fn width(&self) -> Result<EllWidth> {
        match (self.ell_width, self.relative_speed, self.breakeven) {
            (width, None, None) => Ok(width),
            (EllWidth::Optimal { .. }, relative_speed, breakeven) => Ok(EllWidth::Optimal {
                relative_speed: relative_speed.unwrap_or(EllWidth::RELATIVE_SPEED),
                breakeven: breakeven.unwrap_or(EllWidth::BREAKEVEN),
            }),
            _ => refuse("--relative-speed and --breakeven need --ell-width optimal"),
        }
    }
}

fn refuse<T>(message: &str) -> Result<T> {
    Err(Error::Unsupported(message.into()))
}

impl Args {
    /// What `--to` and the file's name agree on.
    fn target(&self) -> Result<Target> {
        let extension = self.out.extension().unwrap_or_default();
        match (self.to, extension.to_ascii_lowercase().to_str()) {
            (_, Some("gz")) if ending(&self.out) == "npz" => {
                refuse("an .npz is compressed already")
            }
            (None, Some("npz")) => Ok(Target::Csr),
            (Some(Target::Mtx), Some("npz")) => {
                refuse("--to mtx writes text, but the file's name ends in .npz")
            }
            // MatrixMarket is a list of triplets.
            (None | Some(Target::Mtx), _) | (Some(Target::Coo), Some("mtx" | "mm" | "gz")) => {
                Ok(Target::Mtx)
            }
            (Some(_), Some("mtx" | "mm" | "gz")) => {
                refuse("that format goes into an .npz; name the file so, or use --to mtx")
            }
            (Some(target), _) => Ok(target),
        }
    }

    /// The format of the `.npz`, unless the file is text.
    fn format(&self, target: Target) -> Result<Option<Format>> {
        let (width, max_fill) = (self.hybrid.width()?, self.max_fill);
        Ok(Some(match target {
            Target::Hyb => Format::Hyb(width),
            Target::Ell if width == EllWidth::Max => Format::Ell,
            _ if width != EllWidth::Auto => return refuse("--ell-width needs --to hyb"),
            Target::Mtx if self.values == Some(Precision::F32) => {
                return refuse("MatrixMarket has no f32; write an .npz");
            }
            Target::Mtx => return Ok(None),
            Target::Coo => Format::Coo,
            Target::Csr => Format::Csr,
            Target::Bsr => Format::Bsr,
            Target::Dia => Format::Dia { max_fill },
            Target::Ell => Format::Ell,
        }))
    }
}

pub fn run(args: &Args) -> Result<Outcome> {
    let target = args.target()?;
    let format = args.format(target)?;
    let progress = Progress::start("reading");
    let mut contents = mtx::read(&args.a)?;
    let has_vectors = contents.rhs.is_some() || contents.x0.is_some();
    if has_vectors && are_the_same(&args.a, &args.out) {
        return refuse("the file holds vectors too, which converting it in place would lose");
    }
    contents.coo = contents.coo.to_coo();
    if let Some((row, column, _)) = contents.coo.entries().iter().find(|it| !it.2.is_finite()) {
        let (row, column) = (row + 1, column + 1);
        return refuse(&format!(
            "the entries at row {row}, column {column} overflow in their sum"
        ));
    }
    contents.set_block_size(args.blocking.block_size)?;
    let (coo, side) = (&contents.coo, contents.block_size.unwrap_or(1));
    progress.stage("writing");
    let precision = args.values.unwrap_or(contents.precision);
    unfinished::write(&args.out, |output| match (format, precision) {
        (None, _) => output.write_text(|out| mtx::write_contents(out, &contents)),
        (Some(format), Precision::F32) => npz::write_to(output, &coo.to_f32()?, format, side),
        (Some(format), _) => npz::write_to(output, coo, format, side),
    })?;

    let mut outcome = Outcome::default();
    let ((rows, columns), entries) = (coo.shape(), coo.entries().len());
    outcome.fields(json!({ "rows": rows, "columns": columns, "entries": entries }));
    outcome.field("format", target);
    let [rows, columns, entries] = [rows, columns, entries].map(grouped);
    let name = args.a.display();
    outcome.line(
        "matrix",
        format!("{name}: {rows} x {columns}, {entries} entries"),
    );
    outcome.line("wrote", args.out.display());
    if target == Target::Bsr {
        outcome.hint(hint::unstated_blocks(&contents, None).map(hint::describe));
    }
    Ok(outcome)
}
