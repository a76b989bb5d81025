//! Any bytes, of any format of matrices, are refused or read, and what is read survives being written.

#![no_main]

use ilufab::mtx;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Plain vectors are read only from a file, and for a known length.
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    if let Ok(vectors) = mtx::read_vectors(&file, 2) {
        assert!(vectors.len().is_multiple_of(2));
    }
    let Ok(contents) = mtx::parse(bytes, "input") else {
        return;
    };
    for vectors in [&contents.rhs, &contents.x0].into_iter().flatten() {
        assert!(vectors.len().is_multiple_of(contents.coo.rows()));
        assert!(vectors.iter().all(|value| value.is_finite()));
    }
    let mut text = Vec::new();
    mtx::write_coo(&mut text, &contents.coo).unwrap();
    assert_eq!(mtx::parse(&text[..], "output").unwrap().coo, contents.coo);
    if contents.coo.rows() < 1000 {
        let _ = contents.into_blocks(None);
    }
});
