//! A zip archive of NumPy arrays, read without trusting the sizes that it declares.

use std::io::{self, Cursor, Read};

use zip::ZipArchive;

use super::array::{Array, Npy, damaged};
use crate::io::request::Attempt;
use crate::io::source::{read_all, unpacked_limit};
use crate::options::Precision;

pub struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    largest_array: u64,
}

impl<'a> Archive<'a> {
    pub fn new(bytes: &'a [u8]) -> io::Result<Self> {
        Ok(Self {
            zip: ZipArchive::new(Cursor::new(bytes))?,
            largest_array: unpacked_limit(bytes.len() as u64),
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.zip.index_for_name(&format!("{name}.npy")).is_some()
    }

    pub fn text(&mut self, name: &str) -> Attempt<String> {
        Npy::new(name, &self.unpack(name)?)?.text()
    }

    pub fn integers(&mut self, name: &str) -> Attempt<Array<i64>> {
        Npy::new(name, &self.unpack(name)?)?.integers()
    }

    /// Real numbers of any type, and whether they were `f32`.
    pub fn values(&mut self, name: &str) -> Attempt<(Array<f64>, Precision)> {
        Npy::new(name, &self.unpack(name)?)?.values()
    }

    fn unpack(&mut self, name: &str) -> Attempt<Vec<u8>> {
        if !self.zip.file_names().any(|name| name.ends_with(".npy")) {
            return Err("this is a zip archive with no NumPy arrays, which is not read; unzip it, and name the file inside".into());
        }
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
