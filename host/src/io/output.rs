//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::error::{Error, Result};

static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has `write` fill a temporary file, which then takes the place of `path`.
///
/// On any failure an existing file stays as it was. A device, a pipe or the file behind standard
/// output is written directly.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<()> {
    let fill = |file: &File| {
        let mut buffered = BufWriter::with_capacity(1 << 16, file);
        write(&mut buffered)?;
        buffered.flush()
    };
    match fs::metadata(path) {
        #[cfg(unix)]
        Ok(existing) if let Some(stdout) = as_stdout(&existing) => match fill(&stdout) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written,
        },
        Ok(existing) if !existing.is_file() => File::create(path).and_then(|file| fill(&file)),
        Ok(existing) => fs::canonicalize(path).and_then(|target| {
            replace(&target, |file| {
                file.set_permissions(existing.permissions())?;
                fill(file)
            })
        }),
        Err(absent) if absent.kind() == io::ErrorKind::NotFound => match fs::read_link(path) {
            Ok(target) => replace(&path.with_file_name("").join(target), fill),
            Err(_) => replace(path, fill),
        },
        Err(error) => Err(error),
    }
    .map_err(Error::io(path))
}

/// [`write_atomically`], through gzip if the name ends in `.gz`.
pub fn write_text(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    write_atomically(path, |file| {
        if path.extension().is_none_or(|extension| extension != "gz") {
            return write(file);
        }
        let mut buffered = BufWriter::new(GzEncoder::new(file, Compression::fast()));
        write(&mut buffered)?;
        buffered.into_inner()?.try_finish()
    })
}

/// Standard output, if it is that file. Opening or replacing it would lose what it holds.
#[cfg(unix)]
fn as_stdout(file: &fs::Metadata) -> Option<File> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;

    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned().ok()?);
    let own = stdout.metadata().ok()?;
    ((own.dev(), own.ino()) == (file.dev(), file.ino())).then_some(stdout)
}

fn replace(target: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let folder = target.parent().unwrap_or(target);
    let mut registry = unfinished();
    let temporary = tempfile::Builder::new()
        .prefix(".ilufab")
        .make_in(folder, |path| File::create_new(path))?;
    let name = temporary.path().to_owned();
    registry.push(name.clone());
    drop(registry);

    let filled = fill(temporary.as_file()).and_then(|()| temporary.as_file().sync_all());
    let mut registry = unfinished();
    registry.retain(|other| *other != name);
    filled.and_then(|()| {
        temporary
            .persist(target)
            .map(drop)
            .map_err(|failed| failed.error)
    })
}

/// Removes the temporary files of writes in progress and ends the process: for a thread that
/// waits for signals.
pub fn exit_discarding_unfinished(status: i32) -> ! {
    // The lock is held to the end, so that no write can begin or finish meanwhile.
    let registry = unfinished();
    for path in registry.iter() {
        let _ = fs::remove_file(path);
    }
    std::process::exit(status)
}
