//! Any bytes are refused or read, and so is the schedule within.

#![no_main]

use ilufab_rdf::Config;
use ilufab_rdf::file::{File, Layout};

const LENGTH_AT: usize = 12;
const HEADER: usize = LENGTH_AT + 8;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = File::read(bytes);
    // With a fitting length and checksum, changes reach the fields behind them.
    let Some(body) = bytes.len().checked_sub(HEADER + 4) else {
        return;
    };
    let mut bytes = bytes[..HEADER + body].to_vec();
    bytes[LENGTH_AT..HEADER].copy_from_slice(&(body as u64).to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    let Ok(file) = File::read(&bytes[..]) else {
        return;
    };
    assert!(file.to_bytes() == bytes);
    if let Layout::Native(native) = &file.layout {
        Config::named(&native.config).and_then(|config| native.fit(&config));
    }
});
