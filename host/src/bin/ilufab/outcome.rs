//! What a command has to say: a summary for people, an object for programs, and an exit status.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use ilufab::backend::Cycles;
use ilufab::matrix::{BlockCsr, MatrixError};
use ilufab::{Error, ErrorKind, Options, Ordering, Precond, Result, mtx};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::{allocator, ending, out_files, unfinished};

const ASSUMED_MHZ: usize = ilufab_rdf::card::CLOCK_MHZ;

/// How an outcome is printed.
#[derive(Clone, Copy)]
pub struct Style {
    pub json: bool,
    /// Standard output is taken by data.
    pub to_stderr: bool,
}

#[derive(Default)]
pub struct Outcome {
    summary: String,
    fields: Map<String, Value>,
    failure: Option<(ErrorKind, String)>,
}

impl Outcome {
    /// Adds a line to the summary.
    pub fn line(&mut self, label: &str, text: impl Display) {
        let _ = writeln!(self.summary, "{label:<11} {text}");
    }

    /// Adds text to the summary as it is.
    pub fn text(&mut self, text: &str) {
        self.summary += text;
    }

    /// Sets a key of the JSON object.
    pub fn field(&mut self, key: &str, value: impl Serialize) {
        self.fields.insert(key.into(), json!(value));
    }

    /// Sets a key of the JSON object for each field of a struct.
    pub fn fields(&mut self, object: impl Serialize) {
        if let Value::Object(fields) = json!(object) {
            self.fields.extend(fields);
        }
    }

    /// Makes the command fail, though its summary is still printed.
    pub fn fail(&mut self, kind: ErrorKind, status: impl Serialize, message: impl Display) {
        self.field("status", status);
        self.field("error", message.to_string());
        self.failure = Some((kind, message.to_string()));
    }

    /// Whose fault it is, if the command has failed.
    pub fn failure(&self) -> Option<ErrorKind> {
        self.failure.as_ref().map(|(kind, _)| *kind)
    }

    pub fn error(&self) -> Option<&str> {
        self.failure.as_ref().map(|(_, message)| &**message)
    }

    fn rewrite_error(&mut self, rewrite: impl FnOnce(&str) -> String) {
        if let Some((_, message)) = &mut self.failure {
            *message = rewrite(message);
            self.fields.insert("error".into(), json!(message));
        }
    }

    pub fn add_to_error(&mut self, text: &str) {
        self.rewrite_error(|message| format!("{message}; {text}"));
    }

    /// With its error in the words that suit blocks of this size.
    pub fn worded_for(mut self, block_size: usize) -> Self {
        self.rewrite_error(|message| ilufab::worded_for(block_size, message));
        self
    }

    /// Gives any advice: with the error, or else in the summary.
    pub fn hint(&mut self, hint: Option<String>) {
        let Some(hint) = hint else { return };
        match self.has_failed() {
            true => self.add_to_error(&hint),
            false => self.line("hint", &hint),
        }
        self.field("hint", hint);
    }

    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// The exit status, for a process that prints nothing.
    #[cfg(feature = "mpi")]
    pub fn status(&self) -> ExitCode {
        ExitCode::from(self.failure.as_ref().map_or(0, |(kind, _)| *kind as u8))
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Describes the matrix.
    pub fn matrix(&mut self, name: impl Display, matrix: &BlockCsr) {
        self.matrix_of(
            name,
            matrix.scalar_rows(),
            matrix.pattern().blocks(),
            matrix.block_size(),
        );
    }

    /// Describes a matrix by its scalar rows, its blocks and their side.
    pub fn matrix_of(&mut self, name: impl Display, rows: usize, blocks: usize, size: usize) {
        self.line(
            "matrix",
            format!(
                "{name}: {} rows, {} blocks of {size}x{size}",
                grouped(rows),
                grouped(blocks)
            ),
        );
        self.fields(json!({ "rows": rows, "blocks": blocks, "block_size": size }));
    }

    /// Says where the work ran.
    pub fn device(&mut self, options: &Options, device: &str) {
        self.line("back end", format!("{}: {device}", options.backend));
        self.fields(json!({ "backend": options.backend, "device": device }));
    }

    /// Names the Krylov method.
    pub fn method(&mut self, options: &Options) {
        self.field("method", options.method);
        if options.method == ilufab::Method::Gmres {
            self.line(
                "method",
                format!("gmres, restarted after {} iterations", options.restart),
            );
            self.field("restart", options.restart);
        }
    }

    /// Says which preconditioner was used.
    pub fn preconditioner(&mut self, options: &Options) {
        let Options {
            precond,
            ordering,
            factors,
            ..
        } = options;
        self.line(
            "precond",
            format!("{precond}, {ordering} ordering, {factors} factors"),
        );
        if *ordering == Ordering::Color && matches!(precond, Precond::Ilu0 | Precond::Dilu) {
            let text = "colours cost iterations; --ordering level keeps the stronger factors";
            self.line("note", text);
        }
        self.fields(json!({ "precond": precond, "ordering": ordering, "factors": factors }));
    }

    /// Gives the hardware's counters, if there are any. `unit` is what [`Cycles::apply`] counts.
    /// `clock_mhz` is the xclbin's.
    pub fn cycles(&mut self, cycles: Option<Cycles>, unit: &str, clock_mhz: Option<usize>) {
        let Some(cycles) = cycles else { return };
        let mut text = format!(
            "{} in all, {} for one {unit}",
            grouped(cycles.total),
            grouped(cycles.apply)
        );
        if let Some(iteration) = cycles.iteration {
            let _ = write!(text, ", {} for one iteration", grouped(iteration.round()));
        }
        self.line("cycles", text);
        let mut shares: Vec<_> = cycles.breakdown.iter().filter(|(_, n)| **n > 0).collect();
        shares.sort_by_key(|&(_, cycles)| std::cmp::Reverse(cycles));
        let shares = shares.into_iter().map(|(name, &part)| {
            format!("{name} {:.0}%", 100.0 * part as f64 / cycles.total as f64)
        });
        self.line("spent on", shares.collect::<Vec<_>>().join(", "));
        let mhz = clock_mhz.unwrap_or(ASSUMED_MHZ);
        let time = duration(cycles.total as f64 / (mhz as f64 * 1e6));
        let source = clock_mhz.map_or("an assumed", |_| "the xclbin's");
        self.line(
            "projected",
            format!("{time} on a board, at {source} {mhz} MHz"),
        );
        self.field("bytes", cycles.traffic);
        if clock_mhz.is_some() {
            self.field("clock_mhz", mhz);
        }
        self.field("cycles", cycles);
    }

    /// Writes result vectors of `length` values, if that was asked for and nothing has failed.
    pub fn write_vectors(
        &mut self,
        path: Option<&Path>,
        length: usize,
        values: &[f64],
    ) -> Result<()> {
        if let Some(path) = path.filter(|_| !self.has_failed()) {
            unfinished::write_text(path, |out| match &*out_files::ending(path) {
                "npy" => mtx::write_npy(out, length, values),
                _ => mtx::write_vectors(out, length, values),
            })?;
            self.line("wrote", path.display());
        }
        Ok(())
    }

    /// The JSON object of a failure.
    #[cfg(unix)]
    pub fn json(self) -> String {
        Value::Object(self.fields).to_string()
    }

    pub fn print(mut self, style: Style) -> ExitCode {
        self.fields.entry("status").or_insert("ok".into());
        let printed = to_stream(style, |out| {
            ending::claim();
            match style.json {
                true => writeln!(out, "{}", Value::Object(self.fields)),
                false => out.write_all(self.summary.as_bytes()),
            }
        });
        let unprinted = printed.err().map(|error| (error.kind(), error.to_string()));
        let Some((kind, message)) = self.failure.or(unprinted) else {
            return ExitCode::SUCCESS;
        };
        let _ = writeln!(io::stderr(), "error: {message}");
        ExitCode::from(kind as u8)
    }
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        // The standard library's readers say no more than these words.
        let error = match allocator::refused() {
            Some(bytes) if error.to_string().ends_with("out of memory") => {
                MatrixError::OutOfMemory { bytes }.into()
            }
            _ => error,
        };
        let status = match error.kind() {
            ErrorKind::Numerical => "numerical_error",
            ErrorKind::Input => "input_error",
            ErrorKind::Device => "device_error",
        };
        let mut outcome = Self::default();
        outcome.fail(error.kind(), status, error);
        outcome
    }
}

/// Writes where the style says. A reader that has left is no error.
fn to_stream(style: Style, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let (stream, name): (&mut dyn Write, _) = match style.to_stderr {
        true => (&mut io::stderr().lock(), "standard error"),
        false => (&mut io::stdout().lock(), "standard output"),
    };
    let mut out = io::BufWriter::new(stream);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.map_err(Error::io(name)),
    }
}

/// A whole number with commas between the thousands.
pub fn grouped(number: impl Display) -> String {
    let mut text = number.to_string();
    for at in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// A time in the unit that suits it.
pub fn duration(seconds: f64) -> String {
    match seconds {
        1.0.. => format!("{seconds:.2} s"),
        1e-3.. => format!("{:.1} ms", seconds * 1e3),
        _ => format!("{:.0} us", seconds * 1e6),
    }
}
