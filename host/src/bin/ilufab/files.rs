//! The one list of the files that a command line names, checked before anything is lost.

use std::path::{Path, PathBuf};

use clap::ArgMatches;
use ilufab::{Error, Result, output};

/// The arguments that name a file to write. Any other path is an input.
const OUTPUTS: [&str; 4] = ["out", "report", "vcd", "rhs"];
/// The command and the input that `--out` may replace, since it is the same thing brought forward.
const IN_PLACE: [(&str, &str); 2] = [("convert", "a"), ("solve", "x0")];

pub struct NamedFiles<'a> {
    command: &'a str,
    /// Each with the name of its argument.
    paths: Vec<(&'a str, &'a Path)>,
}

impl<'a> NamedFiles<'a> {
    pub fn new(mut matches: &'a ArgMatches) -> Self {
        let mut command = "";
        while let Some(inner) = matches.subcommand() {
            (command, matches) = inner;
        }
        let paths = matches.ids().filter_map(|id| {
            let path = matches.try_get_one::<PathBuf>(id.as_str()).ok()??;
            Some((id.as_str(), path.as_path()))
        });
        let paths = paths.collect();
        Self { command, paths }
    }

    fn outputs(&self) -> impl Iterator<Item = &(&'a str, &'a Path)> {
        self.paths.iter().filter(|(id, _)| OUTPUTS.contains(id))
    }

    /// Whether data goes to standard output, which must then hold nothing else.
    pub fn fill_stdout(&self) -> bool {
        self.outputs().any(|(_, path)| output::is_piped(path))
    }

    /// Refuses an output that would take the place of an input, or of another output.
    pub fn check(&self) -> Result<()> {
        for &(output, path) in self.outputs() {
            let is_lost = |&(other, other_path): &(&str, &Path)| {
                let in_place = output == "out" && IN_PLACE.contains(&(self.command, other));
                other != output && !in_place && are_the_same(path, other_path)
            };
            if self.paths.iter().any(is_lost) {
                let name = path.display();
                let message =
                    format!("{name} is named twice; writing it would lose the other file");
                return Err(Error::Unsupported(message));
            }
        }
        Ok(())
    }
}

/// Whether two names are of one file, which need not exist yet.
pub fn are_the_same(a: &Path, b: &Path) -> bool {
    place(a).is_some_and(|a| place(b) == Some(a))
}

/// Where a file is or will be, however it is spelt. A device or a pipe has no place.
fn place(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return path.canonicalize().ok().filter(|place| place.is_file());
    }
    // Writing follows a link to a new file.
    let target = path.read_link().map(|to| path.with_file_name("").join(to));
    let path = target.as_deref().unwrap_or(path);
    let folder = Path::new(".").join(path.parent()?).canonicalize().ok()?;
    Some(folder.join(path.file_name()?))
}
