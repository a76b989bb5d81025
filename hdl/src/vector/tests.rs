use ilufab_rdf::fused::{Fused, Measure, Side, TOTALS};
use ilufab_rdf::latency;
use ilufab_rdf::memory::ON_CHIP_BEAT;
use ilufab_rdf::slot::{Kind, Slot};

use super::tail::MEASURED;
use super::*;
use crate::bench::{Bench, doubles, row};
use crate::lane::DEQUEUED;
use crate::prelude::*;

fn word(accumulator: usize, last: bool, fused: Fused) -> W<64> {
    let slot = Slot {
        kind: Kind::Block,
        accumulator,
        last,
        load: fused.load.map(|_| 0),
        ..Slot::default()
    };
    (slot.encode() | fused.encode()).into()
}

#[test]
fn a_side_ring_shows_each_accumulator_its_own_row_on_time() {
    let mut ring = Bench::new(SideRing::<192>::default(), |ring| &mut ring.clock);
    for place in [200, 7] {
        (ring.write.next, ring.place.next, ring.newest.next) = (true, place.into(), place.into());
        ring.tick();
    }
    ring.write.next = false;
    ring.ticks(SideRing::<192>::LATENCY - 1);
    for place in [7, 200] {
        ring.slot.next = word(place, false, Fused::default());
        ring.tick();
        ring.slot.next = 0.into();
        ring.ticks(SideRing::<192>::LATENCY - 1);
        assert_eq!(ring.row.val(), place as u64);
    }
}

#[test]
fn a_tail_adds_the_kept_operand_and_measures_the_sum_in_later_slots_too() {
    let mut tail = Bench::new(Tail::<192>::default(), |tail| &mut tail.clock);
    let [mut loads, mut keeps, mut ends, mut squares] = [Fused::default(); 4];
    (loads.load, keeps.keeps) = (Some((Side::Partner, 9)), true);
    (ends.adds, ends.measure) = (true, Some(Measure::Partner));
    squares.measure = Some(Measure::Square);
    let slots = [
        (0, false, loads),
        (9, false, keeps),
        (9, true, ends),
        (1, false, squares),
    ];
    let (mut sums, mut measures) = (vec![], vec![]);
    for cycle in DEQUEUED..MEASURED + 6 {
        let only = |slot, stage, values| {
            row(if cycle == slot + stage {
                values
            } else {
                [f64::NAN; 3]
            })
        };
        let slot = slots.get(cycle - DEQUEUED);
        tail.slot.next = slot.map_or(0.into(), |&(place, last, fused)| word(place, last, fused));
        tail.gathered.next = only(0, DEQUEUED, [1.0, 10.0, 100.0]);
        tail.operand.next = only(1, latency::FETCH - 1, [0.5, 1.0, 1.5]);
        tail.result.next = only(2, latency::LANE + 1, [0.5, 1.0, 1.5]);
        tail.tick();
        sums.extend(
            tail.summed
                .val()
                .then(|| (cycle + 1, doubles(tail.sum.val()))),
        );
        measures.extend((cycle + 1 >= MEASURED).then(|| doubles(tail.measure.val())[0]));
    }
    assert_eq!(sums, [(2 + latency::SUM, vec![1.0, 2.0, 3.0])]);
    assert_eq!(measures, [0.0, 0.0, 321.0, 14.0, 0.0, 0.0, 0.0]);
}

#[test]
fn totals_go_by_slots_whatever_the_stalls_and_are_whole_once_settled() {
    const SLOTS: usize = 2 * TOTALS + 3;
    for gap in [1, 3] {
        let mut totals = Bench::new(Totals::new(3), |totals| &mut totals.clock);
        let slot_at = |cycle: usize| {
            Some(cycle / gap).filter(|&slot| cycle.is_multiple_of(gap) && slot < SLOTS)
        };
        let mut cycle = 0;
        totals.until(|totals| {
            let is_done = cycle > 0 && totals.settled.val();
            totals.issue.next = slot_at(cycle).is_some();
            let slot = cycle.checked_sub(MEASURED).and_then(slot_at);
            for (lane, measure) in totals.measures.iter_mut().enumerate() {
                measure.next = row([slot.map_or(f64::NAN, |slot| (slot * (lane + 1)) as f64)]);
            }
            cycle += 1;
            is_done
        });
        let total = |first| (first..SLOTS).step_by(TOTALS).sum::<usize>() as f64 * 6.0;
        assert_eq!(
            doubles(totals.totals.val()),
            Vec::from_iter((0..TOTALS).map(total))
        );
        totals.clear.next = true;
        totals.tick();
        assert_eq!(totals.totals.val(), 0);
    }
}

#[test]
fn a_vector_memory_keeps_its_own_bursts_and_passes_the_others_on() {
    let mut memory = Bench::new(VectorMemory::new(2, 1), |memory| &mut memory.clock);
    let on_chip = |beat: usize| ((ON_CHIP_BEAT + beat) as u64).into();
    memory.open.next = true;
    (memory.writers[0].valid.next, memory.writers[0].address.next) = (true, on_chip(8));
    memory.settle();
    memory.until(|memory| memory.writers[0].ready.val());
    memory.tick();
    memory.writers[0].valid.next = false;
    let mut beats = 0;
    memory.until(|memory| {
        memory.writers[0].beat.next = (100 + beats).into();
        beats += u64::from(memory.writers[0].sent.val());
        assert!(!memory.board_writes[0].valid.val());
        memory.writers[0].acknowledged.val()
    });
    assert_eq!(beats, 8);

    for (reader, address) in memory.readers.iter_mut().zip([8.into(), on_chip(13)]) {
        (reader.valid.next, reader.address.next, reader.beats.next) = (true, address, 3.into());
    }
    memory.settle();
    assert!(memory.board_reads[0].valid.val() && !memory.board_reads[1].valid.val());
    memory.until(|memory| memory.readers[1].ready.val());
    memory.tick();
    (memory.readers[1].valid.next, memory.open.next) = (false, false);
    let mut read = vec![];
    memory.until(|memory| {
        assert!(!memory.readers[0].arrives.val());
        let reader = &memory.readers[1];
        read.extend(reader.arrives.val().then_some(reader.beat.val().low()));
        memory.quiet.val()
    });
    assert_eq!(read, [105, 106, 107]);
}
