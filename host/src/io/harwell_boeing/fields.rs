//! Arrays of numbers under a Fortran format such as `(16I5)`, `(1X,8I9)` or `(3(1P,E24.16))`.

use std::io::BufRead;

use crate::io::lines::{Lines, Parsed, quote};
use crate::io::request::Attempt;
use crate::sparse::memory;

#[derive(Clone, Copy)]
pub struct Fields {
    /// The columns before the first field.
    margin: usize,
    per_line: usize,
    /// With any blanks that are repeated along with the number.
    width: usize,
}

impl Fields {
    /// The formats on a line, each in its brackets.
    pub fn all(line: &[u8]) -> Parsed<Vec<Self>> {
        let mut text = String::from_utf8_lossy(line).to_ascii_uppercase();
        text.retain(|letter| !letter.is_whitespace());
        let mut depth = 0;
        let formats = text.split_inclusive(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            letter == ')' && depth == 0
        });
        let fields = formats.take(4).map(Self::new).collect::<Option<_>>();
        fields.ok_or_else(|| {
            format!(
                "expected Fortran formats such as (16I5) (5E15.8), but found {}",
                quote(line)
            )
        })
    }

    fn new(format: &str) -> Option<Self> {
        let mut rest = format.strip_prefix('(')?.strip_suffix(')')?;
        let (mut margin, mut blanks, mut group, mut scaled) = (0, 0, None, false);
        loop {
            let number = take_number(&mut rest);
            let letter = rest.chars().next()?;
            rest = &rest[letter.len_utf8()..];
            match letter {
                ',' => {}
                // A scale factor changes only the numbers that have no exponent.
                'P' => scaled = number? != 0,
                'X' if group.is_none() => margin += number?,
                'X' => blanks += number?,
                '(' if group.is_none() => group = Some(number.unwrap_or(1)),
                'F' if scaled => return None,
                'I' | 'E' | 'D' | 'F' | 'G' => {
                    rest = rest.trim_start_matches(['S', 'N']);
                    let width = take_number(&mut rest)? + blanks;
                    let per_line = group.unwrap_or(1) * number.unwrap_or(1);
                    return (per_line > 0 && width > 0).then_some(Self {
                        margin,
                        per_line,
                        width,
                    });
                }
                _ => return None,
            }
        }
    }

    /// Reads `count` numbers, which begin on a new line.
    pub fn read<T>(
        self,
        lines: &mut Lines<impl BufRead>,
        (count, what): (usize, &str),
        number: impl Fn(&[u8]) -> Parsed<T>,
    ) -> Attempt<Vec<T>> {
        let mut numbers = Vec::new();
        while numbers.len() < count {
            if !lines.advance_to_data()? {
                return Err(format!(
                    "the file ends after {} of its {count} {what}",
                    numbers.len()
                )
                .into());
            }
            let here = self.per_line.min(count - numbers.len());
            // Numbers that stand apart are taken so, since not every writer keeps to its format.
            if lines.split().count() == here {
                for word in lines.split() {
                    memory::push(&mut numbers, number(word)?)?;
                }
            } else {
                let fields = self.cut(lines.untrimmed(), here).ok_or_else(|| {
                    let (width, found) = (self.width, quote(lines.text()));
                    format!("expected {here} {what}, each {width} columns wide, but found {found}")
                })?;
                for field in fields {
                    // Old compilers wrote 1.0E+01 as 1.0E 01.
                    let mut field = field.trim_ascii().to_vec();
                    if let [.., b'E' | b'D', sign @ b' ', _, _] = &mut field[..] {
                        *sign = b'+';
                    }
                    memory::push(&mut numbers, number(&field)?)?;
                }
            }
            lines.allow(here - 1);
        }
        Ok(numbers)
    }

    /// A line that ends within a field has been shifted, unless it is a card with a serial number.
    fn cut(self, line: &[u8], count: usize) -> Option<impl Iterator<Item = &[u8]>> {
        let line = line.trim_ascii_end();
        let fields = line.get(self.margin..)?;
        let aligned = fields.len() % self.width == 0 || line.len() == 80;
        Some(
            fields
                .get(..count * self.width)
                .filter(|_| aligned)?
                .chunks(self.width),
        )
    }
}

fn take_number(text: &mut &str) -> Option<usize> {
    let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let digits = &text[..text.len() - rest.len()];
    *text = rest;
    digits.parse::<u16>().ok().map(usize::from)
}
