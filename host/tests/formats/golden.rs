//! Against the buffers that OPM's own host code made.

use std::path::{Path, PathBuf};

use ilufab::matrix::BlockCsr;
use ilufab::opm::{Buffers, ColorOrder, Encoder, Limits};
use ilufab::order::Permutation;
use ilufab::rdf::RdfFile;
use ilufab::{Analysis, Arrangement, BackendKind, Options, Ordering, backend, mtx};
use ilufab_support::formats::{assert_close, encode, ramp};
use ilufab_support::{Folder, shared};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::backends;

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
#[ignore = "needs the golden buffers"]
fn every_case_runs_from_its_golden_arrays() {
    for (_, case, a, golden) in cases() {
        let options = Options::new(BackendKind::Reference);
        let order = Permutation::new(case.from_order.clone()).ok();
        let arrangement = Arrangement::with_permutation(a.pattern(), 3, order).unwrap();
        let reference = backend::new(arrangement.pattern().clone(), 3, &options).unwrap();
        let mut analysis = Analysis::from_parts(arrangement, reference, &options).unwrap();
        let (r, mut expected) = (ramp(a.scalar_rows()), ramp(a.scalar_rows()));
        let mut solver = analysis.factorise(a.values()).unwrap();
        solver.apply(&r, &mut expected).unwrap();

        let file = RdfFile::from_opm_buffers(golden, case.from_order, case.limits).unwrap();
        for backend in backends() {
            assert_close(
                &file.apply(&r, &Options::new(backend)).unwrap().z,
                &expected,
            );
        }
    }
}

#[test]
#[ignore = "needs the golden buffers"]
fn the_commands_reproduce_every_case() {
    for (source, _, _, golden) in cases() {
        let folder = Folder::new();
        for name in ["matrix.mtx", "case.json"] {
            folder.write(name, std::fs::read(source.join(name)).unwrap());
        }
        folder.ok("rdf encode matrix.mtx --layout opm --order-from case.json -o A.rdf");
        let dumped = serde_json::from_value(folder.ok("rdf dump A.rdf")).unwrap();
        assert!(bits(&dumped) == bits(&golden), "{source:?}");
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
