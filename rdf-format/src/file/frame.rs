//! The bytes around the body: magic number, version and length before it, a checksum after.

use std::io::Read;

use bincode::config::legacy;
use serde::{Deserialize, Serialize};

use super::{Error, VERSION, require};

/// As in PNG, a transfer in text mode changes the first byte or a line ending.
const MAGIC: &[u8; 8] = b"\x89RDF\r\n\x1a\n";
const HEADER: u64 = 20;
const CHECKSUM: u64 = 4;

/// Little-endian, with integers at their full width.
pub fn serialise(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, legacy()).expect("plain structs, into memory")
}

pub fn deserialise<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Error> {
    let (value, used) = bincode::serde::borrow_decode_from_slice(bytes, legacy())
        .map_err(|_| Error::Malformed("its fields do not follow the format".into()))?;
    require(used == bytes.len(), "bytes follow its last field")?;
    Ok(value)
}

pub fn wrap(body: &[u8]) -> Vec<u8> {
    let length = (body.len() as u64).to_le_bytes();
    let header = [&MAGIC[..], &VERSION.to_le_bytes(), &length].concat();
    [&header, body, &checksum(&header, body)].concat()
}

pub fn unwrap(mut source: impl Read) -> Result<Vec<u8>, Error> {
    let mut read = |limit: u64| -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        source.by_ref().take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let header = read(HEADER)?;
    let length = body_length(&header)?;
    let (body, end) = (read(length)?, read(CHECKSUM + 1)?);
    let found = HEADER + (body.len() + end.len()) as u64;
    match length.saturating_add(HEADER + CHECKSUM) {
        needed if found < needed => Err(Error::Cut { found, needed }),
        needed if found > needed => Err(Error::Trailing(needed)),
        _ if end != checksum(&header, &body) => Err(Error::Checksum),
        _ => Ok(body),
    }
}

fn body_length(header: &[u8]) -> Result<u64, Error> {
    if header.iter().zip(MAGIC).any(|(found, byte)| found != byte) {
        return Err(match header.get(1..4) == Some(&MAGIC[1..4]) {
            true => Error::CopiedAsText,
            false => Error::Magic,
        });
    }
    let (_magic, version, length): (u64, u32, u64) =
        deserialise(header).map_err(|_| Error::Cut {
            found: header.len() as u64,
            needed: HEADER + CHECKSUM,
        })?;
    match version {
        VERSION => Ok(length),
        other => Err(Error::Version(other)),
    }
}

fn checksum(header: &[u8], body: &[u8]) -> [u8; CHECKSUM as usize] {
    let mut crc = crc32fast::Hasher::new();
    crc.update(header);
    crc.update(body);
    crc.finalize().to_le_bytes()
}
