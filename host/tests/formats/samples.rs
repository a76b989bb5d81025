//! `K = [4 1; 2 3]` with `b = (6, 8)`, so that `x = (1, 2)`, as each format has it.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use tempfile::TempDir;

pub const K: &str = "4 1; 2 3";
pub const B: [f64; 2] = [6.0, 8.0];

pub const AMGX: &str = include_str!("fixtures/k.amgx.mtx");
pub const HARWELL_BOEING: &str = include_str!("fixtures/k.rua");
pub const HYPRE: &str = include_str!("fixtures/k.ij");

pub fn coordinate(body: &str) -> String {
    format!("%%MatrixMarket matrix coordinate real general\n{body}")
}

pub fn array(body: &str) -> String {
    format!("%%MatrixMarket matrix array real general\n{body}")
}

pub fn folder_of(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn tar(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, text) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        (archive.append_data(&mut header, name, text.as_bytes())).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn suitesparse() -> Vec<u8> {
    tar(&[
        ("K/K_b.mtx", &array("2 1\n6\n8\n")),
        ("K/K_coord.mtx", "not read"),
        (
            "K/K.mtx",
            &coordinate("2 2 4\n1 1 4\n1 2 1\n2 1 2\n2 2 3\n"),
        ),
    ])
}

/// Integers and values of those sizes in bytes. A value of 16 is complex.
pub fn petsc(integer: usize, value: usize) -> Vec<u8> {
    let objects: [(&[i64], &[f64]); 2] = [
        (
            &[1_211_216, 2, 2, 4, 2, 2, 0, 1, 0, 1],
            &[4.0, 1.0, 2.0, 3.0],
        ),
        (&[1_211_214, 2], &B),
    ];
    let mut bytes = Vec::new();
    for (integers, values) in objects {
        bytes.extend(
            integers
                .iter()
                .flat_map(|it| it.to_be_bytes()[8 - integer..].to_vec()),
        );
        bytes.extend(values.iter().flat_map(|&it| match value {
            4 => (it as f32).to_be_bytes().to_vec(),
            _ => it.to_be_bytes().repeat(value / 8),
        }));
    }
    bytes
}

fn element(kind: u32, data: &[u8]) -> Vec<u8> {
    let mut bytes = [
        &kind.to_le_bytes(),
        &(data.len() as u32).to_le_bytes(),
        data,
    ]
    .concat();
    if kind != 15 {
        bytes.resize(bytes.len().next_multiple_of(8), 0);
    }
    bytes
}

/// An array of that class, whose parts are all stored as 32-bit integers.
pub fn variable(name: &str, class: i32, shape: [i32; 2], parts: &[&[i32]]) -> Vec<u8> {
    let integers = |values: &[i32]| {
        let bytes: Vec<_> = values.iter().flat_map(|it| it.to_le_bytes()).collect();
        element(5, &bytes)
    };
    let head = [
        integers(&[class, 0]),
        integers(&shape),
        element(1, name.as_bytes()),
    ];
    let all = head
        .into_iter()
        .chain(parts.iter().map(|part| integers(part)));
    element(14, &all.flatten().collect::<Vec<_>>())
}

/// With room for a fifth entry, as `spalloc` leaves it.
pub fn sparse_k(name: &str) -> Vec<u8> {
    variable(
        name,
        5,
        [2, 2],
        &[&[0, 1, 0, 1, 0], &[0, 2, 4], &[4, 2, 1, 3, 9]],
    )
}

pub fn mat(variables: &[Vec<u8>]) -> Vec<u8> {
    let header = format!("{:124}\0\x01IM", "MATLAB 5.0 MAT-file");
    [header.into_bytes(), variables.concat()].concat()
}

pub fn matlab() -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&sparse_k("K")).unwrap();
    let packed = element(15, &encoder.finish().unwrap());
    mat(&[variable("b", 6, [1, 2], &[&[6, 8]]), packed])
}
