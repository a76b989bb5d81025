//! The record of what was generated in a folder, by which an edited or a foreign file is known.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use ilufab_hdl::verilog::MARK;
use xxhash_rust::xxh3::xxh3_128;

/// A checksum for each path within the folder.
#[derive(Default)]
pub struct Manifest(BTreeMap<PathBuf, u128>);

impl Manifest {
    pub const NAME: &str = ".generated";

    /// None, if these bytes are no manifest.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let mut lines = str::from_utf8(bytes).ok()?.lines();
        lines.next().filter(|first| first.contains(MARK))?;
        let entries = lines.filter_map(|line| {
            let (sum, path) = line.split_once(' ')?;
            Some((path.into(), u128::from_str_radix(sum, 16).ok()?))
        });
        Some(Self(entries.collect()))
    }

    pub fn text(&self) -> String {
        let mut text = format!("# {MARK}, which replaces or removes only files that match this.\n");
        for (path, sum) in &self.0 {
            let _ = writeln!(text, "{sum:032x} {}", path.display());
        }
        text
    }

    /// Whether `path` was generated with just these bytes.
    pub fn has(&self, path: &Path, bytes: &[u8]) -> bool {
        self.0.get(path) == Some(&xxh3_128(bytes))
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.0.keys().cloned().collect()
    }

    pub fn insert(&mut self, path: &Path, bytes: &[u8]) {
        self.0.insert(path.into(), xxh3_128(bytes));
    }

    pub fn remove(&mut self, path: &Path) {
        self.0.remove(path);
    }
}
