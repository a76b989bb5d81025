//! The names of files to write, checked before a long run and before anything is lost.

use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};
use ilufab::{Error, Result};

/// Parses the name of a file to write.
pub fn out_file() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match path.parent() {
        _ if path.is_dir() => Err("it is a folder".to_owned()),
        Some(folder) if folder != Path::new("") && !folder.is_dir() => {
            Err(format!("there is no folder {}", folder.display()))
        }
        _ => Ok(path),
    })
}

/// [`out_file`], for one that will hold MatrixMarket text.
pub fn mtx_file() -> impl TypedValueParser<Value = PathBuf> {
    out_file().try_map(|path| {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            Some("npy" | "npz") => Err("this is written as MatrixMarket text; name it .mtx"),
            _ => Ok(path),
        }
    })
}

/// Refuses an output that would take the place of an input, or of another output.
pub fn check_distinct<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: &[Option<&PathBuf>],
) -> Result<()> {
    let mut taken: Vec<_> = inputs.into_iter().filter_map(|it| place(it)).collect();
    for path in outputs.iter().flatten() {
        let Some(place) = place(path) else { continue };
        if taken.contains(&place) {
            let name = path.display();
            let message = format!("{name} is named twice; writing it would lose the other file");
            return Err(Error::Unsupported(message));
        }
        taken.push(place);
    }
    Ok(())
}

/// Where a file is or will be, however it is spelt. A device or a pipe has no place.
fn place(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return path.canonicalize().ok().filter(|place| place.is_file());
    }
    let folder = Path::new(".").join(path.parent()?).canonicalize().ok()?;
    Some(folder.join(path.file_name()?))
}
