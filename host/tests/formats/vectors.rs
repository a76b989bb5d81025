//! Right-hand sides and guesses in files of their own.

use ilufab::ErrorKind::Input;
use ilufab::{Analysis, BackendKind, Options, Result, mtx};
use ilufab_support::{assert_refused, matrix};

use crate::samples::{B, K, array, folder_of, gzip, mat, petsc, variable};

fn read(bytes: impl AsRef<[u8]>, length: usize) -> Result<Vec<f64>> {
    mtx::read_vectors(folder_of(&[("b", bytes)]).path().join("b"), length)
}

#[test]
fn a_vector_is_read_in_every_form() {
    let texts = [
        "6\n8\n",
        "6 8",
        "\u{feff}6\r\n\r\n  8.0\r\n",
        "# b\n6.000000000000000000e+00\n8.000000000000000000e+00 # last\n",
        "% b\n2\n6\n8\n",
        "2\n0 6\n1 8\n",
        "2\n1 6\n2 8\n",
        "0 1\n0 6\n1 8\n",
        "%%MatrixMarket vector array real general\n2\n6\n8\n",
        "%%MatrixMarket vector array real general\n2 1\n6\n8\n",
        "%%MatrixMarket vector coordinate real general\n2 2\n2 8\n1 6\n",
    ];
    let matlab = mat(&[
        variable("n", 6, [1, 1], &[&[2]]),
        variable("f", 6, [2, 1], &[&[6, 8]]),
    ]);
    let binary = [gzip(texts[0]), petsc(4, 8)[72..].into(), matlab];
    for bytes in texts.map(Vec::from).into_iter().chain(binary) {
        let folder = folder_of(&[("b", &bytes)]);
        let b = mtx::read_vector(folder.path().join("b"), 2);
        assert_eq!(b.unwrap(), B, "{}", bytes.escape_ascii());
    }
    assert_eq!(read("2\n6", 2).unwrap(), [2.0, 6.0]);
    assert!(read("-0.0", 1).unwrap()[0].is_sign_negative());
}

#[test]
fn several_right_hand_sides_are_solved_on_one_factorisation() {
    let a = matrix(K, 1);
    let mut analysis = Analysis::new(a.pattern(), 1, &Options::new(BackendKind::Cpu)).unwrap();
    let mut solver = analysis.factorise(a.values()).unwrap();
    for text in ["6 4\n8 2", "2\n6.0 4\n8 2", &array("2 2\n6\n8\n4\n2")] {
        let mut x = [[0.0; 2]; 2];
        for (b, x) in read(text, 2).unwrap().chunks(2).zip(&mut x) {
            assert!(solver.solve(b, x).unwrap().converged);
        }
        assert_eq!(x, [[1.0, 2.0], [1.0, 0.0]]);
    }
}

#[test]
fn plain_text_that_does_not_fit_or_could_mean_two_things_is_refused() {
    for (text, message) in [
        (
            "6\n8",
            "line 2: the file is 2 x 1, but the matrix needs a vector of length 3",
        ),
        ("1\n2\n3\n4", "the file is 4 x 1"),
        ("1\n2\n3\n4\n5\n6", "line 5: the file goes on"),
        ("# nothing", "the file is 0 x 0"),
        ("3\n0.5\n1.5", "ends after 2 of its 3 values"),
        ("3\n0 5\n2 6\n1 7", "the indices in order"),
        ("0 0.5\n1 1.5\n2 2.5", "the first column looks like indices"),
        ("1 2\n3 4\n5", "line 3: expected 2 numbers"),
        ("1\n2,5\n3", "line 2: \"2,5\" has a comma"),
        ("1\ninf\n3", "line 2: \"inf\" is not a finite number"),
        ("b\n1\n2\n3", "line 1: \"b\" is not a number"),
        ("1\r2\r3\r", "CR alone"),
        (
            "% b\n%%MatrixMarket\n3 1 2\n1 1 5\n2 1 6",
            "line 2: the MatrixMarket banner must be the first",
        ),
    ] {
        assert_refused(read(text, 3), Input, message);
    }
}

#[test]
fn npy_is_written_as_one_vector_or_as_columns() {
    let values = [0.1, -2.0, 3.0, 5e-324, 5.0, 6.0];
    for (length, shape) in [(6, "(6,)"), (3, "(3,2")] {
        let mut bytes = Vec::new();
        mtx::write_npy(&mut bytes, length, &values).unwrap();
        assert!(
            String::from_utf8_lossy(&bytes)
                .replace(' ', "")
                .contains(shape)
        );
        assert_eq!(read(bytes, length).unwrap(), values);
    }
}
