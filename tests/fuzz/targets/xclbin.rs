//! Any bytes are refused or read.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = ilufab_rdf::xclbin::Xclbin::read(bytes);
});
