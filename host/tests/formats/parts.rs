//! Systems that a parallel run of Flow or hypre leaves in a file for each rank.

use std::fs;

use ilufab::ErrorKind::Input;
use ilufab::formats::Sparse;
use ilufab::mtx;
use ilufab_support::{assert_refused, assert_says, matrix};
use tempfile::TempDir;

use crate::samples::{B, K, array, coordinate, folder_of};

/// `[4 1 2 0; 0 5 0 0; 0 3 6 0; 0 0 1 7]` in blocks of 2. Rank 0 owns the second block row.
fn dump() -> TempDir {
    let part = |entries| {
        coordinate(&format!(
            "% ISTL_STRUCT blocked 2 2\n4 4 5\n{entries}\n3 3 9"
        ))
    };
    let [first, second] = [
        "0 1 3 1\n1 0 1 1\nneighbours: 1",
        "0 0 1 1\n1 1 3 1\nneighbours:",
    ];
    folder_of(&[
        ("m_0.mm", part("1 1 6\n2 1 1\n2 2 7\n1 4 3")),
        ("m_1.mm", part("1 1 4\n1 2 1\n2 2 5\n1 3 2")),
        ("b_0.mm", array("4 1\n3\n4\n9\n9")),
        ("b_1.mm", array("4 1\n1\n2\n9\n9")),
        ("m_0.idx", first.into()),
        ("b_0.idx", first.into()),
        ("m_1.idx", second.into()),
        ("b_1.idx", second.into()),
    ])
}

#[test]
fn any_part_of_a_flow_dump_gives_the_whole() {
    let folder = dump();
    for rank in 0..2 {
        let [a, b] = ["m", "b"].map(|stem| folder.path().join(format!("{stem}_{rank}.mm")));
        let whole = mtx::read(&a).unwrap().into_blocks(None).unwrap();
        assert_eq!(whole, matrix("4 1 2 0; 0 5 0 0; 0 3 6 0; 0 0 1 7", 2));
        assert_eq!(mtx::read_vector(&b, 4).unwrap(), [1.0, 2.0, 3.0, 4.0]);
        assert_refused(mtx::read_vector(&b, 6), Input, "vector of length 6");
        let share = mtx::read_share(&a, None, 1, 2).unwrap().coo.to_coo();
        assert_eq!(
            share.entries(),
            [(2, 1, 3.0), (2, 2, 6.0), (3, 2, 1.0), (3, 3, 7.0)]
        );
    }
}

#[test]
fn a_missing_file_of_a_flow_dump_is_named() {
    for (named, absent) in [
        ("m_0.mm", "m_1.mm"),
        ("m_0.mm", "m_1.idx"),
        ("m_0.mm", "m_0.idx"),
        ("m_1.mm", "m_0.mm"),
    ] {
        let folder = dump();
        fs::remove_file(folder.path().join(absent)).unwrap();
        assert_refused(
            mtx::read(folder.path().join(named)),
            Input,
            &format!("{absent} is missing"),
        );
    }
}

#[test]
fn one_ranks_part_is_not_taken_for_a_system() {
    let part = coordinate("2 2 3\n1 1 4\n1 2 1\n2 2 3");
    let read = |index: &str| {
        let folder = folder_of(&[("m_0.mm", &part[..]), ("m_0.idx", index)]);
        mtx::read(folder.path().join("m_0.mm"))
    };
    let error = read("0 0 1 1\n1 1 3 1\nneighbours:").unwrap_err();
    assert_says(error, &["m_1.mm is missing", "no part owns block row 2"]);
    for (index, message) in [
        ("0 0 1 1\n0 1 1 1\nneighbours:", "two parts own block row 1"),
        ("0 0 1 1\n", "m_0.idx, line 1: the file ends before"),
        ("0 0 1 1\n1 0 1 1\nneighbours:", "skip or repeat"),
        (
            "0 0 1 1\n1 1 1 1\n2 2 1 1\nneighbours:",
            "its .idx file has 3 block rows",
        ),
    ] {
        assert_refused(read(index), Input, message);
    }
    let serial = read("neighbours:").unwrap().into_blocks(None).unwrap();
    assert_eq!(serial, matrix("4 1; . 3", 1));

    let names = ["m_istl_0.mm", "m_istl_1.mm", "step_0.mm", "step_1.mm"];
    let folder = folder_of(&names.map(|name| (name, &part)));
    assert_refused(
        mtx::read(folder.path().join(names[0])),
        Input,
        "m_istl_0.idx is missing",
    );
    assert_eq!(
        mtx::read(folder.path().join(names[2])).unwrap().coo.rows(),
        2
    );
}

#[test]
fn hypres_parts_are_joined_and_a_missing_one_is_named() {
    let folder = folder_of(&[
        ("A.00000", "1 1 1 1\n1 1 4\n1 2 1\n"),
        ("A.00001", "2 1 2 1\n"),
        ("A.00002", "2 2 2 2\n2 2 3\n2 1 2\n"),
        ("b.00000", "0 0\n0 6\n"),
        ("b.00001", "1 1\n1 8\n"),
    ]);
    let file = |name: &str| folder.path().join(name);
    for name in ["A.00000", "A.00002"] {
        assert_eq!(
            mtx::read(file(name)).unwrap().into_blocks(None).unwrap(),
            matrix(K, 1)
        );
    }
    assert_eq!(mtx::read_vector(file("b.00000"), 2).unwrap(), B);
    assert_refused(
        mtx::read_vector(file("b.00000"), 3),
        Input,
        "b.00002 is missing",
    );
    fs::remove_file(file("A.00001")).unwrap();
    for name in ["A.00000", "A.00002"] {
        assert_refused(mtx::read(file(name)), Input, "A.00001 is missing");
    }
}

mod on_request {
    use std::process::Command;

    use ilufab::matrix::norm;
    use ilufab::{BackendKind, Options, mtx};
    use ilufab_support::solved;

    /// Of the first Newton step: later ones depend on how Flow's own solver was split.
    fn solution(ranks: &str) -> Vec<f64> {
        let folder = tempfile::tempdir().unwrap();
        let flow = Command::new("mpirun")
            .args([
                "--allow-run-as-root",
                "--oversubscribe",
                "-np",
                ranks,
                "flow",
            ])
            .arg(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/../docs/WATERFLOOD.DATA"
            ))
            .arg(format!("--output-dir={}", folder.path().display()))
            .args(["--threads-per-process=1", "--linear-solver-verbosity=11"])
            .arg("--matrix-add-well-contributions=true")
            .output();
        assert!(flow.expect("mpirun").status.success());
        let file = |what| {
            folder.path().join(format!(
                "reports/prob_0_time_000000000000__nit_0_{what}_istl_0.mm"
            ))
        };
        let a = mtx::read(file("matrix"))
            .unwrap()
            .into_blocks(None)
            .unwrap();
        let b = mtx::read_vector(file("rhs"), 7200).unwrap();
        let mut options = Options::new(BackendKind::Cpu);
        options.tol = 1e-10;
        solved(&a, &b, options).0
    }

    #[test]
    #[ignore = "needs OPM Flow and mpirun"]
    fn a_dump_of_two_ranks_gives_the_serial_dumps_x() {
        let (serial, joined) = (solution("1"), solution("2"));
        let difference: Vec<_> = serial.iter().zip(&joined).map(|(a, b)| a - b).collect();
        assert!(norm(&difference) <= 1e-6 * norm(&serial));
    }
}
