//! One pass of the lanes.

use super::inverter::Inverter;
use super::lane::{Description, Lane, Row};
use crate::Config;
use crate::blockwise::{BLOCKS, INVERTS};
use crate::fused::{MEASURE, Measure, TOTALS};
use crate::report::Fault;
use crate::slot::Slot;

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
    let mut inverter = Inverter::new(config.block);
    for now in 0..slots {
        fetched.clear();
        for lane in 0..lanes.len() {
            let word = lanes[lane].next_slot()?;
            let Slot { operand, .. } = Slot::decode(word, 0);
            let operand = match lanes.get(operand.bank) {
                Some(bank) => bank.row(operand),
                None => (inverter.row(operand.row)).filter(|_| operand.bank == config.lanes),
            };
            fetched.push((word, operand.ok_or(Fault::Corrupt)?));
        }
        for ((lane, measure), &(word, operand)) in lanes.iter_mut().zip(&mut measures).zip(&fetched)
        {
            lane.execute(word, operand)?;
            *measure = lane.measure(Measure::decode(MEASURE.get(word)));
            if pass.has(BLOCKS) && INVERTS.get(word) == 1 {
                inverter.offer(lane.latest_result().ok_or(Fault::Corrupt)?);
            }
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
