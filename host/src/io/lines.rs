//! Bounded lines, their words, and numbers as programs spell them.

use std::io::{self, BufRead, ErrorKind, Read};

use crate::limits::MAX_INDEX;

/// The longest line, in bytes.
pub const MAX_LINE: usize = 1 << 20;
/// How much text, after decompression, a file may have beyond [`TEXT_PER_ENTRY`] for each entry.
pub const SPARE_TEXT: u64 = 16 << 20;
/// The bytes of text that each entry adds to a file's allowance.
pub const TEXT_PER_ENTRY: u64 = 256;

/// The cause of a [`ParseError`](crate::error::ParseError), which gets its place from the line
/// being read.
pub type Parsed<T> = Result<T, String>;

pub struct Lines<R> {
    source: R,
    line: Vec<u8>,
    /// The number of the latest line, from 1.
    pub number: u64,
    allowance: u64,
}

impl<R: BufRead> Lines<R> {
    pub fn new(source: R) -> Self {
        Self {
            source,
            line: Vec::new(),
            number: 0,
            allowance: SPARE_TEXT,
        }
    }

    /// Moves to the next line that is not blank; false at the end of the file.
    pub fn advance(&mut self) -> Parsed<bool> {
        loop {
            self.line.clear();
            self.number += 1;
            let mut bounded = self.source.by_ref().take(MAX_LINE as u64 + 1);
            let length = bounded
                .read_until(b'\n', &mut self.line)
                .map_err(|error| unreadable(&error))?;
            if length == 0 {
                self.number = (self.number - 1).max(1);
                return Ok(false);
            }
            if self.number == 1 && self.text().contains(&b'\r') {
                return Err("the lines end in CR alone; save the file with LF or CRLF".into());
            }
            if length > MAX_LINE {
                return Err(format!(
                    "the line is longer than the limit of {MAX_LINE} bytes"
                ));
            }
            self.allowance = self.allowance.checked_sub(length as u64).ok_or_else(|| {
                format!("the text is past the limit of {SPARE_TEXT} bytes plus {TEXT_PER_ENTRY} for each entry")
            })?;
            if !self.text().is_empty() {
                return Ok(true);
            }
        }
    }

    /// Moves to the next line that is neither blank nor a comment.
    pub fn advance_to_data(&mut self) -> Parsed<bool> {
        while self.advance()? {
            if !self.is_comment() {
                self.allow(1);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Adds the text of that many entries to the file's allowance.
    pub fn allow(&mut self, entries: usize) {
        self.allowance += entries as u64 * TEXT_PER_ENTRY;
    }

    pub fn untrimmed(&self) -> &[u8] {
        &self.line
    }

    pub fn text(&self) -> &[u8] {
        self.line.trim_ascii()
    }

    pub fn is_comment(&self) -> bool {
        self.text().starts_with(b"%")
    }

    /// The words before any comment.
    #[inline]
    pub fn split(&self) -> impl Iterator<Item = &[u8]> {
        split(&self.line).take_while(|word| word[0] != b'%')
    }

    /// The words of a line that must have `count` of them, up to three, before any comment.
    pub fn words(&self, count: usize, expected: &str) -> Parsed<[&[u8]; 3]> {
        let mut words = self.split();
        let mut found = [&[][..]; 3];
        for slot in &mut found[..count] {
            *slot = words.next().unwrap_or_default();
        }
        if found[count - 1].is_empty() || words.next().is_some() {
            return Err(format!(
                "expected {expected}, separated by spaces, but found {}",
                quote(self.text())
            ));
        }
        Ok(found)
    }
}

pub fn unreadable(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::UnexpectedEof => "the gzip stream is cut short".to_owned(),
        _ => format!("cannot be read: {error}"),
    }
}

#[inline]
pub fn split(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
}

/// Whether a line is meant as MatrixMarket's first.
pub fn is_banner(line: &[u8]) -> bool {
    const NAME: &[u8] = b"matrixmarket";
    let name = line.iter().skip_while(|byte| b"% \t".contains(byte));
    name.take(NAME.len())
        .map(u8::to_ascii_lowercase)
        .eq(NAME.iter().copied())
}

/// Whether a word has only digits, after any minus sign.
pub fn is_integer(word: &[u8]) -> bool {
    let digits = word.strip_prefix(b"-").unwrap_or(word);
    !digits.is_empty() && digits.iter().all(u8::is_ascii_digit)
}

/// The start of a file's text, safe to print.
pub fn quote(text: &[u8]) -> String {
    const SHOWN: usize = 60;
    let more = if text.len() > SHOWN { "..." } else { "" };
    format!(
        "{:?}{more}",
        String::from_utf8_lossy(&text[..text.len().min(SHOWN)])
    )
}

/// A size or an index.
#[inline]
pub fn whole_number(word: &[u8]) -> Parsed<u64> {
    if word.len() < 20 && word.iter().all(u8::is_ascii_digit) {
        return Ok(word
            .iter()
            .fold(0, |number, digit| number * 10 + u64::from(digit - b'0')));
    }
    // MATLAB and NumPy write whole numbers as reals when they share an array with the values.
    match real_number(word) {
        Ok(number) if number >= 0.0 && number.fract() == 0.0 => Ok(number as u64),
        _ => Err(format!(
            "{} is not a whole number of 0 or more",
            quote(word)
        )),
    }
}

/// A [`whole_number`] that a matrix can have as a size or an index.
pub fn count(word: &[u8]) -> Parsed<usize> {
    match whole_number(word)? {
        count if count <= MAX_INDEX as u64 => Ok(count as usize),
        count => Err(format!("{count} is more than the limit of {MAX_INDEX}")),
    }
}

pub fn finite_number(word: &[u8]) -> Parsed<f64> {
    let value = Some(real_number(word)?).filter(|value| value.is_finite());
    value.ok_or_else(|| format!("{} is not a finite number", quote(word)))
}

/// A value, which may be an infinity or NaN.
#[inline]
pub fn real_number(word: &[u8]) -> Parsed<f64> {
    let text = str::from_utf8(word).unwrap_or_default();
    text.parse()
        .ok()
        .or_else(|| fortran_number(text))
        .ok_or_else(|| match word.contains(&b',') {
            true => format!(
                "{} has a comma; write numbers with a decimal point and no separators",
                quote(word)
            ),
            false => format!("{} is not a number", quote(word)),
        })
}

/// Fortran marks an exponent with `D`, and drops the letter if it has three digits: `0.1-100`.
#[cold]
fn fortran_number(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['d', 'D']).or_else(|| {
        let (mantissa, exponent) = text.split_at_checked(text.len().checked_sub(4)?)?;
        (mantissa.contains('.') && exponent.starts_with(['+', '-'])).then_some((mantissa, exponent))
    })?;
    format!("{mantissa}e{exponent}").parse().ok()
}
