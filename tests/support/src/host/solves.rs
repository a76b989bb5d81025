//! The library's steps in one call each.

use ilufab::matrix::{BlockCsr, MAX_BLOCK_SIZE};
use ilufab::{Analysis, BackendKind, Options, Report, Result};

use crate::assert_solves;

pub fn with(mut options: Options, change: impl FnOnce(&mut Options)) -> Options {
    change(&mut options);
    options
}

pub fn on_reference(options: Options) -> Options {
    with(options, |options| options.backend = BackendKind::Reference)
}

pub fn is_hardware(options: Options) -> bool {
    matches!(options.backend, BackendKind::Sim | BackendKind::Fpga)
}

/// The largest block that the back end must take.
pub fn largest_block(options: Options) -> usize {
    if is_hardware(options) {
        options.config.block
    } else {
        MAX_BLOCK_SIZE
    }
}

pub fn analyse(a: &BlockCsr, options: Options) -> Result<Analysis> {
    Analysis::new(a.pattern(), a.block_size(), &options)
}

/// Solves from zero.
pub fn solve(a: &BlockCsr, b: &[f64], options: Options) -> Result<(Vec<f64>, Report)> {
    let mut x = vec![0.0; b.len()];
    let report = analyse(a, options)?
        .factorise(a.values())?
        .solve(b, &mut x)?;
    Ok((x, report))
}

/// Solves from zero, and checks that the answer is right.
#[track_caller]
pub fn solved(a: &BlockCsr, b: &[f64], options: Options) -> (Vec<f64>, Report) {
    let (x, report) = solve(a, b, options).unwrap();
    assert!(report.converged, "{report:?}");
    assert_solves(a, b, &x, options.tol);
    (x, report)
}

pub fn apply(a: &BlockCsr, r: &[f64], options: Options) -> Result<Vec<f64>> {
    let mut z = vec![0.0; r.len()];
    analyse(a, options)?
        .factorise(a.values())?
        .apply(r, &mut z)?;
    Ok(z)
}
