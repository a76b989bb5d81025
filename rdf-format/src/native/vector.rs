//! The two schedules that serve all vector work. They follow from the lanes' row counts alone.

use super::{Direction, LaneSchedule, Placement, Sweep};
use crate::latency;
use crate::slot::{Kind, Operand, PARTIALS, Slot};

impl Sweep {
    /// A vector update: each result is a combination of the streams' rows.
    pub fn combine(placement: &Placement) -> Self {
        let slots = placement.longest();
        Self::by_lane(placement, slots, |_, rows, schedule| {
            for row in 0..rows {
                schedule.push(Slot {
                    kind: Kind::Combine,
                    accumulator: row % PARTIALS,
                    first: true,
                    last: true,
                    ..Slot::default()
                });
            }
            schedule.idle(slots - rows);
        })
    }

    /// Dot products of one stream with each. Every lane keeps partial sums and then adds them up,
    /// and lane 0 adds up the lanes, so its last result holds the products.
    pub fn dot(placement: &Placement) -> Self {
        let partials = |lane: usize| placement.lanes[lane].len().min(PARTIALS);
        let totals: Vec<_> = (0..placement.lanes.len())
            .filter(|&lane| partials(lane) > 0)
            .map(|lane| result(lane, partials(lane)))
            .collect();
        let partials_ready = placement.longest() + latency::RESULT;
        let lane_sum_slots =
            placement.longest().min(PARTIALS) * latency::ACCUMULATE + latency::RESULT;
        let total_slots = totals.len() * latency::ACCUMULATE;
        let slots = partials_ready + lane_sum_slots + total_slots;
        Self::by_lane(placement, slots, |lane, rows, schedule| {
            for row in 0..rows {
                schedule.push(Slot {
                    kind: Kind::Dot,
                    accumulator: row % PARTIALS,
                    first: row < PARTIALS,
                    last: row + PARTIALS >= rows,
                    ..Slot::default()
                });
            }
            schedule.idle(partials_ready - rows);
            let own: Vec<_> = (0..partials(lane)).map(|row| result(lane, row)).collect();
            add_up(schedule, &own, lane_sum_slots);
            add_up(schedule, if lane == 0 { &totals } else { &[] }, total_slots);
        })
    }

    fn by_lane(
        placement: &Placement,
        slots: usize,
        fill: impl Fn(usize, usize, &mut LaneSchedule),
    ) -> Self {
        let mut lanes = vec![LaneSchedule::default(); placement.lanes.len()];
        for (lane, schedule) in lanes.iter_mut().enumerate() {
            fill(lane, placement.lanes[lane].len(), schedule);
        }
        Self {
            input: Direction::Forward,
            output: Direction::Forward,
            slots: slots as u32,
            lanes,
        }
    }
}

fn result(bank: usize, row: usize) -> Operand {
    Operand {
        bank,
        gathered: false,
        row,
    }
}

/// Fills `slots` with one row that is the sum of `operands`.
fn add_up(schedule: &mut LaneSchedule, operands: &[Operand], slots: usize) {
    for (index, &operand) in operands.iter().enumerate() {
        schedule.push(Slot {
            kind: Kind::Unit,
            operand,
            first: index == 0,
            last: index + 1 == operands.len(),
            ..Slot::default()
        });
        schedule.idle(latency::ACCUMULATE - 1);
    }
    schedule.idle(slots - operands.len() * latency::ACCUMULATE);
}
