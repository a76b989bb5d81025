//! Systems as MATLAB, PETSc, AMGX, hypre and the collections hand them over.

use std::io::{Cursor, Read, Write};
use std::process::Command;

use ilufab::ErrorKind::Input;
use ilufab::formats::Sparse;
use ilufab::matrix::norm;
use ilufab::{BackendKind, Options, mtx};
use ilufab_support::formats::exactly;
use ilufab_support::{assert_refused, assert_says, matrix, shared, solved};

use crate::samples::*;

fn parse(bytes: impl AsRef<[u8]>) -> ilufab::Result<mtx::Contents> {
    mtx::parse(bytes.as_ref(), "K")
}

#[track_caller]
fn assert_holds(bytes: impl AsRef<[u8]>, rows: &str, block_size: usize) -> mtx::Contents {
    let contents = parse(bytes).unwrap();
    assert_eq!(contents.to_blocks(None).unwrap(), matrix(rows, block_size));
    contents
}

fn with_b() -> Vec<Vec<u8>> {
    let mut files = vec![matlab(), suitesparse(), AMGX.into(), HARWELL_BOEING.into()];
    files.extend([petsc(4, 8), petsc(8, 8), petsc(4, 4)]);
    files.extend([suitesparse(), petsc(4, 8), HARWELL_BOEING.into()].map(gzip));
    files
}

#[test]
fn a_and_b_in_one_file_give_x() {
    for bytes in with_b() {
        let contents = assert_holds(&bytes, K, 1);
        let (a, b) = (contents.to_blocks(None).unwrap(), contents.rhs.unwrap());
        assert_eq!(b, B);
        assert_eq!(solved(&a, &b, Options::new(BackendKind::Cpu)).0, [1.0, 2.0]);

        let folder = folder_of(&[("K", bytes)]);
        let path = folder.path().join("K");
        assert_eq!(mtx::read_vectors(&path, 2).unwrap(), B);
        assert_refused(mtx::read_vector(&path, 3), Input, "vector of length 3");
        let share = mtx::read_share(&path, None, 1, 2).unwrap();
        assert_eq!(share.coo.to_coo().entries(), [(1, 0, 2.0), (1, 1, 3.0)]);
        assert_eq!(share.rhs.unwrap(), B);
    }
}

#[test]
fn text_is_read_as_windows_and_editors_save_it() {
    for clean in [AMGX, HARWELL_BOEING, HYPRE] {
        let expected = assert_holds(clean, K, 1);
        let marked = format!("\u{feff}{clean}");
        for bytes in [
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.into_bytes(),
            clean.replace('\n', "\r\n").into(),
            format!("\n{}", clean.replace('\n', " \n\n")).into(),
            clean.trim_end().into(),
        ] {
            assert_eq!(parse(bytes).unwrap(), expected);
        }
        assert_refused(parse(clean.replace('\n', "\r")), Input, "CR alone");
    }
}

#[test]
fn no_cut_or_changed_byte_is_more_than_bad_input() {
    for mut bytes in with_b().into_iter().chain([HYPRE.into()]) {
        // The rest of a plain archive is padding.
        bytes.truncate(1100);
        for at in 0..bytes.len() {
            let changed = [0, b'9', 0x7f, 0xff]
                .map(|byte| [&bytes[..at], &[byte], &bytes[at + 1..]].concat());
            let results = changed.iter().map(parse).chain([parse(&bytes[..at])]);
            for error in results.filter_map(Result::err) {
                assert_eq!(error.kind(), Input, "{error}");
                assert!(error.to_string().starts_with('K'), "{error}");
            }
        }
    }
}

#[test]
fn amgx_states_blocks_a_base_and_what_follows_the_entries() {
    assert_holds(coordinate("%%AMGX 2 2\n2 2 2\n1 2 1\n2 1 1"), "0 1; 1 0", 2);
    assert_holds(
        coordinate("%%AMGX base0 diagonal\n2 2 2\n0 1 1\n1 0 2\n4\n3"),
        K,
        1,
    );
    for vectors in ["6\n8\n5\n7", "2\n6\n8\n2\n5\n7"] {
        let text = format!("%%NVAMG 2 diagonal sorted rhs solution\n2 2 0\n4 1 2 3\n{vectors}");
        let contents = assert_holds(coordinate(&text), K, 2);
        assert_eq!(
            (contents.rhs.unwrap(), contents.x0.unwrap()),
            (B.into(), vec![5.0, 7.0])
        );
    }
}

#[test]
fn harwell_boeing_has_guesses_triangles_patterns_and_sparse_right_hand_sides() {
    assert_eq!(parse(HARWELL_BOEING).unwrap().x0.unwrap(), [1.0, -1.0]);
    let lower =
        |kind: &str, rest: &str| format!("title\n3 1 1 1\n{kind} 2 2 3 0\n(3I2) (3I2) {rest}");
    assert_holds(
        lower("rsa", "(3E25.16E3)\n1 3 4\n1 2 2\n2 -1 3"),
        "2 -1; -1 3",
        1,
    );
    assert_holds(lower("iza", "(3I2)\n1 3 4\n1 2 2\n 0-1 0"), "0 1; -1 0", 1);
    assert_holds(lower("pua", "\n1 3 4\n1 2 2"), "1 .; 1 1", 1);
    let sparse =
        "\n6 1 1 1 3\nRUA 2 2 2\n(9I2) (9I2) (9F4.1) (9F4.1)\nM 2 1\n1 2 3\n1 2\n4 3\n1 1 2\n2\n7";
    assert_eq!(
        assert_holds(sparse, "4 .; . 3", 1).rhs.unwrap(),
        [0.0, 0.0, 0.0, 7.0]
    );
    let archive = tar(&[("./K/K.rb", HARWELL_BOEING)]);
    assert_eq!(assert_holds(archive, K, 1).rhs.unwrap(), B);
}

#[test]
fn the_matrix_is_chosen_among_matlabs_variables() {
    let full = |name| variable(name, 6, [2, 2], &[&[5, 6, 7, 8]]);
    let column = |name| variable(name, 6, [2, 1], &[&[1, 2]]);
    let contents = assert_holds(
        mat(&[full("D"), sparse_k("J"), column("B"), column("x0")]),
        K,
        1,
    );
    assert_eq!((contents.rhs, contents.x0), (None, Some(vec![1.0, 2.0])));
    assert_holds(mat(&[sparse_k("J"), full("A")]), "5 7; 6 8", 1);
    let several = assert_holds(mat(&[sparse_k("J"), full("rhs")]), K, 1);
    assert_eq!(several.rhs.unwrap(), [5.0, 6.0, 7.0, 8.0]);
}

#[test]
fn petsc_keeps_the_block_size_beside_the_file() {
    let info = b"-vecload_block_size 1\n-matload_block_size 2\n".to_vec();
    let folder = folder_of(&[("K.dat", petsc(4, 8)), ("K.dat.info", info)]);
    assert_eq!(
        mtx::read(folder.path().join("K.dat")).unwrap().block_size,
        Some(2)
    );
}

#[test]
fn faults_are_named() {
    let hb = |from, to| HARWELL_BOEING.replace(from, to).into_bytes();
    let huge = [1_211_216, i32::MAX, i32::MAX, i32::MAX].map(i32::to_be_bytes);
    let tall = |name| variable(name, 5, [i32::MAX, 1], &[&[], &[0, 0], &[]]);
    let (whole, scalar) = (suitesparse(), variable("b", 6, [1, 1], &[&[1]]));
    for (bytes, message) in [
        (hb("RUA", "CUA"), "K, line 3: complex"),
        (
            hb("RUA", "RUE"),
            "K, line 3: the matrix is a list of finite elements",
        ),
        (hb("RUA", "RSA"), "both sides of the diagonal"),
        (
            hb("(16I1)", "(16Z1)"),
            "K, line 4: expected Fortran formats",
        ),
        (hb("135", "136"), "K, line 6: column starts must"),
        (hb(" 1 2 1 2", " 1 2 1 3"), "K, line 7: row index 3"),
        (
            hb("\n4.000D", "\n  4.000D"),
            "K, line 8: expected 3 values, each 9 columns wide",
        ),
        (
            hb(" 1.00E+00-1.00E+00", ""),
            "the file ends after 0 of its 2 values of the guess",
        ),
        (
            "t\n1\nRUA 9 2000000000 9\n(1I1)(1I1)(1I1)\n1".into(),
            "ends after 1 of its",
        ),
        (
            AMGX.replace("8\n", "").into(),
            "K, line 9: the AMGX line announces",
        ),
        (format!("{AMGX}9").into(), "but 4 numbers follow"),
        (
            HYPRE.replace("3.0e+00", "nan").into(),
            "K, line 4: \"nan\" is not a finite",
        ),
        (HYPRE[..32].into(), "no entry in its last row"),
        (
            "0 2000000000 0 0\n2000000000 0 1".into(),
            "too large for 1 entries",
        ),
        (petsc(4, 16), "K: complex"),
        (petsc(4, 8)[..70].into(), "cut short"),
        (petsc(4, 8).repeat(2), "several matrices"),
        (huge.concat(), "cut short"),
        (mat(&[tall("A")]), "too large for 0 entries"),
        (mat(&[tall("A"), tall("b")]), "too large for 0 entries"),
        (
            mat(&[variable("A", 6, [i32::MAX; 2], &[&[1]])]),
            "cut short",
        ),
        (
            mat(&[variable("A", 0x806, [1, 1], &[&[1], &[1]])]),
            "complex",
        ),
        (
            mat(&[sparse_k("K"), sparse_k("M")]),
            "both `K` and `M` could be the matrix",
        ),
        (
            mat(&[sparse_k("K"), scalar]),
            "`b` is 1 x 1, but the matrix has 2 rows",
        ),
        (mat(&[]), "holds no matrix"),
        (
            tar(&[("K/K.mtx", "\n%%MatrixMarket")]),
            "K.mtx, line 2: expected a banner",
        ),
        (whole[..1100].into(), "cut short"),
        (gzip(&whole)[..gzip(&whole).len() - 4].into(), "cut short"),
    ] {
        assert_refused(parse(bytes), Input, message);
    }
}

#[test]
fn a_small_gzip_file_cannot_unpack_without_end() {
    let (start, zeros) = (gzip(petsc(4, 8)), gzip(vec![0; 1 << 22]));
    let endless = start.chain(Cursor::new(zeros.repeat(500)));
    assert_refused(mtx::parse(endless, "K"), Input, "unpacks to more than");
}

#[test]
fn another_format_is_named_with_the_step_to_take() {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    (zip.start_file("K.mtx", zip::write::SimpleFileOptions::default())).unwrap();
    zip.write_all(AMGX.as_bytes()).unwrap();
    let hypre = [1_u64, 4, 8, 2, 2].map(u64::to_le_bytes).concat();
    for (bytes, words) in [
        (zip.finish().unwrap().into_inner(), ["zip archive", "unzip"]),
        (b"BZh91AY&SY\x8f\x01".into(), ["bzip2", "bunzip2"]),
        (b"\xfd7zXZ\0\0\x04".into(), ["xz", "unxz"]),
        (
            b"MATLAB 7.3 MAT-file\0\x02IM".into(),
            ["MATLAB 7.3", "'-v7'"],
        ),
        (
            [2, 5, 3, 0, 2].map(u32::to_le_bytes).concat(),
            ["level 4", "'-v7'"],
        ),
        (gzip(matlab()), [".mat inside gzip", "gunzip"]),
        (
            b"%%NVAMGBinary\n\x01\0".into(),
            ["AMGX's binary", "matrixmarket"],
        ),
        (hypre, ["hypre's binary", "HYPRE_IJMatrixPrint"]),
        (b"1 1 1\n3\n0\n2\n0\n1\n".into(), ["FASP", "MatrixMarket"]),
        (tar(&[("notes.txt", "")]), ["tar archive", "unpack"]),
        (
            b"\x7fELF\x02\x01\x01\0".into(),
            ["binary data", "MatrixMarket"],
        ),
    ] {
        let message = parse(bytes).unwrap_err().to_string();
        assert_says(&message, &words);
        assert!(
            message.is_ascii() && !message.contains(['\\', '"']),
            "{message}"
        );
    }
}

#[test]
fn a_stated_block_size_that_does_not_work_is_refused_unless_overridden() {
    let entries: String = (1..=8)
        .map(|row| format!("{row} {} 1\n", 9 - row))
        .collect();
    let text = |comment| coordinate(&format!("{comment}\n8 8 8\n{entries}")).into_bytes();
    let values: Vec<u8> = (0..64).map(|at| u8::from(at / 8 + at % 8 == 7)).collect();
    let npz = crate::npz::archive(&[
        ("format", "'|S3'", "()", b"bsr"),
        ("shape", "'|i1'", "(2,)", &[8, 8]),
        ("indptr", "'|i1'", "(2,)", &[0, 1]),
        ("indices", "'|i1'", "(1,)", &[0]),
        ("data", "'|i1'", "(1, 8, 8)", &values),
    ]);
    for bytes in [npz, text("%%AMGX 8 8"), text("% ISTL_STRUCT blocked 8 8")] {
        let contents = parse(bytes).unwrap();
        assert_refused(
            contents.to_blocks(None),
            Input,
            "block size 8 is not supported; the sizes are 1 to 6",
        );
        assert_eq!(contents.into_blocks(Some(4)).unwrap().block_size(), 4);
    }
}

/// Runs `field_files.py`, which fills a folder.
fn scipy(task: &str, inputs: &[std::path::PathBuf]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/field_files.py");
    let python = Command::new("python3")
        .args([script, task])
        .arg(folder.path())
        .args(inputs)
        .status();
    assert!(python.expect("python3").success());
    folder
}

#[test]
#[ignore = "needs python3 with SciPy"]
fn what_scipy_saves_is_read() {
    let folder = scipy("write", &[]);
    let file = |name: &str| folder.path().join(name);
    for name in [
        "plain.mat",
        "packed.mat",
        "dense.mat",
        "problem.mat",
        "K.tar.gz",
        "K.hb",
        "spare.npz",
    ] {
        let contents = assert_holds(std::fs::read(file(name)).unwrap(), K, 1);
        let alone = ["K.hb", "spare.npz"].contains(&name);
        assert_eq!(contents.rhs, (!alone).then(|| B.into()), "{name}");
    }
    for name in ["b.txt", "b.npy", "b.mat"] {
        assert_eq!(mtx::read_vector(file(name), 2).unwrap(), B, "{name}");
        let two = mtx::read_vectors(file(&format!("two-{name}")), 2);
        assert_eq!(two.unwrap(), [6.0, 8.0, 4.0, 2.0], "{name}");
    }
    assert_refused(
        mtx::read(file("long.npz")),
        Input,
        "longdouble; convert it with .astype(numpy.float64)",
    );
}

#[test]
#[ignore = "needs the shared files"]
fn other_peoples_files_have_their_norms_and_solve() {
    for (name, rows, entries, frobenius, iterations) in [
        ("tiny_system_with_x0", 4, 10, 22_f64.sqrt(), 0.5),
        ("A.IJ.00000", 459, 11_277, 2072.331148, 64.5),
        ("recirc_flow.mat", 225, 1849, 2.222918388, 9.0),
        ("g20.rua", 400, 1920, 88.99438185, 17.5),
    ] {
        let contents = mtx::read(shared("files").join(name)).unwrap();
        let a = contents.to_blocks(None).unwrap();
        assert_eq!(
            (a.scalar_rows(), contents.coo.entries().len()),
            (rows, entries)
        );
        assert!((norm(a.values()) / frobenius - 1.0).abs() < 1e-9, "{name}");
        let b = a.times(&vec![1.0; rows]);
        let own = (rows == 4).then(|| (b.clone(), vec![1.0; 4]));
        assert_eq!(contents.rhs.zip(contents.x0), own, "{name}");
        let (_, report) = solved(&a, &b, Options::new(BackendKind::Cpu));
        assert!(report.iterations <= 1.3 * iterations, "{name}: {report:?}");
    }
    let b = mtx::read_vector(shared("files/rhs_SPE01.dat"), 906).unwrap();
    assert_eq!(b[..2], [3.511247182469072e-1, -7.368915940557827]);
    assert_refused(mtx::read(shared("files/bsrmat_SPE01.dat")), Input, "FASP");
}

#[test]
#[ignore = "needs the shared files, and python3 with SciPy"]
fn other_peoples_files_read_as_in_scipy() {
    let paths = ["files/recirc_flow.mat", "files/g20.rua"].map(shared);
    let folder = scipy("convert", &paths);
    for path in paths {
        let theirs = folder
            .path()
            .join(path.file_name().unwrap())
            .with_extension("npz");
        let [ours, theirs] = [path, theirs].map(|path| exactly(&mtx::read(path).unwrap().coo));
        assert!(ours == theirs);
    }
}
