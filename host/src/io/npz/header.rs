//! The header of an `.npy` array: `{'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }`.
//!
//! npyz takes any Python literal here. It would allocate any length declared, overflow on a huge
//! shape, and never finish with nested brackets. This takes what NumPy writes for a plain array.

/// How every array begins.
pub const MAGIC: &[u8] = b"\x93NUMPY";
/// As in NumPy.
const MAX_DIMENSIONS: usize = 64;

pub struct Header<'a> {
    /// The type of an element, such as `<f8`.
    pub descr: &'a str,
    /// Whether the first index runs fastest.
    pub fortran_order: bool,
    /// No product of any of these sides overflows.
    pub shape: Vec<usize>,
}

impl<'a> Header<'a> {
    /// The header and the data behind it, unless the header is damaged.
    pub fn split(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (length, rest) = match bytes.strip_prefix(MAGIC)? {
            [1, 0, a, b, rest @ ..] => ([*a, *b, 0, 0], rest),
            [2 | 3, 0, a, b, c, d, rest @ ..] => ([*a, *b, *c, *d], rest),
            _ => return None,
        };
        let (text, data) = rest.split_at_checked(u32::from_le_bytes(length) as usize)?;
        Some((Self::parse(str::from_utf8(text).ok()?)?, data))
    }

    fn parse(text: &'a str) -> Option<Self> {
        let mut rest = text.trim().strip_prefix('{')?.strip_suffix('}')?;
        let (mut descr, mut fortran_order, mut shape) = (None, None, None);
        while !rest.is_empty() {
            let (key, value) = rest.split_once(':')?;
            let value = value.trim_start();
            let end = match value.starts_with('(') {
                true => value.find(')')? + 1,
                false => value.find(',').unwrap_or(value.len()),
            };
            match (unquote(key)?, value[..end].trim_end()) {
                ("descr", value) => descr = Some(unquote(value)?),
                ("fortran_order", "True") => fortran_order = Some(true),
                ("fortran_order", "False") => fortran_order = Some(false),
                ("shape", value) => shape = Some(sides(value)?),
                _ => return None,
            }
            rest = value[end..].trim_start();
            rest = rest.strip_prefix(',').unwrap_or(rest).trim_start();
        }
        Some(Self {
            descr: descr?,
            fortran_order: fortran_order?,
            shape: shape?,
        })
    }
}

fn unquote(text: &str) -> Option<&str> {
    const QUOTES: [char; 2] = ['\'', '"'];
    text.trim().strip_prefix(QUOTES)?.strip_suffix(QUOTES)
}

fn sides(tuple: &str) -> Option<Vec<usize>> {
    let words = tuple.strip_prefix('(')?.strip_suffix(')')?.trim();
    let words = words.split_terminator(',').take(MAX_DIMENSIONS + 1);
    let sides: Vec<usize> = words
        .map(|side| side.trim().parse().ok())
        .collect::<Option<_>>()?;
    (sides.iter()).try_fold(1_usize, |size, &side| size.checked_mul(side.max(1)))?;
    (sides.len() <= MAX_DIMENSIONS).then_some(sides)
}
