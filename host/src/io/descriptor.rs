//! Names of files that this process has open already, such as `/dev/fd/3`.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::{AsFd, FromRawFd, RawFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// A copy of the descriptor through which `path`, which is `file`, must be written.
pub fn behind(path: &Path, file: &Metadata) -> Option<File> {
    let named = || number(path).filter(|_| file.is_file()).and_then(duplicate);
    named()
        .or_else(|| if_it_is(io::stdout(), file))
        .or_else(|| if_it_is(io::stderr(), file))
}

/// Whether `file` is standard output, and no device.
pub fn is_piped(file: &Metadata) -> bool {
    !file.file_type().is_char_device() && if_it_is(io::stdout(), file).is_some()
}

fn if_it_is(stream: impl AsFd, file: &Metadata) -> Option<File> {
    let stream = File::from(stream.as_fd().try_clone_to_owned().ok()?);
    let own = stream.metadata().ok()?;
    ((own.dev(), own.ino()) == (file.dev(), file.ino())).then_some(stream)
}

/// The entry of `/dev/fd` that `path` is, or leads to.
fn number(path: &Path) -> Option<RawFd> {
    let descriptors = fs::canonicalize("/dev/fd").ok()?;
    let mut path = std::path::absolute(path).ok()?;
    for _ in 0..MAX_LINKS {
        let folder = path.parent()?.canonicalize().ok()?;
        if folder == descriptors {
            return path.file_name()?.to_str()?.parse().ok();
        }
        path = folder.join(fs::read_link(&path).ok()?);
    }
    None
}

fn duplicate(number: RawFd) -> Option<File> {
    // SAFETY: the call takes any number, and what it returns is a new descriptor or negative.
    unsafe {
        let copy = libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 0);
        (copy >= 0).then(|| File::from_raw_fd(copy))
    }
}
