//! One NumPy array, as numbers or text.

use npyz::{DType, Deserialize, TypeChar, TypeRead, TypeStr};

use super::header::Header;
use crate::io::request::Attempt;
use crate::options::Precision;
use crate::sparse::memory;

pub fn damaged(name: &str) -> String {
    format!("the array `{name}` is damaged or cut short")
}

/// An array, with its last index running fastest.
pub struct Array<T> {
    pub shape: Vec<usize>,
    pub data: Vec<T>,
}

/// An array as a file holds it, with all the data that its header declares.
pub struct Npy<'a> {
    name: &'a str,
    header: Header<'a>,
    element: TypeStr,
    element_bytes: usize,
    count: usize,
    data: &'a [u8],
}

impl<'a> Npy<'a> {
    /// `name` is for messages.
    pub fn new(name: &'a str, bytes: &'a [u8]) -> Attempt<Self> {
        let (header, data) = Header::split(bytes).ok_or_else(|| damaged(name))?;
        if let Some(kind @ ("f2" | "f12" | "f16")) = header.descr.get(1..) {
            let kind = if kind == "f2" {
                "float16"
            } else {
                "longdouble"
            };
            return Err(format!(
                "the array `{name}` is of {kind}; convert it with .astype(numpy.float64), and save it again"
            ).into());
        }
        let element: TypeStr =
            (header.descr.parse()).map_err(|cause| format!("invalid type string: {cause}"))?;
        let element_bytes = match element.type_char() {
            TypeChar::Object => 0,
            _ => element.num_bytes().ok_or_else(|| damaged(name))?,
        };
        let count: usize = header.shape.iter().product();
        if count.saturating_mul(element_bytes.max(1)) > data.len() {
            return Err(damaged(name).into());
        }
        Ok(Self {
            name,
            header,
            element,
            element_bytes,
            count,
            data,
        })
    }

    pub fn text(&self) -> Attempt<String> {
        Ok(self.load(|text: String| text)?.data.concat())
    }

    pub fn integers(&self) -> Attempt<Array<i64>> {
        match self.kind() {
            (TypeChar::Bool, 1) => self.load::<bool, _>(i64::from),
            (TypeChar::Int, 1) => self.load::<i8, _>(i64::from),
            (TypeChar::Int, 2) => self.load::<i16, _>(i64::from),
            (TypeChar::Int, 4) => self.load::<i32, _>(i64::from),
            (TypeChar::Int, 8) => self.load::<i64, _>(i64::from),
            (TypeChar::Uint, 1) => self.load::<u8, _>(i64::from),
            (TypeChar::Uint, 2) => self.load::<u16, _>(i64::from),
            (TypeChar::Uint, 4) => self.load::<u32, _>(i64::from),
            (TypeChar::Uint, 8) => self.load(|value: u64| value.try_into().unwrap_or(i64::MAX)),
            _ => {
                let Self { name, element, .. } = self;
                Err(format!("the array `{name}` cannot be of type '{element}'").into())
            }
        }
    }

    /// Real numbers of any type, and whether they were `f32`.
    pub fn values(&self) -> Attempt<(Array<f64>, Precision)> {
        let values = match self.kind() {
            (TypeChar::Float, 4) => return Ok((self.load::<f32, _>(f64::from)?, Precision::F32)),
            (TypeChar::Float, 8) => self.load::<f64, _>(f64::from)?,
            (TypeChar::Uint, 8) => self.load(|value: u64| value as f64)?,
            (TypeChar::Complex, _) => return Err("complex values are not supported".into()),
            _ => {
                let Array { shape, data } = self.integers()?;
                let data = memory::collect(data.into_iter().map(|value| value as f64))?;
                Array { shape, data }
            }
        };
        Ok((values, Precision::F64))
    }

    fn kind(&self) -> (TypeChar, u64) {
        (self.element.type_char(), self.element.size_field())
    }

    fn load<S: Deserialize, T>(&self, convert: impl Fn(S) -> T) -> Attempt<Array<T>> {
        let reader = S::reader(&DType::Plain(self.element.clone()))?;
        let mut data = memory::with_capacity(self.count)?;
        for at in 0..self.count {
            let bytes = &self.data[self.place(at) * self.element_bytes..];
            data.push(convert(reader.read_one(bytes)?));
        }
        let shape = self.header.shape.clone();
        Ok(Array { shape, data })
    }

    /// Where the file holds the element that is number `at` with the last index running fastest.
    #[inline]
    fn place(&self, mut at: usize) -> usize {
        if !self.header.fortran_order {
            return at;
        }
        self.header.shape.iter().rev().fold(0, |place, &side| {
            let index = at % side;
            at /= side;
            place * side + index
        })
    }
}
