//! Against the buffers that OPM's own host code made.

use std::path::{Path, PathBuf};

use ilufab::matrix::BlockCsr;
use ilufab::opm::{Buffers, ColorOrder, Encoder, Limits};
use ilufab::{Ordering, mtx};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::support::{encode, shared};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Case {
    reordering: String,
    limits: Limits,
    rows_per_color: Vec<u32>,
    from_order: Vec<u32>,
}

fn json<T: DeserializeOwned>(path: &Path) -> T {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn cases() -> impl Iterator<Item = (PathBuf, Case, BlockCsr, Buffers)> {
    let entries = std::fs::read_dir(shared("golden/rdf")).unwrap();
    let folders: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    assert!(folders.len() >= 7);
    folders.into_iter().map(|folder| {
        let matrix = mtx::read(folder.join("matrix.mtx"))
            .unwrap()
            .to_blocks(None)
            .unwrap();
        let (case, buffers) = (
            json(&folder.join("case.json")),
            json(&folder.join("rdf.json")),
        );
        (folder, case, matrix, buffers)
    })
}

/// The shortest text of a double names its bits, the sign of a zero included.
fn bits(buffers: &Buffers) -> String {
    serde_json::to_string(buffers).unwrap()
}

#[test]
#[ignore = "needs the golden buffers"]
fn every_case_matches_bit_for_bit() {
    for (folder, case, matrix, golden) in cases() {
        let order =
            ColorOrder::given(matrix.pattern(), case.from_order, case.rows_per_color).unwrap();
        if case.reordering == "level_scheduling" {
            assert_eq!(
                ColorOrder::new(matrix.pattern(), Ordering::Level, &case.limits),
                order,
                "{folder:?}"
            );
        }
        let mut encoder = Encoder::new(matrix.pattern().clone(), order, case.limits).unwrap();
        assert!(
            bits(encoder.encode(&matrix).unwrap()) == bits(&golden),
            "{folder:?}"
        );
        golden.validate(&case.limits).unwrap();
    }
}

#[test]
#[ignore = "needs the public matrices"]
fn norne_has_the_value_counts_of_opm() {
    let norne = mtx::read(shared("matrices/norne.mtx.gz"))
        .unwrap()
        .to_blocks(None)
        .unwrap();
    let (order, Buffers { a, l, u, .. }) =
        encode(&norne, Ordering::Level, Limits::default()).unwrap();
    assert_eq!(
        [a, l, u].map(|stream| stream.nnz_values.len()),
        [1_403_104, 754_944, 559_552]
    );
    assert_eq!(order.rows_per_color().len(), 194);
}
