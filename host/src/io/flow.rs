//! The dump of a parallel run of OPM Flow: `NAME_R.mm` for each rank R, and in `NAME_R.idx` the
//! place of its block rows in the whole.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use super::contents::{Contents, Declared};
use super::lines::{Lines, count, quote};
use super::mtx;
use super::request::{Attempt, Request, Wanted};
use super::source::open_text;
use crate::error::Result;
use crate::sparse::matrix::{Coo, check_count};
use crate::sparse::memory;

pub struct Dump<'a> {
    /// The part that was named, and its rank.
    path: &'a Path,
    rank: usize,
    stem: &'a str,
    extension: &'a str,
}

/// A block row of a part. One that it does not own is a copy of a neighbour's.
#[derive(Clone, Copy)]
struct Row {
    global: usize,
    local: usize,
    owned: bool,
}

impl<'a> Dump<'a> {
    /// The dump of which `path` is one part among several.
    pub fn of(path: &'a Path) -> Result<Option<Self>> {
        let Some(dump) = Self::named(path) else {
            return Ok(None);
        };
        let has_rows = |rank| Ok(dump.index(rank).exists() && !dump.rows(rank)?.is_empty());
        let parallel: Result<bool> = if dump.index(dump.rank).exists() {
            // A serial run's index has no rows.
            has_rows(dump.rank)
        } else if dump.stem.ends_with("_istl") {
            Ok(dump.part(1).exists() || dump.rank > 0)
        } else {
            has_rows(usize::from(dump.rank == 0))
        };
        Ok(parallel?.then_some(dump))
    }

    fn named(path: &'a Path) -> Option<Self> {
        let (stem, end) = path.file_name()?.to_str()?.rsplit_once('_')?;
        let (digits, extension @ ("mm" | "mm.gz")) = end.split_once('.')? else {
            return None;
        };
        Some(Self {
            path,
            rank: digits
                .parse()
                .ok()
                .filter(|rank: &usize| rank.to_string() == digits)?,
            stem,
            extension,
        })
    }

    fn file(&self, rank: usize, extension: &str) -> PathBuf {
        (self.path).with_file_name(format!("{}_{rank}.{extension}", self.stem))
    }

    fn part(&self, rank: usize) -> PathBuf {
        self.file(rank, self.extension)
    }

    fn index(&self, rank: usize) -> PathBuf {
        let gzipped = Some(self.file(rank, "idx.gz")).filter(|path| path.exists());
        gzipped.unwrap_or_else(|| self.file(rank, "idx"))
    }

    fn rows(&self, rank: usize) -> Result<Vec<Row>> {
        let path = self.index(rank);
        Request::file(&path, Wanted::Matrix).by_lines(&mut open_text(&path)?, read_index)
    }

    /// The owned rows of all parts, in the order of a serial run.
    pub fn join(&self, request: Request) -> Result<Contents> {
        let mut indices = Vec::new();
        for rank in 0.. {
            let files = [self.part(rank), self.index(rank)];
            match files
                .iter()
                .filter(|path| !path.exists())
                .collect::<Vec<_>>()[..]
            {
                [] => indices.push(self.rows(rank)?),
                [_, _] if rank > self.rank => break,
                [absent, ..] => return Err(request.blame(missing(absent))),
            }
        }
        let blocks = self
            .check_owners(&indices)
            .map_err(|cause| request.blame(cause))?;

        let mut whole: Option<Contents> = None;
        let mut entries = Vec::new();
        for (rank, index) in indices.iter().enumerate() {
            let path = self.part(rank);
            let one = Request::file(&path, Wanted::Matrix);
            let mut part = mtx::parse(&mut open_text(&path)?, one)?;
            let shape = place(&part, index, blocks, request.wanted, &mut entries);
            let (rows, columns) = shape.map_err(|cause| one.blame(cause))?;
            part.coo = Coo::new(rows, columns, Vec::new())?;
            if whole.get_or_insert(part).coo.rows() != rows {
                return Err(one.blame("its blocks are not of the size of the other parts'"));
            }
        }
        let mut whole = whole.expect("the named part is among them");
        whole.coo = Coo::new(whole.coo.rows(), whole.coo.columns(), entries)?;
        Ok(whole)
    }

    /// The number of block rows, each of which must have one owner.
    fn check_owners(&self, indices: &[Vec<Row>]) -> Attempt<usize> {
        let rows = || indices.iter().flatten();
        let mut owned = Vec::new();
        for row in rows().filter(|row| row.owned) {
            memory::push(&mut owned, row.global)?;
        }
        owned.sort_unstable();
        if let Some(pair) = owned.windows(2).find(|pair| pair[0] == pair[1]) {
            let row = pair[0] + 1;
            return Err(
                format!("two parts own block row {row}; they are not all of one run").into(),
            );
        }
        if rows().all(|row| row.global < owned.len()) {
            return Ok(owned.len());
        }
        let row = (0..)
            .zip(&owned)
            .take_while(|(row, global)| row == *global)
            .count()
            + 1;
        let cause = missing(&self.part(indices.len()));
        Err(format!("{cause}, so no part owns block row {row}").into())
    }
}

fn missing(path: &Path) -> String {
    format!(
        "this is one part of a parallel dump, and {} is missing",
        path.display()
    )
}

/// The rows of a part, in its own order.
fn read_index(lines: &mut Lines<&mut dyn BufRead>) -> Attempt<Vec<Row>> {
    const OWNER: usize = 1;
    let mut rows = Vec::new();
    while lines.advance_to_data()? && !lines.text().starts_with(b"neighbours:") {
        let [global, local, attribute, _] = lines.split().take(5).collect::<Vec<_>>()[..] else {
            let found = quote(lines.text());
            return Err(format!(
                "expected a global index, a local index, an attribute and a flag, but found {found}"
            )
            .into());
        };
        let (global, local, owned) = (count(global)?, count(local)?, count(attribute)? == OWNER);
        memory::push(
            &mut rows,
            Row {
                global,
                local,
                owned,
            },
        )?;
    }
    if lines.text().is_empty() {
        return Err("the file ends before the line \"neighbours:\"".into());
    }
    rows.sort_unstable_by_key(|row| row.local);
    match rows.iter().enumerate().find(|(at, row)| row.local != *at) {
        Some((at, _)) => Err(format!("the local indices skip or repeat one near {at}").into()),
        None => Ok(rows),
    }
}

/// Adds the wanted entries of a part's own rows, and gives the shape of the whole.
fn place(
    part: &Contents,
    index: &[Row],
    blocks: usize,
    wanted: Wanted,
    entries: &mut Vec<(u32, u32, f64)>,
) -> Attempt<(usize, usize)> {
    let (height, width) = (part.coo.rows(), part.coo.columns());
    let side = height.checked_div(index.len()).unwrap_or(0);
    if side == 0 || side * index.len() != height || (width != height && width != 1) {
        let count = index.len();
        return Err(
            format!("it is {height} x {width}, but its .idx file has {count} block rows").into(),
        );
    }
    let rows = blocks.saturating_mul(side);
    check_count("rows", rows)?;
    let vector = width != height || matches!(wanted, Wanted::Vectors { .. } if width == 1);
    let columns = if vector { 1 } else { rows };
    let kept = wanted.accept(&Declared {
        rows,
        columns,
        // The parts still to come may hold the entries that this many rows need.
        entries: part.coo.entries().len().saturating_add(blocks),
        block_size: part.block_size,
        has_rhs: false,
    })?;
    let global = |local: u32| index[local as usize / side].global * side + local as usize % side;
    for &(row, column, value) in part.coo.entries() {
        if index[row as usize / side].owned && kept.contains(&global(row)) {
            let column = if vector { 0 } else { global(column) };
            memory::push(entries, (global(row) as u32, column as u32, value))?;
        }
    }
    Ok((rows, columns))
}
