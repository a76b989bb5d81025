//! Options by name, as every interface takes them.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use ilufab_rdf::Config;

use crate::error::{Error, Result};
use crate::options::{Factorise, Options};
use crate::sparse::matrix::Pattern;

/// All that an analysis takes beside the matrix's pattern: the [`Options`], and what is too large
/// to be copied with them.
///
/// ```
/// use ilufab::{Method, Settings};
///
/// let mut settings = Settings::default();
/// settings.set("backend", "cpu")?.set("method", "gmres")?.set("restart", "50")?;
/// assert_eq!((settings.options.method, settings.options.restart), (Method::Gmres, 50));
/// assert!(settings.set("method", "cg").unwrap_err().to_string().contains("bicgstab, gmres"));
/// # Ok::<(), ilufab::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// What to solve with, and how far.
    pub options: Options,
    /// The bitstream of the `fpga` back end, whose configuration replaces that of the options.
    pub xclbin: Option<PathBuf>,
    /// How long one launch may take on a board; `None` for ten minutes.
    pub timeout: Option<Duration>,
    /// The pattern of the matrix that the preconditioner is built from, if it is not the
    /// operator's. See [`Analysis::factorise_with`](crate::Analysis::factorise_with).
    pub precond_pattern: Option<Arc<Pattern>>,
}

type Setter = fn(&mut Settings, &str) -> Result<(), String>;

const SETTERS: &[(&str, Setter)] = &[
    ("backend", |it, text| parse(&mut it.options.backend, text)),
    ("config", |it, text| {
        config(text).map(|found| it.options.config = found)
    }),
    ("device", |it, text| {
        number(text).map(|index| it.options.device = Some(index))
    }),
    ("factorise", |it, text| {
        parse(it.options.factorise.insert(Factorise::Device), text)
    }),
    ("factors", |it, text| parse(&mut it.options.factors, text)),
    ("max-iter", |it, text| {
        number(text).map(|most| it.options.max_iter = most)
    }),
    ("method", |it, text| parse(&mut it.options.method, text)),
    ("ordering", |it, text| parse(&mut it.options.ordering, text)),
    ("precond", |it, text| parse(&mut it.options.precond, text)),
    ("pressure-index", |it, text| {
        number(text).map(|index| it.options.pressure_index = Some(index))
    }),
    ("relaxation", |it, text| {
        real(text).map(|factor| it.options.relaxation = factor)
    }),
    ("restart", |it, text| {
        number(text).map(|length| it.options.restart = length)
    }),
    ("sweeps", |it, text| parse(&mut it.options.sweeps, text)),
    ("threads", |it, text| {
        number(text).map(|count| it.options.threads = count)
    }),
    ("timeout", |it, text| {
        seconds(text).map(|limit| it.timeout = Some(limit))
    }),
    ("tol", |it, text| real(text).map(|tol| it.options.tol = tol)),
    ("xclbin", |it, text| {
        parse(it.xclbin.insert(PathBuf::new()), text)
    }),
];

impl Settings {
    /// The names that [`Self::set`] takes.
    pub fn keys() -> impl Iterator<Item = &'static str> {
        SETTERS.iter().map(|&(key, _)| key)
    }

    /// Sets the option that the command calls `--key`, to a value as the command takes it. `_` may
    /// stand for `-` in a key.
    ///
    /// An unknown key or value is an error that lists the known ones, and changes nothing.
    pub fn set(&mut self, key: &str, value: &str) -> Result<&mut Self> {
        let spelt = key.replace('_', "-");
        let Some((_, setter)) = SETTERS.iter().find(|&&(known, _)| known == spelt) else {
            let known = Vec::from_iter(Self::keys()).join(", ");
            let message = format!("there is no option `{key}`; the options are {known}");
            return Err(Error::Unsupported(message));
        };
        let mut changed = self.clone();
        let check = |it: &Self| it.options.check().map_err(|error| error.to_string());
        setter(&mut changed, value)
            .and_then(|()| check(&changed))
            .map_err(|cause| Error::Unsupported(format!("{key}: {cause}")))?;
        *self = changed;
        Ok(self)
    }
}

impl From<Options> for Settings {
    fn from(options: Options) -> Self {
        Self {
            options,
            ..Self::default()
        }
    }
}

fn parse<T: FromStr<Err: Display>>(option: &mut T, text: &str) -> Result<(), String> {
    *option = text.parse().map_err(|error: T::Err| error.to_string())?;
    Ok(())
}

fn number(text: &str) -> Result<usize, String> {
    (text.parse()).map_err(|_| format!("`{text}` is not a whole number of 0 or more"))
}

fn real(text: &str) -> Result<f64, String> {
    (text.parse()).map_err(|_| format!("`{text}` is not a number"))
}

fn seconds(text: &str) -> Result<Duration, String> {
    Duration::try_from_secs_f64(real(text)?).map_err(|_| format!("`{text}` is no time in seconds"))
}

fn config(text: &str) -> Result<Config, String> {
    let known = || Vec::from_iter(Config::KNOWN.iter().map(|it| it.name)).join(", ");
    Config::named(text).ok_or_else(|| format!("`{text}` is not one of {}", known()))
}
