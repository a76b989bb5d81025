//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

#[cfg(unix)]
use super::descriptor;
use crate::error::{Error, Result};

/// A file about to be written: a temporary file is filled, and then takes its place.
///
/// On any failure an existing file stays as it was. A device, a pipe or a file that is named by its
/// open descriptor is written directly.
pub struct Output<'a> {
    path: &'a Path,
    destination: Destination,
}

enum Destination {
    /// A copy of a descriptor. Opening or replacing its file would lose what that holds.
    #[cfg(unix)]
    Open(File),
    /// Opened only to be written, since a pipe waits for its reader.
    Direct,
    Replacement {
        temporary: NamedTempFile,
        target: PathBuf,
    },
}

impl<'a> Output<'a> {
    /// Makes the temporary file, which goes again if this is dropped unwritten.
    pub fn create(path: &'a Path) -> Result<Self> {
        let destination = Destination::of(path).map_err(Error::io(path))?;
        Ok(Self { path, destination })
    }

    /// What a process that ends before the write does must remove.
    pub fn temporary(&self) -> Option<&Path> {
        match &self.destination {
            Destination::Replacement { temporary, .. } => Some(temporary.path()),
            _ => None,
        }
    }

    /// Has `write` fill the file, and puts it in its place.
    pub fn write(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let fill = |file: &File| {
            let mut buffered = BufWriter::with_capacity(1 << 16, file);
            write(&mut buffered)?;
            buffered.flush()
        };
        match self.destination {
            #[cfg(unix)]
            Destination::Open(file) => match fill(&file) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                written => written,
            },
            Destination::Direct => File::create(self.path).and_then(|file| fill(&file)),
            Destination::Replacement { temporary, target } => fill(temporary.as_file())
                .and_then(|()| temporary.as_file().sync_all())
                .and_then(|()| Ok(temporary.persist(target).map(drop)?)),
        }
        .map_err(Error::io(self.path))
    }

    /// [`Self::write`], through gzip if the name ends in `.gz`.
    pub fn write_text(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        if self
            .path
            .extension()
            .is_none_or(|extension| extension != "gz")
        {
            return self.write(write);
        }
        self.write(|file| {
            let mut buffered = BufWriter::new(GzEncoder::new(file, Compression::fast()));
            write(&mut buffered)?;
            buffered.into_inner()?.try_finish()
        })
    }
}

/// [`Output::write_text`], in one step.
pub fn write_text(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    Output::create(path)?.write_text(write)
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        let (target, permissions) = match fs::metadata(path) {
            #[cfg(unix)]
            Ok(existing) if let Some(file) = descriptor::behind(path, &existing) => {
                return Ok(Self::Open(file));
            }
            Ok(existing) if !existing.is_file() => return Ok(Self::Direct),
            Ok(existing) => (fs::canonicalize(path)?, Some(existing.permissions())),
            Err(absent) if absent.kind() == io::ErrorKind::NotFound => match fs::read_link(path) {
                Ok(target) => (path.with_file_name("").join(target), None),
                Err(_) => (path.to_owned(), None),
            },
            Err(error) => return Err(error),
        };
        let temporary = tempfile::Builder::new()
            .prefix(".ilufab")
            .make_in(target.parent().unwrap_or(&target), |path| {
                File::create_new(path)
            })?;
        if let Some(permissions) = permissions {
            temporary.as_file().set_permissions(permissions)?;
        }
        Ok(Self::Replacement { temporary, target })
    }
}

/// Whether writing `path` sends data to standard output, for a program to read: it is a file or a
/// pipe, not a terminal or another device.
pub fn is_piped(path: &Path) -> bool {
    #[cfg(unix)]
    return fs::metadata(path).is_ok_and(|file| descriptor::is_piped(&file));
    #[cfg(not(unix))]
    false
}
