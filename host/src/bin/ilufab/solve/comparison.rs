//! `solve --verify`.

use ilufab::matrix::{norm, relative_difference};
use ilufab::{Options, Report, Result, Solver};
use serde_json::json;

use super::summary::hardest;
use crate::outcome::Outcome;
use crate::system::System;
use crate::verify;

/// The two kernels must agree closely. Whole solves drift apart by rounding, so that is only shown.
pub fn compare(
    outcome: &mut Outcome,
    options: &Options,
    system: &System,
    x: &[f64],
    [solver, reference]: [&mut Solver; 2],
) -> Result<()> {
    let (found, expected) = (kernels(solver, system)?, kernels(reference, system)?);
    let results = [
        ("apply", &found[0][..], &expected[0][..]),
        ("product", &found[1], &expected[1]),
    ];
    verify::compare(outcome, options.factors, &results);

    let (mut reference_x, mut reports) = (Vec::new(), Vec::new());
    for (b, x0) in system.columns() {
        let mut x = x0.to_vec();
        reports.push(reference.solve(b, &mut x)?);
        reference_x.extend(x);
    }
    let Report {
        status, iterations, ..
    } = reports[hardest(&reports)];
    let difference = relative_difference(x, &reference_x);
    outcome.line(
        "reference",
        format!("{status} after {iterations} iterations; x differs by {difference:.1e}"),
    );
    outcome.field(
        "reference",
        json!({ "status": status, "iterations": iterations, "x_difference": difference }),
    );
    Ok(())
}

/// The applies, and the products, on every right-hand side.
fn kernels(solver: &mut Solver, system: &System) -> Result<[Vec<f64>; 2]> {
    let (mut applies, mut products) = (Vec::new(), Vec::new());
    for (b, _) in system.columns() {
        // `b` has the scale of `A` already, so their product could overflow.
        let length = norm(b).max(f64::MIN_POSITIVE);
        let direction: Vec<_> = b.iter().map(|value| value / length).collect();
        let mut result = b.to_vec();
        solver.apply(b, &mut result)?;
        applies.extend(&result);
        solver.product(&direction, &mut result)?;
        products.extend(&result);
    }
    Ok([applies, products])
}
