use ilufab_rdf::field::seal;
use ilufab_rdf::latency;
use ilufab_rdf::program::Opcode;
use ilufab_rdf::slot::{Kind, Operand, REPEAT, Slot};

use super::*;
use crate::bench::memory::Memory;
use crate::bench::{Bench, extent, row};
use crate::lane::{BANK_READ, DEQUEUED};

fn update() -> Slot {
    Slot {
        kind: Kind::Combine,
        first: true,
        last: true,
        ..Slot::default()
    }
}

#[test]
fn a_slot_is_claimed_only_with_its_data_and_a_place_and_the_missing_port_is_named() {
    let mut claim = Bench::new(Claim::new(2), |claim| &mut claim.clock);
    let slot = Slot {
        load: Some(0),
        ..update()
    };
    (claim.valid.next, claim.slot.next) = (true, slot.encode().into());
    let mut offer = |columns: u64, gather, outputs: u64, issue| {
        (claim.columns_ready.next, claim.gather_ready.next) = (columns.into(), gather);
        (claim.outputs_ready.next, claim.issue.next) = (outputs.into(), issue);
        claim.settle();
        let claims = claim.claims.val();
        claim.tick();
        (claims, claim.waiting.val().low())
    };
    assert_eq!(offer(0b1101, true, 15, false), (false, 0b010));
    assert_eq!(offer(15, false, 15, false), (false, 0b100));
    assert_eq!(offer(15, true, 0b1110, false), (false, 0b001));
    let claims = [false, false, false, true, false].map(|issue| offer(15, true, 15, issue).0);
    assert_eq!(claims, [true, true, false, false, true]);
}

#[test]
fn the_crossbar_takes_each_address_to_its_bank_and_the_row_back() {
    let crossbar = Crossbar::<192>::spread(3, &[0, 1, 2, 1]);
    let mut crossbar = Bench::new(crossbar, |crossbar| &mut crossbar.clock);
    for (lane, (bank, row)) in [(2, 5), (0, 9), (2, 5)].into_iter().enumerate() {
        let operand = Operand {
            bank,
            gathered: false,
            row,
        };
        crossbar.slots[lane].next = Slot {
            operand,
            ..update()
        }
        .encode()
        .into();
    }
    crossbar.tick();
    (0..3).for_each(|lane| crossbar.slots[lane].next = 0.into());
    crossbar.ticks(latency::WINDOW_ACCESS - DEQUEUED - 1);
    let asked = [0, 1, 2].map(|bank| crossbar.requests[bank].val().get_value_row().low());
    assert_eq!(asked, [9, 0, 5]);
    crossbar.ticks(BANK_READ - latency::WINDOW_ACCESS);
    (0..3).for_each(|bank| crossbar.rows[bank].next = (10 + bank as u64).into());
    crossbar.tick();
    (0..3).for_each(|bank| crossbar.rows[bank].next = 0.into());
    crossbar.ticks(latency::FETCH - 1 - BANK_READ - 1);
    let operands = [0, 1, 2].map(|lane| crossbar.operands[lane].val().low());
    assert_eq!(operands, [12, 10, 12]);
}

#[test]
fn a_repeater_gives_the_slots_that_its_word_stands_for() {
    let mut block = Bench::new(Repeater::default(), |block| &mut block.clock);
    let word = Slot {
        accumulator: 46,
        ..update()
    }
    .encode()
        | REPEAT.put(3);
    (block.offered.next, block.word.next) = (true, word.into());
    block.tick();
    (block.offered.next, block.advance.next) = (false, true);
    for slot in Slot::expand(word) {
        assert!(block.valid.val());
        assert_eq!(Slot::decode(block.slot.val().low(), 0), slot);
        block.tick();
    }
    assert!(!block.valid.val());
}

#[test]
fn over_blocks_a_repeater_moves_on_by_a_column_and_skips_once() {
    let mut block = Bench::new(Repeater::default(), |block| &mut block.clock);
    let slot = |column: usize| Slot {
        operand: Operand {
            row: 15 + column,
            ..Operand::default()
        },
        accumulator: 8 + column,
        load: Some(if column == 0 { 5 } else { 0 }),
        ..update()
    };
    (block.blocks.next, block.offered.next) = (true, true);
    block.word.next = (slot(0).encode() | REPEAT.put(2)).into();
    block.tick();
    block.advance.next = true;
    for column in 0..3 {
        assert_eq!(Slot::decode(block.slot.val().low(), 0), slot(column));
        assert_eq!(block.slot.val().get_value_place(), column as u64);
        block.tick();
    }
}

#[test]
fn a_repeater_loses_no_word_while_its_slot_waits() {
    let mut block = Bench::new(Repeater::default(), |block| &mut block.clock);
    let (mut next, mut seen) = (0, vec![]);
    for cycle in 0..30 {
        (block.offered.next, block.word.next) = (cycle % 7 != 3, next.into());
        block.advance.next = block.valid.val() && cycle % 5 > 1;
        block.settle();
        seen.extend(block.advance.next.then_some(block.slot.val().low()));
        next += u64::from(block.pop.val());
        block.tick();
    }
    assert_eq!(seen, Vec::from_iter(0..17));
}

#[test]
fn orders_reach_every_die_together_and_a_reset_outlasts_its_way_there() {
    let mut orders = Bench::new(Orders::new(&[0, 2]), |orders| &mut orders.clock);
    (orders.reset.next, orders.issue.next) = (true, true);
    orders.tick();
    (orders.reset.next, orders.issue.next) = (false, false);
    orders.ticks(latency::CROSSING);
    for given in [1 << at::ORDER_ISSUE, 1 << at::ORDER_RESET] {
        assert!(orders.resetting.val() && orders.given.iter().all(|it| it.val() == given));
        orders.tick();
    }
    assert!(orders.until(|orders| !orders.resetting.val()) > 2 * latency::CROSSING);
}

#[test]
fn a_briefing_gives_each_station_the_fields_that_it_reads() {
    let mut block = Bench::new(Briefing::<192>::new(&[0, 2]), |block| &mut block.clock);
    let stream = Stream::Output(2).index();
    (block.extents[stream].next, block.coefficients.next) = (extent(8, 3), 5.into());
    block.run.next = Opcode::Run.encode(3, 2, 1, 99).into();
    block.ticks(latency::CROSSING);
    let (run, given) = (
        block.given_runs[1].val(),
        &block.given_extents[Stream::COUNT..],
    );
    assert!(run.get_value_target() == 3 && run.get_value_left() == 2 && run.get_value_right() == 1);
    let extent = given[stream].val();
    assert!(extent.get_value_start() == 8 && extent.get_value_bursts() == 3);
    assert_eq!(block.given_coefficients[1].val(), 5);
}

#[test]
fn a_muster_says_what_all_lanes_and_what_any_lane_reports() {
    let mut muster = Bench::new(Muster::new(&[0, 2]), |muster| &mut muster.clock);
    (muster.statuses[0].next, muster.statuses[1].next) = (0b011.into(), 0b110.into());
    muster.measures[1].next = 7.into();
    muster.ticks(latency::CROSSING);
    assert!(muster.known_statuses[1].val() == 0b110 && muster.known_measures[1].val() == 7);
    muster.tick();
    assert!(muster.of_all.val() == 0b010 && muster.of_any.val() == 0b111);
}

#[test]
fn the_issuer_waits_for_every_lane_and_then_for_the_pipelines() {
    let mut issuer = Bench::new(Issuer::new(2), |issuer| &mut issuer.clock);
    (issuer.quiet.next, issuer.slots.next, issuer.start.next) = (true, 2.into(), true);
    issuer.until(|issuer| issuer.issuing.val());
    issuer.start.next = false;
    let arrivals = [
        [true, false],
        [true, false],
        [false, true],
        [false, false],
        [true, true],
    ];
    let issues = arrivals.map(|lanes| {
        (issuer.queued[0].next, issuer.queued[1].next) = lanes.into();
        issuer.tick();
        issuer.issue.val()
    });
    assert_eq!(issues, [false, false, true, false, true]);
    issuer.tick();
    assert!(!issuer.issue.val());
    assert!(issuer.until(|issuer| issuer.flush.val()) > latency::LANE);
    issuer.ticks(20);
    assert!(!issuer.ready.val());
    issuer.flushed.next = true;
    issuer.until(|issuer| issuer.ready.val());
}

/// For each port, a burst of `slots` updates, a burst of its column and a burst for results.
fn ports(slots: usize) -> [Memory; 3] {
    let words = [seal(update().encode() | REPEAT.put(slots - 1))].into_iter();
    let words = words.chain([seal(0); 63]);
    [1.0, 2.0, 3.0].map(|port| {
        let column = (0..64).map(|word| (port * f64::from(word)).to_bits());
        Memory::new(words.clone().chain(column).chain([0; 64]).collect())
    })
}

fn describe_pass(extents: &mut [Signal<In, W<64>>]) {
    extents[Stream::Slots.index()].next = extent(0, 1);
    extents[Stream::Column(0).index()].next = extent(8, 1);
    extents[Stream::Column(2).index()].next = extent(8, 1);
    extents[Stream::Output(1).index()].next = extent(16, 1);
}

#[test]
fn a_feeder_queues_each_slot_with_its_columns_and_zeros_for_an_empty_stream() {
    let mut feeder = Bench::new(Feeder::<192>::default(), |feeder| &mut feeder.clock);
    let (mut ports, [mut slots, ..]) = (ports(2), ports(2));
    describe_pass(&mut feeder.extents);
    feeder.clear.next = true;
    feeder.tick();
    feeder.clear.next = false;
    let mut queued = 0;
    feeder.until(|feeder| {
        slots.serve_reader(&mut feeder.extra_memory[0]);
        (0..3).for_each(|port| ports[port].serve_reader(&mut feeder.column_memory[port]));
        queued += usize::from(feeder.queued.val());
        queued == 3
    });
    feeder.issue.next = true;
    feeder.ticks(DEQUEUED + 1);
    assert_eq!(Slot::decode(feeder.slot.val().low(), 0).kind, Kind::Combine);
    let columns = [0, 1, 2].map(|port| feeder.columns[port].val());
    assert_eq!(
        columns,
        [[3.0, 4.0, 5.0], [0.0; 3], [9.0, 12.0, 15.0]].map(row)
    );
}

#[test]
fn the_engine_runs_a_vector_update_from_memory_to_memory() {
    let mut engine = Bench::new(Engine::<192>::new(&Config::SMALL), |engine| {
        &mut engine.clock
    });
    let mut ports = ports(4);
    describe_pass(&mut engine.extents);
    engine.coefficients.next = row([1.0, 10.0, 100.0]);
    (engine.run.next, engine.start.next) = (Opcode::Run.encode(0, 0, 0, 4).into(), true);
    engine.until(|engine| engine.ready.val());
    engine.tick();
    engine.start.next = false;
    engine.until(|engine| {
        (0..3).for_each(|port| ports[port].serve_bus(&mut engine.memory[port]));
        engine.ready.val()
    });
    let expected = (0..12).map(|word| (301.0 * f64::from(word)).to_bits());
    assert_eq!(ports[1].words[128..140], Vec::from_iter(expected));
}
