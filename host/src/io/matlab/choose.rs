//! Which variables are `A`, `b` and `x0`.

use std::io::Read;

use flate2::bufread::ZlibDecoder;

use super::element::{COMPRESSED, DAMAGED, Element};
use super::variable::{Variable, collect};
use crate::io::contents::Contents;
use crate::io::request::{Attempt, Wanted, companion};
use crate::io::source::{read_all, unpacked_limit};
use crate::sparse::memory;

pub fn parse(bytes: &[u8], wanted: Wanted) -> Attempt<Contents> {
    let (header, data) = bytes.split_at_checked(128).ok_or(DAMAGED)?;
    let big_endian = header.ends_with(b"MI");
    let holding = |data| Element {
        kind: 0,
        data,
        big_endian,
    };

    let mut file = holding(data);
    let (mut variables, mut unpacked) = (Vec::new(), Vec::new());
    let mut room = unpacked_limit(bytes.len() as u64);
    while !file.data.is_empty() {
        let element = file.take()?;
        if element.kind != COMPRESSED {
            collect(element, None, &mut variables)?;
            continue;
        }
        let mut array =
            read_all(ZlibDecoder::new(element.data).take(room + 1))?.or(Err(DAMAGED))?;
        room = (room.checked_sub(array.len() as u64))
            .ok_or("it unpacks to more than the limit for a file of this size; save it with -v6")?;
        array.shrink_to_fit();
        memory::push(&mut unpacked, array)?;
    }
    for array in &unpacked {
        collect(holding(array).take()?, None, &mut variables)?;
    }
    match wanted {
        Wanted::Vectors { length, .. } => vector(&variables, length),
        _ => system(&variables),
    }
}

type Rule<'r> = &'r dyn Fn(&Variable) -> bool;

fn is_rhs(variable: &Variable) -> bool {
    matches!(variable.name, b"b" | b"rhs")
}

fn system(variables: &[Variable]) -> Attempt<Contents> {
    let square = |it: &Variable| it.shape.0 == it.shape.1 && it.shape.0 > 1 && !is_rhs(it);
    let rules: [Rule; 4] = [
        &|it| it.name == b"A",
        &|it| it.is_sparse() && square(it),
        &square,
        &|_| true,
    ];
    let matrix = choose(variables, &rules, "the matrix", "A")?;
    let mut contents = matrix.ok_or(NOTHING)?.contents()?;
    let beside = |rule: Rule, name| {
        let other = |it: &Variable| rule(it) && matrix.is_some_and(|a| !std::ptr::eq(a, it));
        let found = choose(variables, &[&other], name, name)?;
        found
            .map(|it| companion(it.contents()?.coo, name, &contents.coo))
            .transpose()
    };
    contents.rhs = beside(&is_rhs, "b")?;
    contents.x0 = beside(&|it| it.name == b"x0", "x0")?;
    Ok(contents)
}

fn vector(variables: &[Variable], length: usize) -> Attempt<Contents> {
    let fits = |it: &Variable| it.shape == (length, 1) || it.shape == (1, length);
    let found = choose(variables, &[&is_rhs, &fits, &|_| true], "the vector", "b")?;
    found.ok_or(NOTHING)?.contents()
}

const NOTHING: &str = "this MATLAB file holds no matrix or vector of numbers";

/// The variable that the first rule to match any picks out. It must not match two.
fn choose<'v, 'a>(
    variables: &'v [Variable<'a>],
    rules: &[Rule],
    what: &str,
    name: &str,
) -> Attempt<Option<&'v Variable<'a>>> {
    for rule in rules {
        match variables
            .iter()
            .filter(|it| rule(it))
            .take(2)
            .collect::<Vec<_>>()[..]
        {
            [] => {}
            [only] => return Ok(Some(only)),
            [one, other, ..] => {
                let [one, other] =
                    [one, other].map(|it| it.name[..it.name.len().min(63)].escape_ascii());
                return Err(format!(
                    "both `{one}` and `{other}` could be {what}; save only one, or call it `{name}`"
                )
                .into());
            }
        }
    }
    Ok(None)
}
