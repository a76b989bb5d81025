//! Options that keep one name and one meaning in every command.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ilufab::hardware::Bitstream;
use ilufab::matrix::BlockCsr;
use ilufab::{
    BackendKind, Config, Error, ErrorKind, Factorise, Method, Options, Ordering, Precision,
    Precond, Result, Sweeps, mtx,
};

use crate::hint;
use crate::outcome::Outcome;

/// Parses one of the library's named choices.
pub fn choice<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

/// Parses the name of a hardware configuration.
pub fn config() -> impl TypedValueParser<Value = Config> {
    PossibleValuesParser::new(Config::KNOWN.iter().map(|config| config.name))
        .try_map(|name| Config::named(&name).ok_or("unknown configuration"))
}

/// Parses a time in seconds.
pub fn seconds(text: &str) -> Result<Duration, Box<dyn std::error::Error + Send + Sync>> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

/// The sides that `--grid` gives: all of them, one for all, or none for the default.
pub fn sides<const N: usize>(grid: &[usize], default: [usize; N]) -> Result<[usize; N]> {
    match *grid {
        [] => Ok(default),
        [side] => Ok([side; N]),
        _ => grid.try_into().map_err(|_| {
            let given = grid.len();
            Error::Unsupported(format!("this model's grid has {N} sides, not {given}"))
        }),
    }
}

/// For `map_err`: names the file, if the error is its fault.
pub fn blame(path: &Path) -> impl FnOnce(Error) -> Error {
    move |error| match error.kind() {
        ErrorKind::Input => Error::Unsupported(format!("{}: {error}", path.display())),
        _ => error,
    }
}

/// How a matrix file is cut into blocks.
#[derive(clap::Args)]
pub struct Blocking {
    /// The side of a block, 1 to 6 [default: the file's; else the pattern's in solve and bench, and 1 elsewhere]
    #[arg(long, value_name = "N")]
    pub block_size: Option<usize>,
}

impl Blocking {
    /// Runs a command whose result depends on the block size, so that blocks which only the pattern
    /// shows are left to a hint.
    pub fn with_matrix(
        &self,
        path: &Path,
        command: impl FnOnce(&BlockCsr) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let contents = mtx::read(path)?;
        let unstated = hint::unstated_blocks(&contents, self.block_size);
        let matrix = contents.into_blocks(self.block_size).map_err(blame(path))?;
        let mut outcome = command(&matrix).unwrap_or_else(Outcome::from);
        outcome.hint(unstated.map(hint::describe));
        Ok(outcome.worded_for(matrix.block_size()))
    }
}

/// Where the work runs.
#[derive(clap::Args)]
pub struct Device {
    /// Where the arithmetic runs
    #[arg(long, default_value_t = Options::default().backend, value_parser = choice::<BackendKind>(BackendKind::NAMES))]
    pub backend: BackendKind,
    /// The hardware configuration, for sim and fpga [default: an RDF file's or xclbin's own, else u280]
    #[arg(long, value_parser = config())]
    pub config: Option<Config>,
    /// Host threads; 0 for one on each core
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub threads: usize,
    /// The OpenCL device, by its number in `ilufab devices` [default: the best for the back end]
    #[arg(long, value_name = "N")]
    pub device: Option<usize>,
    /// The bitstream for the fpga back end
    #[arg(long, value_name = "FILE")]
    pub xclbin: Option<PathBuf>,
    /// How many seconds one launch may take on the fpga back end [default: 600]
    #[arg(long, value_name = "S", requires = "xclbin", value_parser = seconds, allow_hyphen_values = true)]
    pub timeout: Option<Duration>,
    /// The sim back end's memory, as `ilufab selftest` writes it [default: a U280's, as assumed]
    #[arg(long, value_name = "FILE")]
    pub memory: Option<PathBuf>,
    /// How the gpu back end orders dependent rows; auto is sync-free where that is known to work
    #[arg(long, default_value_t = Options::default().sweeps, value_parser = choice::<Sweeps>(Sweeps::NAMES))]
    pub sweeps: Sweeps,
}

impl Device {
    /// The kernel's clock, if an xclbin states it.
    pub fn clock_mhz(&self) -> Option<usize> {
        Bitstream::read(self.xclbin.as_ref()?).ok()?.clock_mhz()
    }

    pub fn options(&self) -> Options {
        // An xclbin that cannot be read is reported when the device is opened.
        let built = || Some(Bitstream::read(self.xclbin.as_ref()?).ok()?.config());
        let mut options = Options::new(self.backend);
        options.config = self.config.or_else(built).unwrap_or(options.config);
        options.threads = self.threads;
        options.device = self.device;
        options.sweeps = self.sweeps;
        options
    }
}

/// Which preconditioner is built.
#[derive(clap::Args)]
pub struct Preconditioner {
    /// The preconditioner
    #[arg(long, default_value_t = Options::default().precond, value_parser = choice::<Precond>(Precond::NAMES))]
    pub precond: Precond,
    /// Level scheduling keeps the natural order's factors; graph colouring weakens them [default: level]
    #[arg(long, value_parser = choice::<Ordering>(Ordering::NAMES))]
    pub ordering: Option<Ordering>,
    /// How the factors are stored
    #[arg(long, default_value_t = Options::default().factors, value_parser = choice::<Precision>(Precision::NAMES))]
    pub factors: Precision,
    /// Where sim and fpga factorise [default: device; host for f32 factors, or if the board lacks the room]
    #[arg(long, value_parser = choice::<Factorise>(Factorise::NAMES))]
    pub factorise: Option<Factorise>,
    /// The factor by which the preconditioner's result is multiplied
    #[arg(long, value_name = "W", default_value_t = Options::default().relaxation, allow_hyphen_values = true)]
    pub relaxation: f64,
    /// Which unknown of a block is the pressure, from 0, for cpr [default: found from the matrix]
    #[arg(long, value_name = "I")]
    pub pressure_index: Option<usize>,
}

impl Preconditioner {
    /// `options`, with this preconditioner.
    pub fn options(&self, mut options: Options) -> Options {
        options.precond = self.precond;
        options.ordering = self.ordering.unwrap_or(options.ordering);
        options.factors = self.factors;
        options.factorise = self.factorise;
        options.relaxation = self.relaxation;
        options.pressure_index = self.pressure_index;
        options
    }
}

/// How a solve iterates, and when it stops.
#[derive(clap::Args)]
pub struct Goal {
    /// The Krylov method
    #[arg(long, default_value_t = Options::default().method, value_parser = choice::<Method>(Method::NAMES))]
    pub method: Method,
    /// The iterations after which GMRES begins again
    #[arg(long, value_name = "N", default_value_t = Options::default().restart)]
    pub restart: usize,
    /// The goal for |b - A x| / |b - A x0|
    #[arg(long, default_value = "1e-6", allow_hyphen_values = true)]
    pub tol: f64,
    /// The most iterations, restarts included
    #[arg(long, value_name = "N", default_value_t = Options::default().max_iter)]
    pub max_iter: usize,
}

impl Goal {
    /// `options`, with this goal.
    pub fn options(&self, mut options: Options) -> Options {
        options.method = self.method;
        options.restart = self.restart;
        options.tol = self.tol;
        options.max_iter = self.max_iter;
        options
    }
}
