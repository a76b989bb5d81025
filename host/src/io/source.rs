//! A file's bytes: a look at the first ones, and gzip within a limit.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use crate::error::{Error, MatrixError, Result};
use crate::sparse::memory;

pub const GZIP_FIRST_BYTE: u8 = 0x1f;

/// How much binary data a file of `packed` bytes may unpack to.
pub fn unpacked_limit(packed: u64) -> u64 {
    const SPARE_BYTES: u64 = 256 << 20;
    const EXPANSION: u64 = 64;
    SPARE_BYTES + EXPANSION * packed
}

pub fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(Error::io(path))
}

/// Opens a file of text, which may be gzipped.
pub fn open_text(path: &Path) -> Result<Box<dyn Read>> {
    let mut file = BufReader::new(open(path)?);
    Ok(match file.fill_buf().map_err(Error::io(path))? {
        [GZIP_FIRST_BYTE, ..] => Box::new(gunzip(file)),
        _ => Box::new(file),
    })
}

pub fn gunzip(source: impl Read) -> impl Read {
    MultiGzDecoder::new(BufReader::with_capacity(1 << 16, source))
}

/// Enough of the start to tell the format, and the source as it was.
pub fn peek(mut source: impl Read) -> io::Result<(Vec<u8>, impl Read)> {
    let mut start = Vec::new();
    source.by_ref().take(4096).read_to_end(&mut start)?;
    Ok((start.clone(), Cursor::new(start).chain(source)))
}

/// Tells the second field how many bytes each read gave, which may make it fail.
struct Watched<R, F>(R, F);

impl<R: Read, F: FnMut(u64) -> io::Result<()>> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1(length as u64).map(|()| length)
    }
}

/// Adds the bytes that are read to `count`.
pub fn counted(source: impl Read, count: &Cell<u64>) -> impl Read {
    Watched(source, |length| {
        count.set(count.get() + length);
        Ok(())
    })
}

/// Fails once it has given more than the [`unpacked_limit`] of the bytes that `packed` has counted.
pub fn bounded(source: impl Read, packed: &Cell<u64>) -> impl Read {
    let mut given = 0;
    Watched(source, move |length| {
        given += length;
        match unpacked_limit(packed.get()) {
            limit if given > limit => Err(io::Error::other(format!(
                "it unpacks to more than {limit} bytes, the limit for its size; unpack it first"
            ))),
            _ => Ok(()),
        }
    })
}

/// `read_to_end`, whose own error for a lack of memory has no size.
pub fn read_all(mut source: impl Read) -> Result<io::Result<Vec<u8>>, MatrixError> {
    let mut bytes = Vec::new();
    loop {
        memory::reserve(&mut bytes, 1 << 12)?;
        let room = bytes.capacity() - bytes.len();
        match source.by_ref().take(room as u64).read_to_end(&mut bytes) {
            Ok(length) if length == room => {}
            end => return Ok(end.map(|_| bytes)),
        }
    }
}
