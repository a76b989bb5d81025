//! The header, the matrix and the right-hand sides.

use std::io::{BufRead, Read};

use super::fields::Fields;
use crate::error::Result;
use crate::io::contents::{Contents, by_starts};
use crate::io::lines::{Lines, Parsed, count, finite_number, is_integer, quote, split};
use crate::io::request::{Attempt, Request, companion};
use crate::io::symmetry::Symmetry;
use crate::sparse::formats::IndexBase;
use crate::sparse::matrix::Coo;
use crate::sparse::memory;

/// Whether this is the third line of a file: a type such as `RUA`, and the sizes.
pub fn is_type_line(line: &[u8]) -> bool {
    let words: Vec<_> = split(line).take(6).collect();
    let [kind, sizes @ ..] = &words[..] else {
        return false;
    };
    let known = matches!(
        kind.to_ascii_uppercase()[..],
        [
            b'R' | b'C' | b'I' | b'P' | b'Q',
            b'S' | b'U' | b'H' | b'Z' | b'R',
            b'A' | b'E'
        ]
    );
    known && matches!(sizes.len(), 3 | 4) && sizes.iter().all(|word| is_integer(word))
}

pub fn parse(source: &mut dyn Read, request: Request) -> Result<Contents> {
    request.finish(Ok(request.by_lines(source, contents)?))
}

/// A line of letters in upper case, and counts, of which those that are left out are 0.
fn letters_and_counts(lines: &Lines<impl BufRead>) -> Parsed<(Vec<u8>, [usize; 3])> {
    let is_letters = |word: &&[u8]| !is_integer(word);
    let letters = lines.split().take_while(is_letters).flatten();
    let mut counts = [0; 3];
    for (slot, word) in counts.iter_mut().zip(lines.split().skip_while(is_letters)) {
        *slot = count(word)?;
    }
    Ok((letters.map(u8::to_ascii_uppercase).collect(), counts))
}

fn contents(lines: &mut Lines<&mut dyn BufRead>) -> Attempt<Contents> {
    let next_line = |lines: &mut Lines<_>| match lines.advance()? {
        true => Parsed::Ok(()),
        false => Err("the file ends within its header".into()),
    };
    // The title may be blank. The fifth count of lines is that of the right-hand sides.
    let mut has_rhs = false;
    next_line(lines)?;
    while !is_type_line(lines.text()) {
        has_rhs = lines
            .split()
            .nth(4)
            .is_some_and(|word| count(word) != Ok(0));
        next_line(lines)?;
    }
    let (kind, [rows, columns, entries]) = letters_and_counts(lines)?;
    let symmetry = match kind[..] {
        [b'C', ..] => return Err("complex values are not supported".into()),
        [b'Q', ..] => {
            return Err("the values are in another file; save the matrix with them".into());
        }
        [.., b'E'] => {
            return Err("the matrix is a list of finite elements; assemble it first".into());
        }
        [_, b'S' | b'H', _] => Symmetry::Symmetric,
        [_, b'Z', _] => Symmetry::Skew,
        _ => Symmetry::General,
    };
    next_line(lines)?;
    let formats = Fields::all(lines.text())?;
    let pattern = kind[0] == b'P';
    if formats.len() < 3 - usize::from(pattern) + usize::from(has_rhs) {
        return Err(format!("{} has too few formats", quote(lines.text())).into());
    }
    let mut of_rhs = None;
    if has_rhs {
        next_line(lines)?;
        of_rhs = Some(letters_and_counts(lines)?).filter(|(_, counts)| counts[0] > 0);
    }

    let values = (!pattern).then(|| formats[2]);
    let stored = read_columns(lines, (rows, columns), entries, &formats, values)?;
    let mut contents = Contents::new(write_out(stored, symmetry)?);
    let mut solutions_follow = false;
    if let Some((kind, [vectors, entries, _])) = of_rhs {
        let values = formats[formats.len() - 1];
        let full =
            |lines: &mut Lines<_>, what| values.read(lines, (rows * vectors, what), finite_number);
        contents.rhs = Some(match kind.first() {
            Some(b'F') => full(lines, "values of b")?,
            Some(b'M') => {
                let sparse = read_columns(lines, (rows, vectors), entries, &formats, Some(values))?;
                companion(sparse, "b", &contents.coo)?
            }
            _ => return Err("the type of the right-hand sides is neither F nor M".into()),
        });
        if kind.contains(&b'G') {
            contents.x0 = Some(full(lines, "values of the guess")?);
        }
        solutions_follow = kind.contains(&b'X');
    }
    while lines.advance_to_data()? {
        if !solutions_follow {
            return Err("the file has more numbers than it declares".into());
        }
    }
    Ok(contents)
}

/// Column starts, row indices, and values if they have a format.
fn read_columns(
    lines: &mut Lines<impl BufRead>,
    (rows, columns): (usize, usize),
    entries: usize,
    formats: &[Fields],
    values: Option<Fields>,
) -> Attempt<Coo> {
    let index = |word: &[u8]| count(word).map(|index| index as i64);
    let starts = formats[0].read(lines, (columns + 1, "column starts"), index)?;
    if (starts[0], starts[columns]) != (1, entries as i64 + 1) || !starts.is_sorted() {
        return Err(format!(
            "column starts must begin at 1, never fall, and end at {}",
            entries + 1
        )
        .into());
    }
    let indices = formats[1].read(lines, (entries, "row indices"), |word| {
        let row = index(word)?;
        IndexBase::One
            .rebase("row index", row, rows)
            .map_err(|error| error.to_string())?;
        Ok(row)
    })?;
    let values = match values {
        Some(format) => format.read(lines, (entries, "values"), finite_number)?,
        None => memory::filled(1.0, entries)?,
    };
    Ok(by_starts((columns, rows), IndexBase::One, &starts, &indices, &values)?.into_transposed())
}

fn write_out(stored: Coo, symmetry: Symmetry) -> Attempt<Coo> {
    let (rows, columns) = (stored.rows(), stored.columns());
    let (mut entries, mut mirror) = (stored.into_entries(), symmetry.mirror());
    for at in 0..entries.len() {
        let (row, column, value) = entries[at];
        if let Some(image) = mirror(row, column, value)? {
            memory::push(&mut entries, image)?;
        }
    }
    Ok(Coo::new(rows, columns, entries)?)
}
