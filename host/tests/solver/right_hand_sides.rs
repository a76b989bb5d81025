//! Several right-hand sides, and those that a matrix's file holds.

use ilufab::mtx;
use ilufab_support::*;

use crate::layout::{Saved, said};

const ARRAY: &str = "%%MatrixMarket matrix array real general";

fn with_two_columns() -> Folder {
    let folder = Saved::small("4 1; 1 3", &[6.0, 7.0]).folder();
    folder.write("two", format!("{ARRAY}\n2 2\n6\n7\n4\n1\n"));
    folder
}

#[test]
fn solve_and_apply_take_several_columns() {
    let folder = with_two_columns();
    for line in [
        "solve A two -o x",
        "apply A two -o x.npy",
        "solve A two --x0 b -o x.npy",
    ] {
        let report = folder.ok(&format!("{line} --backend cpu --verify"));
        assert_eq!(report["right_hand_sides"], 2);
        let name = line.rsplit(' ').next().unwrap();
        assert_eq!(folder.read(name).starts_with(b"\x93NUMPY"), name == "x.npy");
        let x = mtx::read_vectors(folder.path(name), 2).unwrap();
        assert_close(&x, &[1.0, 2.0, 1.0, 0.0], 1e-14);
    }
    let refusal = folder.refusal("solve A b --x0 two --backend cpu");
    assert_says(refusal, &["2 initial guesses for 1"]);
}

#[test]
fn one_column_that_fails_fails_the_solve() {
    let folder = with_two_columns();
    folder.write("x0", format!("{ARRAY}\n2 2\n1\n2\n0\n0\n"));
    let report = folder.ok("solve A two --x0 x0 --backend cpu");
    let solves = &report["solves"];
    assert!(solves[0]["iterations"] == 0.0 && solves[1]["iterations"] == 0.5);
    assert_eq!(report["iterations"], 0.5);

    let (status, text) = said(
        &folder,
        "solve A two --x0 x0 --max-iter 0 --backend cpu -o x",
    );
    assert_says(text, &["1 of 2", "for right-hand side 2"]);
    assert!(status == 1 && !folder.path("x").exists());
}
