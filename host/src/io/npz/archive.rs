//! A zip archive of NumPy arrays, read without trusting the sizes that it declares.

use std::io::{self, Cursor, Read};

use npyz::{DType, Deserialize, NpyFile, Order, TypeChar};
use zip::ZipArchive;

use crate::options::Precision;

pub fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

fn damaged(name: &str) -> io::Error {
    invalid(format!("the array `{name}` is damaged or cut short"))
}

/// An array, with its last index running fastest.
pub struct Array<T> {
    pub shape: Vec<usize>,
    pub data: Vec<T>,
}

type Npy = NpyFile<Cursor<Vec<u8>>>;

/// An array may unpack to this many bytes, beyond [`EXPANSION`] times the size of its archive.
const SPARE_BYTES: u64 = 256 << 20;
const EXPANSION: u64 = 64;

pub struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    largest_array: u64,
}

impl<'a> Archive<'a> {
    pub fn new(bytes: &'a [u8]) -> io::Result<Self> {
        Ok(Self {
            zip: ZipArchive::new(Cursor::new(bytes))?,
            largest_array: SPARE_BYTES + EXPANSION * bytes.len() as u64,
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.zip.index_for_name(&format!("{name}.npy")).is_some()
    }

    pub fn text(&mut self, name: &str) -> io::Result<String> {
        Ok(self.open(name)?.into_vec::<String>()?.concat())
    }

    pub fn integers(&mut self, name: &str) -> io::Result<Array<i64>> {
        integers(name, self.open(name)?)
    }

    /// Real numbers of any type, and whether they were `f32`.
    pub fn values(&mut self, name: &str) -> io::Result<(Array<f64>, Precision)> {
        values(name, self.open(name)?)
    }

    fn open(&mut self, name: &str) -> io::Result<Npy> {
        if !self.has(name) {
            return Err(invalid(format!(
                "it has no array `{name}`, so scipy.sparse.save_npz did not write it"
            )));
        }
        let array = self.zip.by_name(&format!("{name}.npy"))?;
        let (size, limit) = (array.size(), self.largest_array);
        if size > limit {
            return Err(invalid(format!(
                "the array `{name}` unpacks to {size} bytes, and the limit for a file of this size is {limit}; save it without compression"
            )));
        }
        let mut bytes = Vec::new();
        // The byte beyond lets the reader reach the end, where it tests the checksum.
        if array.take(size + 1).read_to_end(&mut bytes)? as u64 != size {
            return Err(damaged(name));
        }
        parse(name, bytes)
    }
}

/// [`Archive::values`] for a file that is one array.
pub fn lone_values(bytes: Vec<u8>) -> io::Result<(Array<f64>, Precision)> {
    values("values", parse("values", bytes)?)
}

fn parse(name: &str, bytes: Vec<u8>) -> io::Result<Npy> {
    let length = bytes.len() as u64;
    let data = data_start(&bytes).ok_or_else(|| damaged(name))?;
    let npy = NpyFile::new(Cursor::new(bytes))?;
    let item = npy.dtype().num_bytes().unwrap_or(0).max(1) as u64;
    if npy.len().saturating_mul(item) > length - data as u64 {
        return Err(damaged(name));
    }
    Ok(npy)
}

fn values(name: &str, npy: Npy) -> io::Result<(Array<f64>, Precision)> {
    let values = match kind(&npy) {
        Some((TypeChar::Float, 4)) => {
            return Ok((load::<f32, _>(npy, f64::from)?, Precision::F32));
        }
        Some((TypeChar::Float, 8)) => load::<f64, _>(npy, f64::from)?,
        Some((TypeChar::Uint, 8)) => load(npy, |value: u64| value as f64)?,
        Some((TypeChar::Complex, _)) => {
            return Err(invalid("complex values are not supported"));
        }
        _ => {
            let Array { shape, data } = integers(name, npy)?;
            Array {
                shape,
                data: data.into_iter().map(|value| value as f64).collect(),
            }
        }
    };
    Ok((values, Precision::F64))
}

/// The end of an array's header, if it is that of a plain array. The parser of headers would
/// allocate any length declared, overflow on a huge shape, and never finish with nested brackets.
fn data_start(bytes: &[u8]) -> Option<usize> {
    let (start, length) = match *bytes.get(6..12)? {
        [1, _, a, b, _, _] => (10, u32::from_le_bytes([a, b, 0, 0])),
        [_, _, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d])),
        _ => return None,
    };
    let header = str::from_utf8(bytes.get(start..start + length as usize)?).ok()?;
    let (_, shape) = header.split_once('(')?;
    let sides = shape.split_once(')')?.0.split(',').map(str::trim);
    sides
        .filter(|side| !side.is_empty())
        .try_fold(1_u64, |size, side| {
            size.checked_mul(side.parse::<u64>().ok()?.max(1))
        })?;
    (header.matches(['{', '(', '[']).count() == 2).then_some(start + header.len())
}

fn kind(npy: &Npy) -> Option<(TypeChar, u64)> {
    match npy.dtype() {
        DType::Plain(plain) => Some((plain.type_char(), plain.size_field())),
        _ => None,
    }
}

fn integers(name: &str, npy: Npy) -> io::Result<Array<i64>> {
    match kind(&npy) {
        Some((TypeChar::Bool, 1)) => load::<bool, _>(npy, i64::from),
        Some((TypeChar::Int, 1)) => load::<i8, _>(npy, i64::from),
        Some((TypeChar::Int, 2)) => load::<i16, _>(npy, i64::from),
        Some((TypeChar::Int, 4)) => load::<i32, _>(npy, i64::from),
        Some((TypeChar::Int, 8)) => load::<i64, _>(npy, i64::from),
        Some((TypeChar::Uint, 1)) => load::<u8, _>(npy, i64::from),
        Some((TypeChar::Uint, 2)) => load::<u16, _>(npy, i64::from),
        Some((TypeChar::Uint, 4)) => load::<u32, _>(npy, i64::from),
        Some((TypeChar::Uint, 8)) => load(npy, |value: u64| value.try_into().unwrap_or(i64::MAX)),
        _ => Err(invalid(format!(
            "the array `{name}` cannot be of type {}",
            npy.dtype().descr()
        ))),
    }
}

fn load<S: Deserialize + Copy, T>(npy: Npy, convert: impl Fn(S) -> T) -> io::Result<Array<T>> {
    let shape: Vec<usize> = npy.shape().iter().map(|&side| side as usize).collect();
    let (order, strides) = (npy.order(), npy.strides().to_vec());
    let stored: Vec<S> = npy.into_vec()?;
    let place = |mut at: usize| match order {
        Order::C => at,
        Order::Fortran => shape
            .iter()
            .zip(&strides)
            .rev()
            .fold(0, |place, (&side, &stride)| {
                let index = at % side;
                at /= side;
                place + index * stride as usize
            }),
    };
    let data = (0..stored.len())
        .map(|at| convert(stored[place(at)]))
        .collect();
    Ok(Array { shape, data })
}
