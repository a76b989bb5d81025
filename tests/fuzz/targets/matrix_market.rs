//! Any bytes are refused or read, and what is read survives being written.

#![no_main]

use ilufab::mtx;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(contents) = mtx::parse(bytes, "input") else {
        return;
    };
    let mut text = Vec::new();
    mtx::write_coo(&mut text, &contents.coo).unwrap();
    assert_eq!(mtx::parse(&text[..], "output").unwrap().coo, contents.coo);
    if contents.coo.rows() < 1000 {
        let _ = contents.into_blocks(None);
    }
});
