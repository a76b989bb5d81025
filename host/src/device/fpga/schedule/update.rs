//! Vector updates that measure their results.

use ilufab_rdf::Config;
use ilufab_rdf::fused::{Fused, Measure, Side};
use ilufab_rdf::native::{Direction, LaneSchedule, Placement, Sweep};
use ilufab_rdf::slot::{ACCUMULATORS, Kind, Slot};

use super::gather::{GatherList, Origin};

/// A vector update that takes `measure` of each row. A partner is loaded a slot ahead.
pub fn update(config: &Config, placement: &Placement, measure: Measure) -> Sweep {
    let slots = placement.longest() + 1;
    let lane = |rows: &Vec<u32>| {
        let (mut schedule, mut gathers) = (LaneSchedule::default(), GatherList::default());
        for next in 0..=rows.len() {
            let (mut slot, mut fused) = (Slot::default(), Fused::default());
            if let Some(row) = next.checked_sub(1) {
                (slot.kind, slot.accumulator) = (Kind::Combine, row % ACCUMULATORS);
                (slot.first, slot.last) = (true, true);
                fused.measure = Some(measure);
            }
            if measure == Measure::Partner && next < rows.len() {
                let origin = Origin::Side(Side::Partner);
                slot.load = Some(gathers.load(origin, next * config.block, config.block));
                fused.load = Some((Side::Partner, next % ACCUMULATORS));
            }
            schedule.push_fused(slot, fused);
        }
        schedule.idle(slots - 1 - rows.len());
        LaneSchedule {
            p_indices_addr: gathers.encode(),
            ..schedule
        }
    };
    Sweep {
        input: Direction::Forward,
        output: Direction::Forward,
        slots: slots as u32,
        lanes: placement.lanes.iter().map(lane).collect(),
    }
}
