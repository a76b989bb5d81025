//! The one place where a file's bytes become text.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytes;

/// The text as UTF-8, whether the file is that or UTF-16, without any byte-order mark.
pub fn decode(source: impl Read) -> impl BufRead {
    BufReader::with_capacity(1 << 16, DecodeReaderBytes::new(source))
}
