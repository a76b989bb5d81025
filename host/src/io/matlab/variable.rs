//! The numeric arrays among a file's variables.

use super::element::{ARRAY, DAMAGED, Element};
use crate::io::contents::{Contents, by_starts};
use crate::io::request::Attempt;
use crate::options::Precision;
use crate::sparse::formats::IndexBase;
use crate::sparse::memory;

// Classes, in the low byte of the flags. Those from DOUBLE to UINT64 are full arrays of numbers.
const STRUCT: i64 = 2;
const SPARSE: i64 = 5;
const SINGLE: i64 = 7;
const UINT64: i64 = 15;
const LOGICAL: i64 = 0x200;
const COMPLEX: i64 = 0x800;

/// A two-dimensional array whose values have not been looked at.
pub struct Variable<'a> {
    pub name: &'a [u8],
    pub shape: (usize, usize),
    flags: i64,
    parts: Element<'a>,
}

/// Adds an array to `found`, or the fields of a struct, such as SuiteSparse's `Problem`. `field`
/// names an array that is one, and a struct in there is passed over.
pub fn collect<'a>(
    mut array: Element<'a>,
    field: Option<&'a [u8]>,
    found: &mut Vec<Variable<'a>>,
) -> Attempt<()> {
    if array.kind != ARRAY || array.data.is_empty() {
        return Ok(());
    }
    let flags = *array.take()?.integers()?.first().ok_or(DAMAGED)?;
    if !matches!(flags & 0xff, STRUCT | SPARSE..=UINT64) {
        return Ok(());
    }
    let sides = array.take()?.integers()?;
    let name = field.unwrap_or(array.take()?.data);
    match (flags & 0xff, &sides[..]) {
        (STRUCT, [1, 1]) if field.is_none() => {
            let width = *array.take()?.integers()?.first().ok_or(DAMAGED)?;
            for padded in array.take()?.data.chunks(width.max(1) as usize) {
                collect(array.take()?, padded.split(|&byte| byte == 0).next(), found)?;
            }
        }
        // The array without a name is MATLAB's own store of objects.
        (SPARSE.., &[rows @ (1..), columns @ (1..)]) if !name.is_empty() => {
            let shape = (rows as usize, columns as usize);
            memory::push(
                found,
                Variable {
                    name,
                    shape,
                    flags,
                    parts: array,
                },
            )?;
        }
        _ => {}
    }
    Ok(())
}

impl Variable<'_> {
    pub fn is_sparse(&self) -> bool {
        self.flags & 0xff == SPARSE
    }

    pub fn contents(&self) -> Attempt<Contents> {
        if self.flags & COMPLEX != 0 {
            return Err("complex values are not supported".into());
        }
        let (mut parts, (rows, columns)) = (self.parts, self.shape);
        if !self.is_sparse() {
            let values = parts.take()?.numbers()?;
            if Some(values.len()) != rows.checked_mul(columns) {
                return Err(DAMAGED.into());
            }
            let mut contents = Contents::by_columns(rows, columns, values.into_iter())?;
            if self.flags & 0xff == SINGLE {
                contents.precision = Precision::F32;
            }
            return Ok(contents);
        }
        let (mut indices, starts) = (parts.take()?.integers()?, parts.take()?.integers()?);
        // There may be room for more entries than are in use.
        indices.truncate(*starts.last().ok_or(DAMAGED)? as usize);
        let mut values = match self.flags & LOGICAL {
            0 => parts.take()?.numbers()?,
            _ => memory::filled(1.0, indices.len())?,
        };
        values.truncate(indices.len());
        let transpose = by_starts((columns, rows), IndexBase::Zero, &starts, &indices, &values)?;
        Ok(Contents::new(transpose.into_transposed()))
    }
}
