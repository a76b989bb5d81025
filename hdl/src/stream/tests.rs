use ilufab_rdf::field::seal;
use ilufab_rdf::gather::Gather;

use super::*;
use crate::bench::memory::Memory;
use crate::bench::{Bench, extent};
use crate::prelude::*;

const LATENCY: usize = Unpacker::<192>::LATENCY;

#[test]
fn an_unpacker_gives_rows_across_beats_and_after_skips() {
    let mut block = Bench::new(Unpacker::<192>::default(), |block| &mut block.clock);
    for beat in 0..2 {
        (block.arrives.next, block.beat.next) = (true, Memory::counting(16).beat(beat));
        block.tick();
    }
    block.arrives.next = false;
    for (skip, row) in [(0, [0, 1, 2]), (4, [7, 8, 9]), (3, [13, 14, 15])] {
        (block.skip.next, block.take.next) = (skip.into(), true);
        block.settle();
        assert!(block.enough.val());
        block.tick();
        block.take.next = false;
        block.ticks(LATENCY - 1);
        assert_eq!(block.row.val().words(), row);
    }
    assert!(!block.enough.val());
}

#[test]
fn a_reader_runs_ahead_no_further_than_its_buffer_and_ends_with_its_extent() {
    let mut reader = Bench::new(Reader::<256>::default(), |reader| &mut reader.clock);
    let mut memory = Memory::counting(64 * 21);
    (reader.clear.next, reader.extent.next) = (true, extent(8, 20));
    reader.tick();
    reader.clear.next = false;
    let (mut taken, mut rows) = (vec![], Vec::<u64>::new());
    for cycle in 0..700 {
        memory.serve_reader(&mut reader.memory);
        reader.take.next = cycle >= 300 && reader.enough.val();
        taken.push(reader.take.next);
        reader.tick();
        if cycle >= LATENCY && taken[cycle + 1 - LATENCY] {
            rows.extend(reader.row.val().words());
        }
    }
    assert_eq!(rows, memory.words[64..]);
}

#[test]
fn a_word_reader_stops_at_a_word_of_even_parity() {
    let mut reader = Bench::new(WordReader::default(), |reader| &mut reader.clock);
    let mut memory = Memory::new((0..64).map(seal).collect());
    memory.words[40] ^= 4;
    (reader.clear.next, reader.extent.next) = (true, extent(0, 1));
    reader.tick();
    reader.clear.next = false;
    let mut words = vec![];
    reader.until(|reader| {
        memory.serve_reader(&mut reader.memory);
        reader.pop.next = reader.valid.val();
        words.extend(reader.valid.val().then_some(reader.word.val().low() & 0xff));
        reader.corrupt.val()
    });
    assert_eq!(words, Vec::from_iter(0..40));
}

#[test]
fn a_gatherer_reads_the_output_only_once_it_is_written() {
    let entry = |beat, from_output| Gather {
        beat,
        beats: 1,
        from_output,
    };
    let entries = [entry(2, false), entry(1, true)].map(|entry| entry.encode().into());
    let mut list = Memory::new(entries.into_iter().chain([0; 62]).map(seal).collect());
    let mut vectors = Memory::counting(192);
    let mut block = Bench::new(Gatherer::<256>::default(), |block| &mut block.clock);
    (block.clear.next, block.list_extent.next) = (true, extent(0, 1));
    (block.input_extent.next, block.output_extent.next) = (extent(8, 1), extent(16, 1));
    block.tick();
    (block.clear.next, block.skip.next) = (false, 4.into());
    let firsts = [0, 1, 2].map(|written| {
        block.written.next = written.into();
        for _ in 0..40 {
            list.serve_reader(&mut block.list_memory);
            vectors.serve_reader(&mut block.memory);
            block.take.next = block.enough.val();
            block.tick();
        }
        block.row.val().low()
    });
    assert_eq!(firsts, [84, 84, 140]);
}

#[test]
fn a_writer_packs_rows_and_is_done_when_its_last_burst_is_acknowledged() {
    let mut writer = Bench::new(Writer::<192>::default(), |writer| &mut writer.clock);
    let mut memory = Memory::new(vec![0; 192]);
    (writer.clear.next, writer.extent.next) = (true, extent(8, 2));
    writer.tick();
    writer.clear.next = false;
    let words = Vec::from_iter(1..=90);
    let mut rows = words.chunks(3);
    writer.until(|writer| {
        memory.serve_writer(&mut writer.memory);
        let row = rows.next();
        writer.row.next = W::from_words(row.unwrap_or_default());
        (writer.claim.next, writer.push.next) = (row.is_some(), row.is_some());
        writer.flush.next = row.is_none();
        writer.done.val()
    });
    assert_eq!(memory.words[64..154], words);
    assert_eq!(writer.written.val(), 16);
}
