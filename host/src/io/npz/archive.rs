//! A zip archive of NumPy arrays, read without trusting the sizes that it declares.

use std::io::{self, Cursor, Read};

use zip::ZipArchive;

use super::array::{Array, Npy, Parsed, damaged};
use crate::error::MatrixError;
use crate::options::Precision;
use crate::sparse::memory;

/// An array may unpack to this many bytes, beyond [`EXPANSION`] times the size of its archive.
const SPARE_BYTES: u64 = 256 << 20;
const EXPANSION: u64 = 64;

pub struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    largest_array: u64,
}

impl<'a> Archive<'a> {
    pub fn new(bytes: &'a [u8]) -> io::Result<Self> {
        Ok(Self {
            zip: ZipArchive::new(Cursor::new(bytes))?,
            largest_array: SPARE_BYTES + EXPANSION * bytes.len() as u64,
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.zip.index_for_name(&format!("{name}.npy")).is_some()
    }

    pub fn text(&mut self, name: &str) -> Parsed<String> {
        Npy::new(name, &self.unpack(name)?)?.text()
    }

    pub fn integers(&mut self, name: &str) -> Parsed<Array<i64>> {
        Npy::new(name, &self.unpack(name)?)?.integers()
    }

    /// Real numbers of any type, and whether they were `f32`.
    pub fn values(&mut self, name: &str) -> Parsed<(Array<f64>, Precision)> {
        Npy::new(name, &self.unpack(name)?)?.values()
    }

    fn unpack(&mut self, name: &str) -> Parsed<Vec<u8>> {
        if !self.has(name) {
            return Err(format!(
                "it has no array `{name}`, so scipy.sparse.save_npz did not write it"
            )
            .into());
        }
        let array = self
            .zip
            .by_name(&format!("{name}.npy"))
            .map_err(io::Error::from)?;
        let (size, limit) = (array.size(), self.largest_array);
        if size > limit {
            return Err(format!(
                "the array `{name}` unpacks to {size} bytes, and the limit for a file of this size is {limit}; save it without compression"
            ).into());
        }
        // The byte beyond lets the reader reach the end, where it tests the checksum.
        let bytes = read_all(array.take(size + 1))??;
        if bytes.len() as u64 != size {
            return Err(damaged(name).into());
        }
        Ok(bytes)
    }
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
