//! A file's format, from its first bytes.

use std::io::Read;

use super::lines::{is_banner, is_integer, split};
use super::{harwell_boeing, npz, petsc, text};

pub enum Kind {
    MatrixMarket,
    HarwellBoeing,
    /// Any other text. `integers` counts the words of the first line, if they all are such.
    Text {
        integers: Option<usize>,
    },
    Npy,
    Npz,
    Matlab,
    Petsc,
    Tar,
}

const UNKNOWN: &str = "this is binary data of no format that is read; save it as MatrixMarket";
const FASP: &str = "this is FASP's block CSR, which is not read; save the matrix as MatrixMarket or as SciPy's .npz";
const HYPRE_BINARY: (&str, &str) = (
    "hypre's binary IJ format",
    "write it as text, with HYPRE_IJMatrixPrint or HYPRE_IJVectorPrint",
);

/// The formats that we only name: how each begins, what it is, and the step to take.
#[rustfmt::skip]
const FOREIGN: &[(&[u8], (&str, &str))] = &[
    (b"MATLAB 7.", ("a MATLAB 7.3 file (HDF5)", "save it again with save(..., '-v7')")),
    (b"\x89HDF", ("an HDF5 file", "save the matrix as MatrixMarket or as SciPy's .npz")),
    (b"HDF5-based Julia", ("a JLD2 file", "write it with MatrixMarket.jl's mmwrite")),
    (b"Julia data file", ("a JLD file", "write it with MatrixMarket.jl's mmwrite")),
    (b"Octave-1-", ("Octave's binary format", "save it again with save -v7")),
    (b"BZh", ("a bzip2 file", "unpack it with bunzip2")),
    (b"\xfd7zXZ\0", ("an xz file", "unpack it with unxz")),
    (b"\x28\xb5\x2f\xfd", ("a Zstandard file", "unpack it with unzstd")),
    (b"\x04\x22\x4d\x18", ("an LZ4 file", "unpack it with unlz4")),
    (b"\x1f\x9d", ("a .Z file", "unpack it with uncompress")),
    (b"\x1f\x8b", ("a gzip file inside another", "unpack it with gunzip")),
    (b"7z\xbc\xaf", ("a 7-Zip archive", "unpack it, and name the file inside")),
    (b"Rar!", ("a RAR archive", "unpack it, and name the file inside")),
    (b"\x80\x04\x95", ("a Python pickle", "save it with scipy.sparse.save_npz or numpy.save")),
    (b"\x80\x05\x95", ("a Python pickle", "save it with scipy.sparse.save_npz or numpy.save")),
    (b"%%NVAMGBinary", ("AMGX's binary format", "write it with matrix_writer=matrixmarket")),
    (b"\x01\0\0\0\0\0\0\0\x04\0\0\0\0\0\0\0", HYPRE_BINARY),
    (b"\x01\0\0\0\0\0\0\0\x08\0\0\0\0\0\0\0", HYPRE_BINARY),
    (b"Mat Object:", ("PETSc's text view", "write it with a binary viewer")),
    (b"Vec Object:", ("PETSc's text view", "write it with a binary viewer")),
    (b"version https://git-lfs", ("a Git LFS pointer", "fetch the file with git lfs pull")),
];

/// The error says what the file is instead.
pub fn identify(start: &[u8]) -> Result<Kind, String> {
    // An archive begins with a member's name, which could look like anything.
    if start.get(257..262) == Some(b"ustar") && start[..257].contains(&0) {
        return Ok(Kind::Tar);
    }
    if let Some((_, (name, step))) = FOREIGN.iter().find(|it| start.starts_with(it.0)) {
        return Err(format!("this is {name}, which is not read; {step}"));
    }
    match start {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Ok(Kind::Npz),
        _ if start.starts_with(npz::MAGIC) => Ok(Kind::Npy),
        _ if start.starts_with(b"MATLAB 5.0 MAT-file") => Ok(Kind::Matlab),
        _ if petsc::integer_bytes(start).is_some() => Ok(Kind::Petsc),
        // Level 4 has no mark, but starts with the type of a full or a sparse array of doubles.
        [0 | 2, 0, 0, 0, sizes @ ..] | [0, 0, 3, 0xe8 | 0xea, sizes @ ..]
            if matches!(sizes.get(8..16), Some([0, 0, 0, 0, 2..64, 0, 0, 0] | [0, 0, 0, 0, 0, 0, 0, 2..64])) =>
        {
            Err("this is a MATLAB level 4 file, which is not read; save it again with save(..., '-v7')".into())
        }
        _ => identify_text(start),
    }
}

fn identify_text(start: &[u8]) -> Result<Kind, String> {
    let mut text = Vec::new();
    (text::decode(start).read_to_end(&mut text)).map_err(|error| error.to_string())?;
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let lines: Vec<_> = lines.filter(|line| !line.is_empty()).take(4).collect();
    let integers = |line: &&[u8]| split(line).all(is_integer).then(|| split(line).count());
    let integers: Vec<_> = lines.iter().map(integers).collect();
    if lines.first().is_none_or(|line| is_banner(line)) {
        Ok(Kind::MatrixMarket)
    } else if lines
        .iter()
        .take(3)
        .any(|line| harwell_boeing::is_type_line(line))
    {
        Ok(Kind::HarwellBoeing)
    } else if text.iter().any(|byte| matches!(byte, 0..=8 | 14..=25)) {
        Err(UNKNOWN.into())
    } else if integers == [3, 1, 1, 1].map(Some) {
        Err(FASP.into())
    } else {
        Ok(Kind::Text {
            integers: integers[0],
        })
    }
}
