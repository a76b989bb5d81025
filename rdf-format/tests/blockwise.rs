//! The validator of passes over blocks refuses each hazard, and the inverse is right.

use ilufab_rdf::Config;
use ilufab_rdf::blockwise::*;
use ilufab_rdf::gather::Gather;
use ilufab_rdf::native::{Hazard, ScheduleError};

const CONFIG: Config = Config::U280;

/// Lane 0 loads two blocks, inverts their product, and lane 1 takes the inverse.
fn pass() -> BlockPass {
    let load = |destination| Step {
        load: Some((0, destination)),
        ..Step::default()
    };
    let result = Step {
        sum: 1,
        first: true,
        last: true,
        ..Step::default()
    };
    let product = Step {
        action: Action::Multiply,
        gathered: true,
        inverts: true,
        ..result
    };
    let take = Step {
        action: Action::Add,
        bank: CONFIG.lanes as u8,
        ..result
    };
    let gather = Gather {
        beat: 0,
        beats: 3,
        from_output: false,
    };
    let mut lanes = vec![BlockLane::default(); CONFIG.lanes];
    let loads = [Destination::Window, Destination::Held].map(load);
    lanes[0].steps = vec![(0, loads[0]), (1, loads[1]), (2, product)];
    lanes[0].gathers = vec![gather.encode()];
    lanes[1].steps = vec![(2 + Limits::of(&CONFIG).inverse as u32, take)];
    BlockPass { steps: 200, lanes }
}

#[test]
fn a_valid_pass_names_the_terms_of_each_result() {
    let mut found = Vec::new();
    let checked = pass().validate(&CONFIG, |sum| {
        found.extend(sum.terms.iter().map(|it| (sum.lane, it.left, it.right)));
        true
    });
    let [right, left] = [0, 1].map(|at| Name::Input {
        array: 0,
        lane: 0,
        at,
    });
    let inverse = Name::Inverse { lane: 0, at: 0 };
    assert_eq!(
        (checked, found),
        (Ok(()), vec![(0, Some(left), right), (1, None, inverse)])
    );
    assert!(pass().validate(&CONFIG, |_| false).is_err());
}

#[test]
fn each_hazard_is_refused() {
    type Harm = fn(&mut [BlockLane]);
    let harms: [(Harm, Hazard); 8] = [
        (|it| it[1].steps[0].0 -= 1, Hazard::OperandTooEarly),
        (|it| it[0].steps[2].1.inverts = false, Hazard::Unwritten),
        (|it| it[0].steps[1].1.load = None, Hazard::Unwritten),
        (
            |it| it[0].steps[2].1.first = false,
            Hazard::AccumulatorState,
        ),
        (
            |it| it[0].steps[1].1.load = Some((1, Destination::Held)),
            Hazard::NotARow,
        ),
        (|it| it[0].gathers[0] |= 1 << 28, Hazard::NotFlushed),
        (
            |it| {
                it[2].steps = vec![(
                    2,
                    Step {
                        gathered: false,
                        ..it[0].steps[2].1
                    },
                )]
            },
            Hazard::BankConflict,
        ),
        // Two lanes invert in one step.
        (
            |it| {
                it[2].steps = vec![(
                    2,
                    Step {
                        action: Action::Add,
                        ..it[0].steps[2].1
                    },
                )]
            },
            Hazard::BankConflict,
        ),
    ];
    for (harm, expected) in harms {
        let mut pass = pass();
        harm(&mut pass.lanes);
        let found = pass.validate(&CONFIG, |_| true);
        let is_expected =
            matches!(found, Err(ScheduleError::Hazard { hazard, .. }) if hazard == expected);
        assert!(is_expected, "{found:?}, not {expected:?}");
    }
}

#[test]
fn an_inverse_is_exact_at_any_scale_and_noise_is_no_pivot() {
    let far = 2f64.powi(400);
    let columns = [
        [0.0, 2.0 / far, 0.0, 0.0],
        [far, 1.0, 0.0, 0.0],
        [0.0, 0.0, 4.0, 0.0],
    ];
    let inverse = [
        [-0.5, 1.0 / far, 0.0, 0.0],
        [far / 2.0, 0.0, 0.0, 0.0],
        [0.0, 0.0, 0.25, 0.0],
    ];
    assert_eq!(invert(&columns), inverse);
    let singular = [
        [0.1, 0.2, 0.3, 0.0],
        [0.4, 0.5, 0.6, 0.0],
        [0.7, 0.8, 0.9, 0.0],
    ];
    assert!(invert(&singular)[0][0].is_nan());
}
