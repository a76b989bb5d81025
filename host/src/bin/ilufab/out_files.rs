//! The names of files to write, checked before a long run.

use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};

/// Endings that tell other programs what a file holds.
const FORMATS: [&str; 27] = [
    "npy", "npz", "mat", "h5", "hdf5", "jld", "jld2", "nc", "petsc", "rb", "hb", "rua", "rsa",
    "csv", "json", "xlsx", "parquet", "pkl", "pdf", "png", "zip", "tar", "tgz", "bz2", "xz", "zst",
    "7z",
];

/// The ending of a name in lower case, before any `.gz`.
pub fn ending(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.to_lowercase();
    let ending = name.trim_end_matches(".gz").rsplit_once('.');
    ending.map_or("", |(_, ending)| ending).into()
}

/// Parses the name of a file to write, which may promise no other formats than these.
pub fn out_file(formats: &'static [&str]) -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(move |path| {
        let ending = ending(&path);
        match path.parent() {
            _ if path.is_dir() => Err("it is a folder".to_owned()),
            Some(folder) if folder != Path::new("") && !folder.is_dir() => {
                Err(format!("there is no folder {}", folder.display()))
            }
            _ if FORMATS.contains(&&*ending) && !formats.contains(&&*ending) => Err(format!(
                "this cannot be written as .{ending}; name it .{}",
                formats.join(" or .")
            )),
            _ => Ok(path),
        }
    })
}

/// [`out_file`], for one that will hold vectors.
pub fn vector_file() -> impl TypedValueParser<Value = PathBuf> {
    out_file(&["mtx", "npy"])
}
