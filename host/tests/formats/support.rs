//! Inputs that several modules share.

use std::path::{Path, PathBuf};
use std::process::Command;

use ilufab::formats::{Coo, Sparse};
use ilufab::matrix::{BlockCsr, relative_difference};
use ilufab::opm::{Buffers, ColorOrder, Encoder, Limits};
use ilufab::{Analysis, BackendKind, Options, Ordering, Result};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::Value;

/// A file of the public matrices and golden buffers, which lie beside the repository.
pub fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../shared")
        .join(path)
}

pub fn coo(rows: usize, columns: usize, entries: impl IntoIterator<Item = (u32, u32, f64)>) -> Coo {
    Coo::new(rows, columns, entries.into_iter().collect()).unwrap()
}

/// Any shape, empty ones too, with stored zeros and repeats. The values add up exactly.
pub fn any_matrix() -> impl Strategy<Value = Coo> {
    let value = prop_oneof![Just(-0.0), (-8..=8).prop_map(f64::from)];
    (
        0..13_u32,
        0..13_u32,
        vec((any::<u32>(), any::<u32>(), value), 0..60),
    )
        .prop_map(|(rows, columns, entries)| {
            let within = |(row, column, value): (u32, u32, f64)| {
                Some((row.checked_rem(rows)?, column.checked_rem(columns)?, value))
            };
            coo(
                rows as usize,
                columns as usize,
                entries.into_iter().filter_map(within),
            )
        })
}

/// The shape and the sorted entries, with the bits of each value.
pub fn exactly(matrix: &impl Sparse<f64>) -> ([usize; 2], Vec<(u32, u32, u64)>) {
    let sorted = matrix.to_coo();
    let bits = sorted
        .entries()
        .iter()
        .map(|&(row, column, value)| (row, column, value.to_bits()));
    (matrix.shape().into(), bits.collect())
}

/// Full 3x3 blocks with a dominant diagonal, on the diagonal and at each of `places`.
pub fn blocks_at(rows: u32, places: impl IntoIterator<Item = (u32, u32)>) -> BlockCsr {
    let places = places.into_iter().chain((0..rows).map(|row| (row, row)));
    let triplets = places.flat_map(|(row, column)| {
        (0..9).map(move |at| {
            let (row, column) = (3 * row + at / 3, 3 * column + at % 3);
            let small = f64::from((7 * row + 11 * column) % 13 + 1) / -50.0;
            (row, column, if row == column { 40.0 } else { small })
        })
    });
    BlockCsr::from_triplets(3 * rows as usize, 3, triplets).unwrap()
}

/// [`blocks_at`] both ends of each link.
pub fn linked(rows: u32, links: impl IntoIterator<Item = (u32, u32)>) -> BlockCsr {
    blocks_at(rows, links.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]))
}

pub fn chain(rows: u32) -> BlockCsr {
    linked(rows, (1..rows).map(|row| (row - 1, row)))
}

pub fn encode(
    matrix: &BlockCsr,
    ordering: Ordering,
    limits: Limits,
) -> Result<(ColorOrder, Buffers)> {
    let order = ColorOrder::new(matrix.pattern(), ordering, &limits);
    let mut encoder = Encoder::new(matrix.pattern().clone(), order.clone(), limits)?;
    Ok((order, encoder.encode(matrix)?.clone()))
}

#[track_caller]
pub fn assert_says(error: impl ToString, words: &[&str]) {
    let message = error.to_string();
    for word in words {
        assert!(message.contains(word), "`{word}` is not in: {message}");
    }
}

/// A scratch folder in which the real command runs.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// The JSON object of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Value {
        self.run(arguments, 0)
    }

    /// The message of a command that must be refused as bad input.
    #[track_caller]
    pub fn refusal(&self, arguments: &str) -> String {
        self.run(arguments, 2)["error"].as_str().unwrap().into()
    }

    #[track_caller]
    fn run(&self, arguments: &str, status: i32) -> Value {
        let output = Command::new(env!("CARGO_BIN_EXE_ilufab"))
            .args(arguments.split(' '))
            .arg("--json")
            .current_dir(&self.0)
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{arguments}: {said}");
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

/// The back ends of this build that run a file, the simulator last.
pub fn backends() -> impl Iterator<Item = BackendKind> {
    let sim = cfg!(feature = "sim").then_some(BackendKind::Sim);
    std::iter::once(BackendKind::Reference).chain(sim)
}

/// A vector of which no two entries are equal.
pub fn ramp(length: usize) -> Vec<f64> {
    (1..=length).map(|at| (at as f64).sqrt()).collect()
}

/// `M^-1 r` from the matrix, on the reference back end.
pub fn reference_apply(a: &BlockCsr, r: &[f64], mut options: Options) -> Vec<f64> {
    options.backend = BackendKind::Reference;
    let mut analysis = Analysis::new(a.pattern(), a.block_size(), &options).unwrap();
    let mut z = vec![0.0; r.len()];
    analysis
        .factorise(a.values())
        .unwrap()
        .apply(r, &mut z)
        .unwrap();
    z
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64]) {
    let difference = relative_difference(found, expected);
    assert!(difference <= 1e-10, "they differ by {difference:e}");
}
