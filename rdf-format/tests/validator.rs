//! Each hazard, in the smallest sweep that has it, beside the sweep that just avoids it.

use ilufab_rdf::gather::Gather;
use ilufab_rdf::native::{Direction, Hazard, LaneSchedule, Placement, ScheduleError, Sweep, Term};
use ilufab_rdf::slot::{Kind, Operand, Slot};
use ilufab_rdf::{Config, latency};

const CONFIG: Config = Config {
    lanes: 2,
    ..Config::U280
};
const LOADS: usize = 2;

/// Lane 0 owns rows 0 and 1 and first loads them. Lane 1 owns row 2.
fn validate(
    change: impl FnOnce(&mut Vec<(usize, usize, Slot)>, &mut Gather),
) -> Result<Vec<Vec<Term>>, ScheduleError> {
    let load = Slot {
        load: Some(0),
        ..Slot::default()
    };
    let second = LOADS + latency::ACCUMULATE;
    let mut slots = vec![
        (0, 0, load),
        (0, 1, load),
        (0, LOADS, block(true, 0, true, false)),
        (0, second, block(true, 1, false, true)),
        (0, second + latency::RESULT, block(false, 0, true, true)),
        (1, LOADS, block(true, 0, true, true)),
    ];
    let mut gather = Gather {
        beat: 0,
        beats: 1,
        from_output: false,
    };
    change(&mut slots, &mut gather);
    let mut lanes = vec![LaneSchedule::default(); 2];
    lanes[0].p_indices_addr.push(gather.encode());
    for (lane, schedule) in lanes.iter_mut().enumerate() {
        for now in 0..100 {
            let slot = slots.iter().find(|slot| (slot.0, slot.1) == (lane, now));
            schedule.push(slot.map(|slot| slot.2).unwrap_or_default());
        }
    }
    let placement = Placement {
        lanes: vec![vec![0, 1], vec![2]],
        color_sizes: vec![1, 1, 1, 0],
    };
    let sweep = Sweep {
        input: Direction::Forward,
        output: Direction::Forward,
        slots: 100,
        lanes,
    };
    sweep.validate(&CONFIG, &placement)
}

fn block(gathered: bool, row: usize, first: bool, last: bool) -> Slot {
    Slot {
        kind: Kind::Block,
        operand: Operand {
            bank: 0,
            gathered,
            row,
        },
        first,
        last,
        ..Slot::default()
    }
}

#[track_caller]
fn assert_hazard(hazard: Hazard, change: impl FnOnce(&mut Vec<(usize, usize, Slot)>, &mut Gather)) {
    match validate(change) {
        Err(ScheduleError::Hazard { hazard: found, .. }) => assert_eq!(found, hazard),
        other => panic!("{hazard:?} is not found: {other:?}"),
    }
}

#[test]
fn a_sweep_at_the_least_distances_gives_its_terms() {
    let names = |terms: &Vec<Term>| -> Vec<_> {
        let name = |term: &Term| (term.row, term.column, term.from_output);
        terms.iter().map(name).collect()
    };
    let terms = validate(|_, _| {}).unwrap();
    assert_eq!(
        names(&terms[0]),
        [(0, 0, false), (0, 1, false), (1, 0, true)]
    );
    assert_eq!(names(&terms[1]), [(2, 0, false)]);
}

#[test]
fn one_slot_less_is_a_hazard() {
    assert_hazard(Hazard::AccumulatorTooEarly, |slots, _| slots[3].1 -= 1);
    assert_hazard(Hazard::OperandTooEarly, |slots, _| slots[4].1 -= 1);
    assert_hazard(Hazard::Unwritten, |slots, _| slots[5].1 = 0);
}

#[test]
fn a_bank_reads_one_row_a_slot() {
    assert_hazard(Hazard::BankConflict, |slots, _| slots[5].2.operand.row = 1);
}

#[test]
fn rows_begin_and_end_once() {
    assert_hazard(Hazard::AccumulatorState, |slots, _| slots[3].2.first = true);
    assert_hazard(Hazard::AccumulatorState, |slots, _| {
        slots[2].2.first = false
    });
    assert_hazard(Hazard::TooManyRows, |slots, _| {
        slots.push((1, 90, slots[5].2))
    });
    assert_hazard(Hazard::Kind, |slots, _| slots[5].2.kind = Kind::Dot);
    let unfinished = validate(|slots, _| slots[5].2.last = false);
    assert!(matches!(unfinished, Err(ScheduleError::Shape(_))));
}

#[test]
fn a_load_takes_a_whole_row_that_is_in_memory() {
    assert_hazard(Hazard::NotARow, |slots, _| slots[1].2.load = Some(1));
    assert_hazard(Hazard::NotARow, |_, gather| gather.beats = 0);
    assert_hazard(Hazard::NotFlushed, |_, gather| gather.from_output = true);
    let outside = validate(|_, gather| gather.beat = 1);
    assert!(matches!(outside, Err(ScheduleError::Shape(_))));
}
