use ilufab_rdf::blockwise::{STRIDE, invert};
use ilufab_rdf::latency;
use ilufab_rdf::slot::ROW as PLACE;

use super::pivot_search::PivotSearch;
use super::*;
use crate::bench::{Bench, doubles};

const FUNNEL: usize = 1 + latency::CROSSING;

type Columns = Vec<[f64; 4]>;

/// Blocks with zeros, ties, noise and very unlike scales, from a fixed sequence.
fn blocks(size: usize) -> Vec<Columns> {
    let mut state = 1_u64;
    let mut draw = move |below: u64| {
        state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        (state >> 33) % below
    };
    let block = |count: usize| {
        let spread = [1, 600][count % 2];
        let mut scale = || 2f64.powi(draw(spread) as i32 - spread as i32 / 2);
        let scales: [[f64; 4]; 2] = std::array::from_fn(|_| std::array::from_fn(|_| scale()));
        let mut entry = |i: usize, j: usize| match draw(100) {
            0 => f64::INFINITY,
            _ => (draw(4) as f64 - 1.0) * 0.1 * scales[0][i] * scales[1][j],
        };
        (0..size)
            .map(|j| std::array::from_fn(|i| entry(i, j)))
            .collect()
    };
    (0..60).map(block).collect()
}

fn offer<const ROW: usize>(inverter: &mut Bench<Inverter<ROW>>, column: &[f64; 4]) {
    let words: Vec<_> = column[..ROW / 64].iter().map(|it| it.to_bits()).collect();
    (inverter.offered[1].next, inverter.columns[1].next) = (true, W::from_words(&words));
    inverter.tick();
    (inverter.offered[1].next, inverter.columns[1].next) = (false, 0.into());
}

/// Checks the inverse at `place`, and says whether it is finite.
fn check<const ROW: usize>(
    inverter: &mut Bench<Inverter<ROW>>,
    place: usize,
    of: &Columns,
) -> bool {
    let (mut found, expected) = (Vec::new(), invert(of));
    for cycle in 0..ROW / 64 + 2 {
        inverter.request.next = PLACE.put(STRIDE * place + cycle % (ROW / 64)).into();
        inverter.tick();
        found.push(doubles(inverter.row.val()));
    }
    let found = found[2..].concat();
    let expected: Vec<_> = (expected.iter().flat_map(|it| it[..ROW / 64].to_vec())).collect();
    for (found, expected) in found.iter().zip(&expected) {
        let is_same = found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan();
        assert!(is_same, "{found} for {expected} in the inverse of {of:?}");
    }
    found.iter().all(|it| it.is_finite())
}

fn inverts_as_the_contract_says<const ROW: usize>() {
    let mut inverter = Bench::new(Inverter::<ROW>::default(), |it| &mut it.clock);
    let blocks = blocks(ROW / 64);
    for (count, column) in blocks.iter().flatten().enumerate() {
        inverter.ticks(usize::from(count % 17 == 16));
        offer(&mut inverter, column);
    }
    inverter.ticks(Inverter::<ROW>::latency() - 1);
    let latest_first = blocks.iter().enumerate().rev();
    let finite = latest_first.filter(|(place, block)| check(&mut inverter, *place, block));
    assert!((20..55).contains(&finite.count()));
    let asked = latency::LANE + 2 + FUNNEL + Inverter::<ROW>::latency();
    // Distances count from a block's first column, and the inverter waits for its last.
    let distance = ROW / 64 - 1 + asked - latency::WINDOW_ACCESS;
    assert!(distance <= latency::RESULT + latency::invert(ROW / 64));
}

#[test]
fn blocks_of_three_are_inverted_bit_for_bit_and_on_time() {
    inverts_as_the_contract_says::<192>();
}

#[test]
fn blocks_of_four_are_inverted_bit_for_bit_and_on_time() {
    inverts_as_the_contract_says::<256>();
}

#[test]
fn a_block_from_before_a_clear_never_reaches_the_ring() {
    let mut inverter = Bench::new(Inverter::<192>::default(), |it| &mut it.clock);
    let diagonal = |value| (0..3).map(move |j| std::array::from_fn(|i| value * f64::from(i == j)));
    let [old, new]: [Columns; 2] = [2.0, 4.0].map(|value| diagonal(value).collect());
    (old.iter().chain(&old[..1])).for_each(|column| offer(&mut inverter, column));
    inverter.clear.next = true;
    inverter.tick();
    inverter.clear.next = false;
    new.iter().for_each(|column| offer(&mut inverter, column));
    inverter.ticks(Inverter::<192>::latency());
    assert!(check(&mut inverter, 0, &new));
}

#[test]
fn the_search_takes_the_largest_term_and_not_the_largest_entry() {
    let mut search = Bench::new(PivotSearch::new(2), |it| &mut it.clock);
    let mut row_of = |columns: [[f64; 2]; 2]| {
        for cycle in 0..PivotSearch::latency(2) {
            for (entry, value) in search.entries.iter_mut().zip(columns[cycle.min(1)]) {
                entry.next = value.to_bits().into();
            }
            search.tick();
        }
        search.found.val().then(|| search.row.val().low())
    };
    assert_eq!(row_of([[8.0, 1.0], [1e9, 1.0]]), Some(1));
    assert_eq!(row_of([[1.0, 1.0], [1.0, -1.0]]), Some(0));
    assert_eq!(row_of([[1.0, 1.0], [0.0, 0.0]]), None);
}

#[test]
fn a_tap_passes_on_a_marked_result_only_in_a_pass_over_blocks() {
    use ilufab_rdf::blockwise::{BLOCKS, INVERTS};
    for blocks in [0, 1] {
        let mut tap = Bench::new(Tap::<192>::default(), |it| &mut it.clock);
        tap.tick();
        (tap.run.next, tap.result.next) = (BLOCKS.put(blocks).into(), 7.into());
        tap.slot.next = INVERTS.put(1).into();
        let mut seen = Vec::new();
        for stage in crate::lane::DEQUEUED + 1..2 * latency::LANE {
            tap.tick();
            tap.slot.next = 0.into();
            seen.extend(tap.column.val().any().then_some((stage, tap.offered.val())));
        }
        assert_eq!(seen, [(latency::LANE + 2, true)][..blocks]);
    }
}

#[test]
fn a_funnel_gives_a_lanes_column_for_its_own_die_on_time() {
    let mut funnel = Bench::new(Funnel::<192>::new(&[0, 2, 1, 2], 1), |it| &mut it.clock);
    (funnel.offered[3].next, funnel.columns[3].next) = (true, 7.into());
    let cycles = funnel.until(|funnel| funnel.die_offered[2].val());
    assert_eq!(cycles, FUNNEL);
    assert_eq!(
        [0, 1, 2].map(|die| funnel.die_columns[die].val().low()),
        [0, 0, 7]
    );
}
