//! MatrixMarket files as programs and people write them.

use std::io::{Read, Write};

use flate2::{Compression, write::GzEncoder};
use ilufab::ErrorKind::Input;
use ilufab::matrix::BlockCsr;
use ilufab::{Result, mtx, output};
use ilufab_support::*;
use proptest::prelude::*;

fn parse(bytes: impl AsRef<[u8]>) -> Result<BlockCsr> {
    mtx::parse(bytes.as_ref(), "A.mtx")?.to_blocks(None)
}

fn file(kind: &str, body: &str) -> String {
    format!("%%MatrixMarket matrix {kind}\n{body}")
}

fn general(body: &str) -> String {
    file("coordinate real general", body)
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn each_format_field_and_symmetry_is_read() {
    for (kind, body, expected) in [
        (
            "coordinate real symmetric",
            "2 2 3\n1 1 2\n2 1 -1\n2 2 3",
            "2 -1; -1 3",
        ),
        ("coordinate real symmetric", "2 2 1\n1 2 5", ". 5; 5 ."),
        (
            "coordinate integer skew-symmetric",
            "2 2 1\n2 1 4",
            ". -4; 4 .",
        ),
        ("coordinate pattern general", "2 2 2\n1 1\n2 1", "1 .; 1 ."),
        (
            "coordinate real general",
            "2 2 3\n2 2 0\n1 1 1\n1 1 3",
            "4 .; . 0",
        ),
        ("array real general", "2 2\n1\n2\n3\n4", "1 3; 2 4"),
        ("array real symmetric", "2 2\n1\n2\n3", "1 2; 2 3"),
        ("array real skew-symmetric", "2 2\n7", ". -7; 7 ."),
    ] {
        assert_eq!(
            parse(file(kind, body)).unwrap(),
            matrix(expected, 1),
            "{kind}"
        );
    }
    let blocked = general("% ISTL_STRUCT blocked 2 2\n2 2 1\n2 1 3");
    assert_eq!(parse(blocked).unwrap(), matrix("0 0; 3 0", 2));
}

#[test]
fn ordinary_spellings_are_read() {
    let clean = general("% note\n2 2 4\n1 1 0.5\n1 2 -0.25\n2 1 3\n2 2 100\n");
    let utf16 = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let (head, tail) = clean.split_at(60);
    let mut files = vec![utf16, gzip(&clean), [gzip(head), gzip(tail)].concat()];
    files.push(
        clean
            .replace("note", "?")
            .bytes()
            .map(|byte| if byte == b'?' { 0xf8 } else { byte })
            .collect(),
    );
    files.extend(
        [
            clean.replace('\n', "\n\n  "),
            clean.replace('\n', "\r\n"),
            format!("\u{feff}{clean}"),
            clean.replace(' ', "\t"),
            clean.to_uppercase(),
            clean.to_lowercase(),
            clean.trim_end().into(),
            general("2 2 4\n1 1 .5\n1 2 -.25\n2 1 +3.\n2 2 1E+2"),
            general("2 2 4\n1 1 5d-1 % half\n% more\n1 2 -0.25+000\n2.0 1.0e0 3\n2 2 1.0D+02"),
        ]
        .map(String::into_bytes),
    );
    for bytes in files {
        assert_eq!(parse(&bytes).unwrap(), matrix("0.5 -0.25; 3 100", 1));
    }
}

#[test]
fn faults_are_named_with_file_and_line() {
    for (text, message) in [
        (String::new(), "line 1: the file is empty"),
        ("1 1 1\n1 1 1".into(), "line 1: expected a banner"),
        (
            general(""),
            "line 1: the file ends before the line of sizes",
        ),
        (general("1 1 1\n2 1 1"), "line 3: entry (2, 1) is outside"),
        (general("1 1 1\n0 0 1"), "line 3: entry (0, 0) is outside"),
        (
            general("2 2 2\n1 1 1\n"),
            "line 3: the file ends after 1 of its 2 entries",
        ),
        (
            general("2 2 1\n1 1 1\n2 2 1"),
            "line 4: the file has more than the 1 entries",
        ),
        (general("1 1 1\n1 1 1,5"), "line 3: \"1,5\" has a comma"),
        (
            general("1 1 1\n1 1 1 0"),
            "line 3: expected a row, a column and a value",
        ),
        (
            general("1 1 1\n1.5 1 1"),
            "line 3: \"1.5\" is not a whole number",
        ),
        (
            general("2 2 1\n2 1 NaN"),
            "line 3: \"NaN\" at row 2, column 1",
        ),
        (
            general("2 2 1\n2 1 1e999"),
            "line 3: \"1e999\" at row 2, column 1",
        ),
        (
            general("1000000000000 1 1"),
            "line 2: 1000000000000 rows are more than the limit",
        ),
        (
            general("1 1 1000000000000"),
            "line 2: 1000000000000 entries are more than the limit",
        ),
        (
            general("2000000000 2000000000 1\n1 1 1"),
            "line 2: 2000000000 x 2000000000 is too large for 1 entries",
        ),
        (
            general("9 9 2000000000\n1 1 1"),
            "line 3: the file ends after 1 of",
        ),
        (file("coordinate complex general", ""), "line 1: complex"),
        (
            file("array real symmetric", "2 3"),
            "line 2: a 2 x 3 matrix is not square",
        ),
        (
            file("coordinate real symmetric", "2 2 2\n1 2 1\n2 1 1"),
            "line 4: the file has entries on both sides",
        ),
        (
            file("coordinate real skew-symmetric", "1 1 1\n1 1 1"),
            "line 3: a skew-symmetric matrix has only zeros",
        ),
    ] {
        assert_refused(parse(text), Input, &format!("A.mtx, {message}"));
    }
    assert_refused(parse(general("2 3 0")), Input, "not square");
    assert_refused(
        parse(general("% ISTL_STRUCT blocked 2 2\n3 3 0")),
        Input,
        "not a multiple of the block size 2",
    );
    let whole = gzip(&general("1 1 1\n1 1 1\n"));
    for length in 1..whole.len() {
        assert_refused(
            parse(&whole[..length]),
            Input,
            "the gzip stream is cut short",
        );
    }
}

#[test]
fn freeing_the_entries_on_the_way_changes_no_bit() {
    // Enough entries for several batches, with repeats whose sum depends on their order.
    let mut body = String::from("300 300 200000\n");
    for entry in 0..200_000_u32 {
        let (row, column) = (entry % 300 + 1, entry / 7 % 41 + 1);
        body += &format!("{row} {column} {}\n", f64::from(entry).sin());
    }
    let contents = mtx::parse(general(&body).as_bytes(), "A.mtx").unwrap();
    assert!(contents.to_blocks(Some(3)).unwrap() == contents.into_blocks(Some(3)).unwrap());
}

#[test]
fn endless_input_is_refused() {
    for (byte, message) in [(b'1', "longer than the limit"), (b'\n', "past the limit")] {
        let banner = general("");
        assert_refused(
            mtx::parse(banner.as_bytes().chain(std::io::repeat(byte)), "A.mtx"),
            Input,
            message,
        );
    }
}

#[test]
fn a_vector_may_be_a_column_a_row_or_coordinates() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("høyre side.mtx");
    let array = |body| file("array real general", body);
    for text in [
        array("3 1\n1\n0\n2"),
        array("1 3\n1\n0\n2"),
        general("3 1 2\n3 1 2\n1 1 1"),
    ] {
        std::fs::write(&path, text).unwrap();
        assert_eq!(mtx::read_vector(&path, 3).unwrap(), [1.0, 0.0, 2.0]);
        assert_refused(
            mtx::read_vector(&path, 4),
            Input,
            "needs a vector of length 4",
        );
    }
    std::fs::write(&path, general("3 2000000000 1\n1 1 1")).unwrap();
    assert_refused(
        mtx::read_vectors(&path, 3),
        Input,
        "too large for 1 entries",
    );
}

#[test]
fn a_failed_write_keeps_the_old_file_and_leaves_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.mtx");
    std::fs::write(&path, "old").unwrap();
    let failed = output::write_text(&path, |out| {
        out.write_all(&[b'x'; 1 << 20])?;
        Err(std::io::ErrorKind::StorageFull.into())
    });
    assert_refused(failed, Input, "x.mtx");
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
#[ignore = "needs Python with SciPy"]
fn scipy_reads_what_we_write_and_we_read_it_back() {
    let folder = tempfile::tempdir().unwrap();
    let [ours, theirs] = ["ours.mtx.gz", "theirs.mtx"].map(|name| folder.path().join(name));
    let (a, _) = ilufab::generate::Reservoir::new([4, 3, 2])
        .system()
        .unwrap();
    output::write_text(&ours, |out| mtx::write_matrix(out, &a)).unwrap();
    let copy =
        "import sys, scipy.io as io; io.mmwrite(sys.argv[2], io.mmread(sys.argv[1]), precision=17)";
    let python = std::process::Command::new("python3")
        .args(["-c", copy])
        .args([&ours, &theirs])
        .status();
    assert!(python.unwrap().success());
    assert_eq!(mtx::read(theirs).unwrap().to_blocks(Some(3)).unwrap(), a);
}

proptest! {
    #[test]
    fn every_bit_survives_writing(values in prop::collection::vec(any::<f64>(), 16)) {
        let a = BlockCsr::new(chain(2).pattern().clone(), 2, values).unwrap();
        let mut text = Vec::new();
        mtx::write_matrix(&mut text, &a).unwrap();
        prop_assert!(text.starts_with(b"%%MatrixMarket "));
        let bits = |a: &BlockCsr| a.values().iter().map(|value| value.to_bits()).collect::<Vec<_>>();
        prop_assert_eq!(bits(&parse(text).unwrap()), bits(&a));
    }

    #[test]
    fn any_text_is_read_or_refused(
        kind in "(coordinate|array) (real|pattern) (general|symmetric|skew-symmetric)",
        body in "([0-3]{1,2}[ \n]|[-+.,eDø%]){0,20}",
    ) {
        if let Err(error) = parse(file(&kind, &body)) {
            prop_assert_eq!(error.kind(), Input);
        }
    }
}
