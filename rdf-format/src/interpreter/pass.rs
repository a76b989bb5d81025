//! One pass of the lanes.

use super::lane::{Description, Lane, Row};
use crate::Config;
use crate::fused::TOTALS;
use crate::report::Fault;

/// Runs `slots` slots, and gives lane 0's last result and the totals.
pub fn run_pass(
    pass: &Description,
    config: &Config,
    buffers: &mut [Vec<u64>],
    on_chip: &mut [Vec<u64>],
    slots: usize,
) -> Result<(Option<Row>, [f64; TOTALS]), Fault> {
    let mut lanes: Vec<_> = (buffers.chunks_exact_mut(config.block).zip(on_chip))
        .map(|(ports, on_chip)| Lane::new(pass, config, ports, on_chip))
        .collect();
    let (mut fetched, mut totals) = (Vec::new(), [0.0; TOTALS]);
    let mut measures = vec![0.0; lanes.len().next_power_of_two()];
    for now in 0..slots {
        fetched.clear();
        for lane in 0..lanes.len() {
            let (slot, fused) = lanes[lane].next_slot()?;
            let operand = (lanes.get(slot.operand.bank)).and_then(|bank| bank.row(slot.operand));
            fetched.push((slot, fused, operand.ok_or(Fault::Corrupt)?));
        }
        for ((lane, measure), (slot, fused, operand)) in
            lanes.iter_mut().zip(&mut measures).zip(&fetched)
        {
            lane.execute(slot, fused, *operand)?;
            *measure = lane.measure(fused.measure);
        }
        totals[now % TOTALS] += tree_sum(&measures);
    }
    Ok((lanes.first().and_then(Lane::latest_result), totals))
}

/// Adds a power of two of terms in pairs.
fn tree_sum(terms: &[f64]) -> f64 {
    match terms.split_at(terms.len() / 2) {
        ([], only) => only[0],
        (left, right) => tree_sum(left) + tree_sum(right),
    }
}
