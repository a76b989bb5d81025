//! `info` and `convert`, and `.npz` files in the other commands.

use ilufab_support::{Folder, assert_says};
use serde_json::json;

const WIDE: &str =
    "%%MatrixMarket matrix coordinate real general\n2 3 3\n1 1 1e0\n1 3 2e0\n2 2 3e0\n";

#[test]
fn every_format_leads_back_to_the_same_text_and_the_same_solution() {
    let folder = Folder::new();
    folder.ok("generate reservoir --grid 4x3x2 -o model.mtx --rhs b.mtx");
    folder.ok("convert model.mtx -o sorted.mtx");
    folder.ok("convert b.mtx -o b.npz");
    folder.ok("solve model.mtx b.mtx --backend reference -o x.mtx");
    for format in ["coo", "csr", "bsr", "dia", "ell", "hyb"] {
        folder.ok(&format!("convert model.mtx --to {format} -o A.npz"));
        folder.ok("convert A.npz --to mtx -o back.mtx");
        assert!(
            folder.read("back.mtx") == folder.read("sorted.mtx"),
            "{format}"
        );
        folder.ok("solve A.npz b.npz --backend reference -o y.mtx");
        assert!(folder.read("y.mtx") == folder.read("x.mtx"), "{format}");
    }
}

#[test]
fn a_rectangular_matrix_survives_f32_and_an_empty_ell_part() {
    let folder = Folder::new();
    folder.write("A.mtx", WIDE);
    folder.ok("convert A.mtx --to hyb --ell-width 0 --values f32 -o A.npz");
    folder.ok("convert A.npz -o back.mtx");
    assert_eq!(folder.read("back.mtx"), WIDE.as_bytes());
    let info = folder.ok("info A.npz");
    assert_eq!(
        [&info["rows"], &info["columns"], &info["entries"]],
        [2, 3, 3]
    );
    assert_eq!(info["levels"], json!(null));
}

#[test]
fn old_macintosh_line_endings_are_named() {
    let folder = Folder::new();
    folder.write("A.mtx", WIDE.replace('\n', "\r"));
    assert_says(folder.refusal("info A.mtx"), &["CR alone"]);
}

#[test]
fn info_prints_what_a_laplacian_is_like() {
    let folder = Folder::new();
    folder.ok("generate laplace2d --grid 30x20 -o A.mtx");
    let info = folder.ok("info A.mtx --ell-width optimal --breakeven 1");
    assert_eq!(
        [&info["diagonals"], &info["levels"], &info["colors"]],
        [5, 49, 2]
    );
    assert_eq!(info["ell_width"], 5);
    assert_eq!(info["symmetric_values"], true);
    assert_eq!(info["recommended"], "dia");
}

#[test]
fn a_conversion_that_contradicts_itself_leaves_the_file_alone() {
    let folder = Folder::new();
    folder.write("A.mtx", WIDE);
    for (arguments, cause) in [
        ("--to mtx -o A.npz", "writes text"),
        ("--to csr -o A.mtx", ".npz"),
        ("--values f32 -o A.mtx", "no f32"),
        ("--block-size 2 -o A.mtx", "2 x 2 blocks"),
        ("--to csr --ell-width 1 -o A.npz", "--to hyb"),
        ("--to hyb --ell-width 4 -o A.npz", "limit of 3"),
        ("--to hyb --breakeven 4 -o A.npz", "optimal"),
    ] {
        assert_says(
            folder.refusal(&format!("convert A.mtx {arguments}")),
            &[cause],
        );
    }
    assert_eq!(folder.read("A.mtx"), WIDE.as_bytes());
    assert!(!folder.path("A.npz").exists());
}
