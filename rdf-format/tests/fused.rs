//! Each way to get a row's fused work wrong, beside the sweep that has it right.

use ilufab_rdf::fused::{Fused, Fusion, GATHER_SIDE, Measure, Side};
use ilufab_rdf::gather::Gather;
use ilufab_rdf::native::{Direction, Hazard, LaneSchedule, Placement, ScheduleError, Sweep, Term};
use ilufab_rdf::slot::{Kind, Operand, Slot};
use ilufab_rdf::{Config, latency};

const FUSION: Fusion = Fusion {
    adds_input: true,
    measures: &[Measure::Partner, Measure::Square],
};
/// Of each row's slots: three loads, its one operation, and its second measure.
const START: usize = 0;
const PARTNER: usize = 1;
const OPERATION: usize = 3;
const MEASURE: usize = 4;
/// The second row begins as soon as it may take over the first one's accumulator.
const SECOND: usize = OPERATION + latency::REUSE;

/// Two rows, each its start plus a block times its input.
fn sweep(change: impl FnOnce(&mut Vec<(Slot, Fused)>)) -> Sweep {
    let mut slots = vec![(Slot::default(), Fused::default()); SECOND + MEASURE + 2];
    let mut lane = LaneSchedule::default();
    for (row, first) in [0, SECOND].into_iter().enumerate() {
        for (at, side) in [Some(Side::Start), Some(Side::Partner), None]
            .into_iter()
            .enumerate()
        {
            let entry = Gather {
                beat: 0,
                beats: 1,
                from_output: false,
            };
            let origin = GATHER_SIDE.put(side.map_or(0, |side| side as usize));
            lane.p_indices_addr.push(entry.encode() | origin as u32);
            // What the load before left of its beat, and the rows before this one.
            let skip = [[0, 5, 5], [8, 5, 5]][row][at];
            (slots[first + at].0.load, slots[first + at].1.load) =
                (Some(skip), side.map(|side| (side, 0)));
        }
        let (slot, fused) = &mut slots[first + OPERATION];
        (slot.kind, slot.first, slot.last) = (Kind::Block, true, true);
        slot.operand = Operand {
            bank: 0,
            gathered: true,
            row,
        };
        (fused.starts, fused.keeps, fused.adds) = (true, true, true);
        for at in [OPERATION, MEASURE] {
            slots[first + at].1.measure = FUSION.measure_at(first + at);
        }
    }
    change(&mut slots);
    slots
        .iter()
        .for_each(|&(slot, fused)| lane.push_fused(slot, fused));
    Sweep {
        input: Direction::Forward,
        output: Direction::Forward,
        slots: slots.len() as u32,
        lanes: vec![lane],
    }
}

fn placement() -> Placement {
    Placement {
        lanes: vec![vec![0, 1]],
        color_sizes: vec![2],
    }
}

fn validate(change: impl FnOnce(&mut Vec<(Slot, Fused)>)) -> Result<Vec<Vec<Term>>, ScheduleError> {
    sweep(change).validate_fused(&Config::SMALL, &placement(), FUSION)
}

#[track_caller]
fn assert_hazard(hazard: Hazard, change: impl FnOnce(&mut Vec<(Slot, Fused)>)) {
    match validate(change) {
        Err(ScheduleError::Hazard { hazard: found, .. }) => assert_eq!(found, hazard),
        other => panic!("{hazard:?} is not found: {other:?}"),
    }
}

#[test]
fn a_start_counts_as_a_unit_term() {
    let terms = validate(|_| {}).unwrap().concat();
    let names: Vec<_> = terms
        .iter()
        .map(|it| (it.row, it.column, it.unit))
        .collect();
    assert_eq!(
        names,
        [(0, 0, true), (0, 0, false), (1, 1, true), (1, 1, false)]
    );
}

#[test]
fn a_place_is_not_written_while_its_last_row_is_in_the_pipeline() {
    assert_hazard(Hazard::AccumulatorTooEarly, |slots| {
        slots.swap(SECOND - 1, SECOND)
    });
}

#[test]
fn each_row_needs_its_own_start_partner_and_input() {
    assert_hazard(Hazard::Unwritten, |slots| {
        slots[SECOND + START].1.load = Some((Side::Start, 1))
    });
    assert_hazard(Hazard::Unwritten, |slots| {
        slots[PARTNER].1.load = Some((Side::Partner, 1))
    });
    assert_hazard(Hazard::Unwritten, |slots| {
        slots[SECOND + OPERATION].0.operand.row = 0
    });
    assert_hazard(Hazard::Unwritten, |slots| slots[OPERATION].1.keeps = false);
    assert_hazard(Hazard::NotARow, |slots| {
        slots[START].1.load = Some((Side::Partner, 0))
    });
}

#[test]
fn each_sum_is_added_and_measured_once_and_in_its_own_totals() {
    assert_hazard(Hazard::Kind, |slots| slots[OPERATION].1.adds = false);
    assert_hazard(Hazard::Kind, |slots| slots[MEASURE].1.measure = None);
    assert_hazard(Hazard::Kind, |slots| slots.swap(MEASURE, MEASURE + 1));
    assert_hazard(Hazard::Kind, |slots| slots[MEASURE + 2] = slots[MEASURE]);
    let unmeasured = validate(|slots| slots[SECOND + MEASURE].1.measure = None);
    assert!(matches!(unmeasured, Err(ScheduleError::Shape(_))));
}

#[test]
fn a_plans_sweep_may_not_add_or_measure() {
    assert!(
        sweep(|_| {})
            .validate(&Config::SMALL, &placement())
            .is_err()
    );
}
