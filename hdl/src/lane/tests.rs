use ilufab_rdf::program::Opcode;
use ilufab_rdf::slot::{Kind, Operand, Slot};

use super::*;
use crate::bench::{Bench, doubles, row};

const MATRIX: [[f64; 3]; 3] = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 10.0]];

fn column(j: usize) -> W<192> {
    row(MATRIX.map(|row| row[j]))
}

fn slot(kind: Kind, first: bool, last: bool) -> W<64> {
    let slot = Slot {
        kind,
        accumulator: 77,
        first,
        last,
        ..Slot::default()
    };
    slot.encode().into()
}

fn request(gathered: bool, row: usize) -> W<64> {
    let operand = Operand {
        bank: 0,
        gathered,
        row,
    };
    let slot = Slot {
        operand,
        ..Slot::default()
    };
    slot.encode().into()
}

#[test]
fn a_row_product_adds_in_pairs_and_is_on_time() {
    let mut block = Bench::new(RowProduct::<256>::default(), |block| &mut block.clock);
    // Added from left to right, the last product would not be rounded, and the sum would be odd.
    let large = 2f64.powi(52);
    block.row.next = row([large, 1.0, -large, 1.0]);
    block.operand.next = row([2.0, 4.0, 4.0, 7.0]);
    block.tick();
    block.row.next = 0.into();
    block.ticks(latency::BLOCK_PRODUCT - 1);
    assert_eq!(
        doubles(block.product.val()),
        [(2.0 * large + 4.0) + (7.0 - 4.0 * large)]
    );
}

#[test]
fn an_accumulator_takes_operations_at_the_stated_distance() {
    const LEAD: usize = Accumulator::<192>::LEAD;
    let mut block = Bench::new(Accumulator::<192>::default(), |block| &mut block.clock);
    let (mut finished, slots) = (vec![], [(true, false), (false, true), (true, true)]);
    for cycle in 0..3 * latency::ACCUMULATE {
        let (first, last) = slots[cycle / latency::ACCUMULATE];
        (block.slot.next, block.product.next) = (0.into(), row([f64::NAN; 3]));
        match cycle % latency::ACCUMULATE {
            0 => block.slot.next = slot(Kind::Block, first, last),
            LEAD => block.product.next = row([1.0, 2.5, -0.0]),
            _ => {}
        }
        block.tick();
        if block.finished.val() {
            finished.push((cycle + 1 - LEAD - latency::ADD, block.sum.val()));
        }
    }
    let expected = [
        (latency::ACCUMULATE, row([2.0, 5.0, -0.0])),
        (2 * latency::ACCUMULATE, row([1.0, 2.5, -0.0])),
    ];
    assert_eq!(finished, expected);
}

#[test]
fn a_bank_keeps_two_rings_and_shows_new_rows_on_time() {
    let mut config = Config::SMALL;
    (config.result_rows, config.gathered_rows) = (3, 2);
    let mut bank = Bench::new(Bank::<192>::new(&config), |bank| &mut bank.clock);
    let read = |bank: &mut Bench<Bank<192>>, gathered, row| {
        (bank.finished.next, bank.load.next) = (false, false);
        bank.request.next = request(gathered, row);
        bank.tick();
        bank.request.next = request(!gathered, 1);
        bank.ticks(BANK_READ - latency::WINDOW_ACCESS - 1);
        bank.row.val().low()
    };
    bank.clear.next = true;
    bank.tick();
    bank.clear.next = false;
    for number in 1..=4 {
        (bank.finished.next, bank.result.next) = (true, number.into());
        (bank.load.next, bank.gathered.next) = (number > 1, (10 * number).into());
        bank.tick();
    }
    assert_eq!(read(&mut bank, false, 0), 4);
    assert_eq!([1, 2].map(|row| read(&mut bank, false, row)), [2, 3]);
    assert_eq!([0, 1].map(|row| read(&mut bank, true, row)), [40, 30]);

    (bank.load.next, bank.gathered.next) = (true, 50.into());
    bank.tick();
    bank.load.next = false;
    bank.tick();
    assert_eq!(read(&mut bank, true, 1), 50);
}

#[test]
fn a_bank_shows_a_result_that_comes_up_to_two_cycles_after_the_request() {
    let seen = [0, 1, 2, 3].map(|late| {
        let mut bank = Bench::new(Bank::<192>::new(&Config::U280), |bank| &mut bank.clock);
        bank.clear.next = true;
        bank.tick();
        bank.clear.next = false;
        // Row 0 is finished first, then row 1, which is asked for in cycle 1.
        for cycle in 0..4 {
            bank.request.next = request(false, if cycle == 1 { 1 } else { 9 });
            bank.finished.next = cycle == 0 || cycle > late;
            bank.result.next = (10 + cycle).into();
            bank.tick();
        }
        bank.row.val().low()
    });
    assert_eq!(seen, [11, 12, 13, 0]);
}

/// The block and the operand that one slot of this kind gives.
fn factors(kind: Kind, run: u64, columns: [W<192>; 3]) -> (Vec<Vec<f64>>, Vec<f64>) {
    let mut block = Bench::new(Factors::<192>::default(), |block| &mut block.clock);
    (block.run.next, block.coefficients.next) = (run.into(), row([0.5; 3]));
    block.ticks(2);
    for stage in DEQUEUED..latency::FETCH {
        let only_at = |due, word| if stage == due { word } else { W::default() };
        block.slot.next = slot(
            if stage == DEQUEUED { kind } else { Kind::Idle },
            true,
            true,
        );
        (0..3).for_each(|j| block.columns[j].next = only_at(DEQUEUED, columns[j]));
        block.window.next = only_at(latency::FETCH - 1, row([9.0; 3]));
        block.tick();
    }
    let rows = block.block.iter().map(|row| doubles(row.val()));
    (rows.collect(), doubles(block.operand.val()))
}

#[test]
fn each_kind_of_slot_gets_its_own_factors() {
    let (columns, matrix) = ([0, 1, 2].map(column), MATRIX.map(Vec::from).to_vec());
    let window = vec![9.0; 3];
    assert_eq!(
        factors(Kind::Block, 0, columns),
        (matrix.clone(), window.clone())
    );
    assert_eq!(factors(Kind::Combine, 0, columns), (matrix, vec![0.5; 3]));
    let identity = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(Vec::from);
    assert_eq!(factors(Kind::Unit, 0, columns), (identity.into(), window));
    let (rows, by_port_2) = (columns.map(doubles), Opcode::Run.encode(0, 2, 0, 0));
    assert_eq!(
        factors(Kind::Dot, by_port_2, columns),
        (rows.to_vec(), rows[2].clone())
    );
}

#[test]
fn narrow_factors_are_widened() {
    let narrow = |j: usize| W::from_words(&MATRIX.map(|row| (row[j] as f32).to_bits().into()));
    let (block, _) = factors(
        Kind::Block,
        Opcode::Run.encode(0, 0, 1, 0),
        [0, 1, 2].map(narrow),
    );
    assert_eq!(block, MATRIX);
}

#[test]
fn queued_slots_leave_in_order_two_cycles_after_their_issue() {
    let mut queue = Bench::new(SlotQueue::<192>::default(), |queue| &mut queue.clock);
    let numbers = 1..=SlotQueue::<192>::DEPTH as u64;
    for number in numbers.clone() {
        (queue.push.next, queue.new_slot.next) = (true, number.into());
        queue.new_rows[3].next = (100 + number).into();
        queue.tick();
    }
    queue.push.next = false;
    for number in numbers {
        queue.issue.next = true;
        queue.tick();
        assert_eq!(queue.slot.val(), 0);
        queue.issue.next = false;
        queue.tick();
        assert_eq!(queue.slot.val(), number);
        assert_eq!(queue.rows[3].val(), 100 + number);
    }
}

#[test]
fn a_lane_multiplies_a_block_and_a_later_slot_may_read_the_result_on_time() {
    let mut lane = Bench::new(Lane::<192>::new(&Config::U280), |lane| &mut lane.clock);
    let (product, mut finished, mut shown) = (row([321.0, 654.0, 1087.0]), vec![], vec![]);
    (0..3).for_each(|j| lane.columns[j].next = column(j));
    lane.bank_request.next = request(false, 0);
    for stage in DEQUEUED..latency::RESULT + BANK_READ {
        let is_issued = stage == DEQUEUED;
        lane.slot.next = if is_issued {
            slot(Kind::Block, true, true)
        } else {
            0.into()
        };
        lane.operand.next = row([1.0, 10.0, 100.0]);
        lane.tick();
        finished.extend(
            lane.finished
                .val()
                .then_some((stage + 1, lane.result.val())),
        );
        shown.extend((lane.bank_row.val() == product).then_some(stage + 1));
    }
    assert_eq!(finished, [(latency::LANE + 1, product)]);
    assert_eq!(shown, [latency::RESULT + BANK_READ]);
}

#[test]
fn the_held_block_changes_only_with_the_last_column_of_an_operand_or_a_load() {
    use ilufab_rdf::blockwise::{COLUMN, HELD_SIDE, HOLD_KIND};
    use ilufab_rdf::{fused::SIDE, slot::KIND};
    const WAY: usize = latency::FETCH - 1 - DEQUEUED;
    for is_load in [false, true] {
        let mut held = Bench::new(Held::<192>::default(), |held| &mut held.clock);
        for j in 0..3 {
            assert_eq!(held.rows[1].val(), 0);
            let word = [KIND.put(HOLD_KIND), SIDE.put(HELD_SIDE)][usize::from(is_load)];
            let given = |is_given| if is_given { column(j) } else { 0.into() };
            (held.slot.next, held.gathered.next) = ((word | COLUMN.put(j)).into(), given(is_load));
            held.tick();
            (held.slot.next, held.gathered.next) = (0.into(), 0.into());
            held.ticks(WAY - 1);
            held.operand.next = given(!is_load);
            held.tick();
        }
        assert_eq!([0, 1, 2].map(|i| held.rows[i].val()), MATRIX.map(row));
    }
}
