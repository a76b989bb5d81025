//! `.npz` files: our own, damaged ones, and SciPy's.

use std::io::{Cursor, Write};
use std::process::Command;

use ilufab::formats::npz::{self, Format};
use ilufab::formats::{Bsr, Coo, Dia, EllWidth, Sparse};
use ilufab::{Precision, mtx};
use ilufab_support::assert_says;
use ilufab_support::formats::{any_matrix, coo, exactly};
use proptest::prelude::*;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const FORMATS: [(&str, Format); 6] = [
    ("coo", Format::Coo),
    ("csr", Format::Csr),
    ("bsr", Format::Bsr),
    (
        "dia",
        Format::Dia {
            max_fill: Dia::MAX_FILL,
        },
    ),
    ("ell", Format::Ell),
    ("hyb", Format::Hyb(EllWidth::Auto)),
];

/// The matrix that `scipy_exchange.py` also knows.
fn sample() -> Coo {
    coo(
        4,
        6,
        [
            (0, 0, 1.0),
            (0, 3, -2.0),
            (0, 5, 3.0),
            (1, 1, 4.0),
            (2, 0, 5.0),
            (2, 2, 6.0),
            (3, 4, 7.0),
        ],
    )
}

/// An archive of `(name, type, shape, data)`.
pub fn archive(arrays: &[(&str, &str, &str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, dtype, shape, data) in arrays {
        let header = format!("{{'descr': {dtype}, 'fortran_order': False, 'shape': {shape}, }}\n");
        let length = (header.len() as u16).to_le_bytes();
        zip.start_file(format!("{name}.npy"), SimpleFileOptions::default())
            .unwrap();
        zip.write_all(&[b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), data].concat())
            .unwrap();
    }
    zip.finish().unwrap().into_inner()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn every_format_comes_back_exactly(matrix in any_matrix()) {
        let folder = tempfile::tempdir().unwrap();
        for (name, format) in FORMATS {
            let path = folder.path().join(name);
            if let Err(error) = npz::write(&path, &matrix, format, 1) {
                assert_says(error, &["ELL width"]);
                prop_assert!(name == "ell" && !path.exists());
                continue;
            }
            prop_assert_eq!(exactly(&mtx::read(&path).unwrap().coo), exactly(&matrix));
        }
    }
}

#[test]
fn block_size_and_precision_come_back() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (name, format) in FORMATS {
        npz::write(&file, &sample().to_f32().unwrap(), format, 2).unwrap();
        let contents = mtx::read(&file).unwrap();
        assert_eq!(
            (contents.block_size, contents.precision),
            (Some(2), Precision::F32),
            "{name}"
        );
        assert_eq!(
            Bsr::from_coo(&contents.coo, (2, 2)).unwrap(),
            Bsr::from_coo(&sample(), (2, 2)).unwrap()
        );
    }
}

#[test]
fn a_cut_or_damaged_file_is_refused_or_read_rightly() {
    let file = tempfile::NamedTempFile::new().unwrap();
    npz::write(&file, &sample(), Format::Csr, 1).unwrap();
    let bytes = std::fs::read(&file).unwrap();
    for at in 0..bytes.len() {
        assert!(mtx::parse(&bytes[..at], "cut.npz").is_err(), "cut at {at}");
        let mut damaged = bytes.clone();
        damaged[at] ^= 0x55;
        if let Ok(contents) = mtx::parse(&damaged[..], "damaged.npz") {
            assert_eq!(contents.coo, sample(), "damaged at {at}");
        }
    }
}

#[test]
fn what_an_archive_only_claims_is_refused() {
    let read = |shape: [i32; 2], dtype: &str, data_shape: &str, value: f64| {
        let bytes = archive(&[
            ("format", "'|S3'", "()", b"coo"),
            (
                "shape",
                "'<i4'",
                "(2,)",
                shape.map(i32::to_le_bytes).as_flattened(),
            ),
            ("row", "'|i1'", "(1,)", &[1]),
            ("col", "'|i1'", "(1,)", &[0]),
            ("data", dtype, data_shape, &value.to_le_bytes()),
        ]);
        mtx::parse(&bytes[..], "a.npz")
    };
    assert_eq!(
        read([2, 1], "'<f8'", "(1,)", 5.0).unwrap().coo,
        coo(2, 1, [(1, 0, 5.0)])
    );
    let nested = format!("{}'<f8'{}", "[".repeat(60), "]".repeat(60));
    for (shape, dtype, data_shape, value, cause) in [
        (
            [2, 1],
            "'<f8'",
            "(1000000000000,)",
            5.0,
            "`data` is damaged",
        ),
        (
            [2, 1],
            "'<f8'",
            "(4294967296, 4294967296)",
            5.0,
            "`data` is damaged",
        ),
        ([2, 1], &nested, "(1,)", 5.0, "`data` is damaged"),
        ([2, 1], "'<c8'", "(1,)", 5.0, "complex"),
        ([2, 1], "'|O'", "(1,)", 5.0, "cannot be of type"),
        ([2, 1], "'<f8'", "(1,)", f64::NAN, "NaN at row 2, column 1"),
        ([1, 1], "'<f8'", "(1,)", 5.0, "row index 1"),
        ([2, -1], "'<f8'", "(1,)", 5.0, "`shape` holds -1"),
        ([i32::MAX, 1], "'<f8'", "(1,)", 5.0, "too large"),
    ] {
        assert_says(
            read(shape, dtype, data_shape, value).unwrap_err(),
            &["a.npz", cause],
        );
    }
    let dense = archive(&[("arr_0", "'|i1'", "(1,)", &[1])]);
    assert_says(mtx::parse(&dense[..], "a.npz").unwrap_err(), &["save_npz"]);
}

#[test]
fn an_array_that_unpacks_out_of_all_proportion_is_refused() {
    let mut bytes = archive(&[("format", "'|S3'", "()", b"coo")]);
    let entry = bytes.windows(4).position(|it| it == b"PK\x01\x02").unwrap();
    // The unpacked size, in the central directory.
    bytes[entry + 24..][..4].copy_from_slice(&800_000_000_u32.to_le_bytes());
    let error = mtx::parse(&bytes[..], "a.npz").unwrap_err();
    assert_says(error, &["a.npz", "unpacks to 800000000 bytes"]);
}

#[test]
#[ignore = "needs python3 with SciPy"]
fn scipy_reads_ours_and_we_read_its() {
    let (ours, theirs) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    for (name, format) in FORMATS {
        let path = |kind: &str| ours.path().join(format!("{name}-{kind}.npz"));
        npz::write(path("float64"), &sample(), format, 2).unwrap();
        npz::write(path("float32"), &sample().to_f32().unwrap(), format, 2).unwrap();
        npz::write(path("empty"), &coo(4, 6, []), format, 2).unwrap();
    }
    let script = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/formats/scipy_exchange.py"
    );
    let python = Command::new("python3")
        .arg(script)
        .args([ours.path(), theirs.path()])
        .status();
    assert!(python.expect("python3").success());

    let files: Vec<_> = std::fs::read_dir(&theirs)
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect();
    assert_eq!(files.len(), 35);
    for path in files {
        if path
            .file_name()
            .unwrap()
            .to_string_lossy()
            .starts_with("vector")
        {
            assert_eq!(mtx::read_vector(&path, 3).unwrap(), [1.0, 0.0, 2.0]);
            continue;
        }
        let read = mtx::read(&path).unwrap().coo.to_coo();
        let but_zeros = read
            .entries()
            .iter()
            .copied()
            .filter(|entry| entry.2 != 0.0);
        assert_eq!(
            coo(read.rows(), read.columns(), but_zeros),
            sample(),
            "{path:?}"
        );
    }
}

/// A file of one array, in the second version of the format.
fn lone_array(header: &str, data: &[u8]) -> Vec<u8> {
    let length = (header.len() as u32).to_le_bytes();
    [b"\x93NUMPY\x02\x00", &length[..], header.as_bytes(), data].concat()
}

#[test]
fn a_header_is_read_in_any_order_and_spacing() {
    let by_columns = r#"{"shape":(2,3) , "fortran_order" : True,"descr":">i2"}  "#;
    let by_rows = "{'descr': '<u2', 'fortran_order': False, 'shape': (2, 3), }\n";
    let expected = coo(2, 3, (0..6).map(|at| (at / 3, at % 3, f64::from(at))));
    for (header, data) in [
        (by_columns, [0, 3, 1, 4, 2, 5].map(u16::to_be_bytes)),
        (by_rows, [0, 1, 2, 3, 4, 5].map(u16::to_le_bytes)),
    ] {
        let bytes = lone_array(header, data.as_flattened());
        assert_eq!(mtx::parse(&bytes[..], "a.npy").unwrap().coo, expected);
    }
}

#[test]
fn a_malformed_header_is_refused() {
    let header =
        |shape: &str| format!("{{'descr': '<f8', 'fortran_order': True, 'shape': {shape}}}");
    let sound = lone_array(&header("(1,)"), &[0; 8]);
    assert!(mtx::parse(&sound[..], "a.npy").is_ok());

    let (nested, many) = ("(".repeat(100_000), format!("({})", "1,".repeat(65)));
    let shapes = [
        "(2,)",
        "(-1,)",
        "(,)",
        "(1,",
        "(0, 4294967296, 4294967296)",
        "(1,), 'more': 1",
        &nested,
        &many,
    ];
    let headers = shapes
        .map(header)
        .into_iter()
        .chain(["{}".into(), "{'shape': (1,)}".into()]);
    let mut files: Vec<_> = headers.map(|it| lone_array(&it, &[0; 8])).collect();
    files.extend((6..sound.len()).map(|end| sound[..end].to_vec()));
    files.push([&sound[..8], &[0xff; 4], &sound[12..]].concat());
    for bytes in files {
        let error = mtx::parse(&bytes[..], "a.npy").unwrap_err();
        assert_says(error, &["a.npy", "damaged or cut short"]);
    }
}
