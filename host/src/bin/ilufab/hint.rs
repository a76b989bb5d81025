//! What to tell a user whose matrix is laid out otherwise than the command takes it.

use std::fmt::Write;

use ilufab::layout::{Known, Layout, Unknowns, recognise, shown};
use ilufab::matrix::Coo;
use ilufab::{Error, mtx};

/// A layout in words, and as options.
pub fn describe(layout: Layout) -> String {
    let (side, extra) = (layout.block_size(), layout.extra_rows());
    let (mut words, mut options) = (format!("blocks of {side}"), format!("--block-size {side}"));
    if layout.unknowns() == Unknowns::ByEquation {
        words += ", ordered by equation";
        options += " --unknowns by-equation";
    }
    if extra > 0 {
        words += ", with rows after the cells";
        let _ = write!(options, " --extra-rows {extra}");
    }
    format!("the pattern suggests {words}: try {options}")
}

/// The plain blocks that a file shows, if neither it nor the user has `given` their size.
pub fn unstated_blocks(contents: &mtx::Contents, given: Option<usize>) -> Option<Layout> {
    let plain = Known {
        block_size: None,
        unknowns: Some(Unknowns::ByCell),
        extra_rows: Some(0),
    };
    let is_unstated = given.or(contents.block_size).is_none();
    is_unstated.then(|| shown(&contents.coo, plain))?
}

/// The layout of a matrix whose blocks may have a known size. Scalars are no such knowledge.
pub fn layout_of(coo: &Coo, block_size: Option<usize>) -> Option<Layout> {
    let known = Known {
        block_size: block_size.filter(|&side| side > 1),
        ..Known::default()
    };
    recognise(coo, known)
}

/// Another layout than the one that has `failed`, if the matrix suggests one.
pub fn instead_of(failed: Layout, coo: &Coo, block_size: Option<usize>) -> Option<Layout> {
    // By cell, any number of extra rows that fits gives the same blocks.
    let effect = |it: &Layout| {
        let cells = (it.unknowns() == Unknowns::ByEquation).then(|| it.cells());
        (it.block_size(), cells)
    };
    layout_of(coo, block_size).filter(|layout| effect(layout) != effect(&failed))
}

/// For an error about rows that are no whole blocks of `side`: adds the way out.
pub fn with_extra_rows(error: Error, coo: &Coo, side: usize) -> Error {
    if !(2..=ilufab::matrix::MAX_BLOCK_SIZE).contains(&side) || coo.rows() != coo.columns() {
        return error;
    }
    let hint = layout_of(coo, Some(side)).map_or_else(
        || "if well equations follow the cells, solve takes their number as --extra-rows".into(),
        describe,
    );
    Error::Unsupported(format!("{error}; {hint}"))
}
