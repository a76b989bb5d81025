//! Matrices and vectors from a file of any format.

use std::cell::Cell;
use std::io::Read;
use std::path::Path;

use super::contents::Contents;
use super::kind::{Kind, identify};
use super::lines::unreadable;
use super::request::{Request, Wanted, flatten, misfit};
use super::source::{GZIP_FIRST_BYTE, bounded, counted, gunzip, open, peek, read_all};
use super::{flow, harwell_boeing, hypre, matlab, mtx, npz, petsc, plain, suitesparse};
use crate::error::{Error, Result};

/// Reads a matrix of any shape. One rank's part, from Flow or hypre, is joined with the others.
pub fn read(path: impl AsRef<Path>) -> Result<Contents> {
    read_file(Request::file(path.as_ref(), Wanted::Matrix))
}

/// Reads a matrix from any source. `name` is for messages, and no other file is opened.
pub fn parse(mut source: impl Read, name: impl AsRef<Path>) -> Result<Contents> {
    let mut request = Request::file(name.as_ref(), Wanted::Matrix);
    request.on_disk = false;
    unpack(&mut source, request)
}

/// Reads a matrix, but keeps the entries of one [`share`](crate::mtx::share) of its block rows
/// only. Without a `block_size` it is the file's. The file's vectors are kept whole.
pub fn read_share(
    path: impl AsRef<Path>,
    block_size: Option<usize>,
    part: usize,
    parts: usize,
) -> Result<Contents> {
    let wanted = Wanted::Share {
        block_size,
        part,
        parts,
    };
    read_file(Request::file(path.as_ref(), wanted))
}

/// Reads a vector of `length` values: a column or a row, in any format or as plain text. A file
/// that holds a whole system gives its right-hand side.
pub fn read_vector(path: impl AsRef<Path>, length: usize) -> Result<Vec<f64>> {
    read_dense(path.as_ref(), length, false)
}

/// Reads one or more columns of `length` values, and gives them one after another.
pub fn read_vectors(path: impl AsRef<Path>, length: usize) -> Result<Vec<f64>> {
    read_dense(path.as_ref(), length, true)
}

fn read_dense(path: &Path, length: usize, several: bool) -> Result<Vec<f64>> {
    let request = Request::file(path, Wanted::Vectors { length, several });
    let Contents { coo, rhs, .. } = read_file(request)?;
    match rhs {
        Some(rhs) if several || rhs.len() == length => Ok(rhs),
        Some(rhs) => Err(request.blame(misfit(length, rhs.len() / length.max(1), length))),
        None => Ok(flatten(&coo)?),
    }
}

fn read_file(request: Request) -> Result<Contents> {
    let mut file = open(request.path)?;
    match flow::Dump::of(request.path)? {
        Some(dump) => dump.join(request),
        None => unpack(&mut file, request),
    }
}

/// Takes off any gzip.
fn unpack(source: &mut dyn Read, request: Request) -> Result<Contents> {
    let packed = Cell::new(0);
    let (start, mut source) = peek(counted(source, &packed)).map_err(Error::io(request.path))?;
    if !matches!(start[..], [GZIP_FIRST_BYTE] | [GZIP_FIRST_BYTE, 0x8b, ..]) {
        let kind = identify(&start).map_err(|cause| request.blame(cause))?;
        return parse_as(kind, &mut source, request);
    }
    let (start, mut source) =
        peek(gunzip(source)).map_err(|error| request.blame_line(1, unreadable(&error).into()))?;
    match identify(&start).map_err(|cause| request.blame(cause))? {
        // Their own limits on unpacking would multiply with gzip's.
        Kind::Npz | Kind::Matlab => {
            Err(request
                .blame("a .zip, .npz or .mat inside gzip is not read; unpack it with gunzip"))
        }
        kind @ (Kind::Npy | Kind::Petsc | Kind::Tar) => {
            parse_as(kind, &mut bounded(source, &packed), request)
        }
        kind => parse_as(kind, &mut source, request),
    }
}

fn parse_as(kind: Kind, source: &mut dyn Read, request: Request) -> Result<Contents> {
    let bytes = |source| read_all(source)?.map_err(Error::io(request.path));
    match (kind, request.wanted) {
        (Kind::Npy | Kind::Npz, _) => npz::parse(bytes(source)?, request),
        (Kind::Matlab, wanted) => request.finish(matlab::parse(&bytes(source)?, wanted)),
        (Kind::Petsc, _) => request.finish(petsc::parse(&bytes(source)?, request)),
        (Kind::Tar, _) => suitesparse::parse(source, request),
        (Kind::HarwellBoeing, _) => harwell_boeing::parse(source, request),
        (
            Kind::Text {
                integers: Some(2 | 4),
            },
            _,
        ) if hypre::is_part(request) => hypre::join(request),
        (Kind::Text { .. }, Wanted::Vectors { length, .. }) => {
            plain::parse(source, request, length)
        }
        (Kind::Text { integers: Some(4) }, _) => hypre::parse(source, request),
        (Kind::MatrixMarket | Kind::Text { .. }, _) => mtx::parse(source, request),
    }
}
