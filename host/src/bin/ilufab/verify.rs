//! `--verify`: the same work again on the `reference` back end.

use ilufab::matrix::relative_difference;
use ilufab::{BackendKind, ErrorKind, Options, Precision};
use serde_json::json;

use crate::outcome::Outcome;

/// The same options on the `reference` back end.
pub fn on_reference(mut options: Options) -> Options {
    options.backend = BackendKind::Reference;
    options
}

/// Reports how far each `(name, found, expected)` differs, and fails the command if any is too far.
pub fn compare(outcome: &mut Outcome, factors: Precision, results: &[(&str, &[f64], &[f64])]) {
    // Back ends round f32 factors at different points of the arithmetic.
    let limit = if factors == Precision::F32 {
        1e-4
    } else {
        1e-10
    };
    let (mut fields, mut parts, mut passed) = (json!({ "limit": limit }), Vec::new(), true);
    for &(name, found, expected) in results {
        let difference = relative_difference(found, expected);
        passed &= difference <= limit;
        fields[name] = json!(difference);
        parts.push(format!("{name} {difference:.1e}"));
    }
    let differences = format!("{} (limit {limit:e})", parts.join(", "));
    let verdict = if passed {
        "agrees with"
    } else {
        "DIFFERS from"
    };
    outcome.line(
        "verify",
        format!("{verdict} the CPU reference: {differences}"),
    );
    fields["passed"] = json!(passed);
    outcome.field("verify", fields);
    if !passed {
        let message = format!("verification failed: the relative differences are {differences}");
        outcome.fail(ErrorKind::Numerical, "verification_failed", message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_or_a_nan_fails_the_command() {
        for (found, fails) in [(1.0 + 1e-12, false), (1.0 + 1e-9, true), (f64::NAN, true)] {
            let mut outcome = Outcome::default();
            compare(&mut outcome, Precision::F64, &[("apply", &[found], &[1.0])]);
            assert_eq!(outcome.has_failed(), fails);
        }
    }
}
