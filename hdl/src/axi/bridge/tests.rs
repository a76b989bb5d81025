use ilufab_rdf::latency;
use ilufab_rdf::memory::{BURST_BEATS, BURST_WORDS};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::bench::Bench;
use crate::bench::memory::Memory;

const BURST_BYTES: u64 = 8 * BURST_WORDS as u64;

/// A bridge over two dies with two channels, whose second buffer starts at the fourth burst.
fn bridge() -> Bench<Bridge> {
    let mut bridge = Bench::new(Bridge::new(2, 2, 2), |bridge| &mut bridge.clock);
    bridge.pointers[1].next = (3 * BURST_BYTES).into();
    bridge
}

fn address(burst: u64) -> W<64> {
    Bridge::tag(1).val() + burst * BURST_BYTES
}

#[test]
fn a_read_comes_from_its_buffer_as_much_later_as_stated() {
    let mut bridge = bridge();
    let station = &mut bridge.station[1];
    (station.arvalid.next, station.araddr.next) = (true, address(2));
    station.arlen.next = 4.into();
    bridge.tick();
    bridge.station[1].arvalid.next = false;
    let there = 1 + bridge.until(|bridge| bridge.memory[1].arvalid.val());
    let memory = &mut bridge.memory[1];
    assert!(memory.araddr.val() == 5 * BURST_BYTES && memory.arlen.val() == 4);
    (memory.rvalid.next, memory.rresp.next, memory.bvalid.next) = (true, 2.into(), true);
    let back = bridge.until(|bridge| bridge.station[1].rvalid.val());
    let station = &bridge.station[1];
    assert!(station.rresp.val() == 2 && station.bvalid.val() && station.bresp.val() == 0);
    assert_eq!(there + back, latency::BRIDGE);
}

#[test]
fn beats_arrive_whole_whatever_the_gaps_and_three_in_four_cycles_at_best() {
    const BEATS: usize = 60;
    let (source, mut random) = (Memory::counting(512), ChaCha8Rng::seed_from_u64(1));
    let cycles = [0.6, 1.0].map(|busy| {
        let (mut bridge, mut sent, mut arrived) = (bridge(), 0, 0);
        bridge.until(|bridge| {
            let (memory, station) = (&mut bridge.memory[0], &bridge.station[0]);
            memory.rvalid.next = sent < BEATS && random.random_bool(busy);
            (memory.rdata.next, memory.rlast.next) = (source.beat(sent), sent % 5 == 4);
            sent += usize::from(memory.rvalid.next && memory.rready.val());
            if station.rvalid.val() {
                assert_eq!(station.rdata.val(), source.beat(arrived));
                assert_eq!(station.rlast.val(), arrived % 5 == 4);
                arrived += 1;
            }
            arrived == BEATS
        })
    });
    assert!(cycles[1] <= BEATS * 4 / 3 + 5);
}

#[test]
fn no_request_is_lost_while_memory_takes_none() {
    let (mut bridge, mut asked, mut taken, mut cycle) = (bridge(), 0, 0, 0);
    bridge.until(|bridge| {
        let (memory, station) = (&mut bridge.memory[0], &mut bridge.station[0]);
        (station.arvalid.next, station.araddr.next) = (true, address(asked));
        asked += u64::from(station.arready.val());
        (memory.arready.next, cycle) = (cycle > 100, cycle + 1);
        if memory.arready.next && memory.arvalid.val() {
            assert_eq!(memory.araddr.val(), (3 + taken) * BURST_BYTES);
            taken += 1;
        }
        taken == 50
    });
}

#[test]
fn each_channel_gets_its_own_bursts_and_none_before_its_address() {
    const BURSTS: usize = 5;
    let (source, mut random) = (Memory::counting(1024), ChaCha8Rng::seed_from_u64(1));
    let beat = |channel: usize, beat: usize| source.beat(channel * 64 + beat);
    let mut bridge = bridge();
    // For each channel, the bursts requested and the beats moved: by the station, and to memory.
    let [mut asked, mut sent, mut requested, mut written] = [[0; 2]; 4];
    bridge.until(|bridge| {
        for c in 0..2 {
            let (memory, station) = (&mut bridge.memory[c], &mut bridge.station[c]);
            station.wvalid.next = sent[c] < asked[c] * BURST_BEATS;
            station.awvalid.next = !station.wvalid.next && asked[c] < BURSTS;
            station.wdata.next = beat(c, sent[c]);
            station.wlast.next = sent[c] % BURST_BEATS == BURST_BEATS - 1;
            asked[c] += usize::from(station.awvalid.next && station.awready.val());
            sent[c] += usize::from(station.wvalid.next && station.wready.val());

            memory.awready.next = random.random_bool(0.03);
            memory.wready.next = random.random_bool(0.3);
            let offered = requested[c] + usize::from(memory.awvalid.val());
            requested[c] += usize::from(memory.awvalid.val() && memory.awready.next);
            if memory.wvalid.val() {
                assert!(written[c] < offered * BURST_BEATS);
                assert_eq!(memory.wdata.val(), beat(c, written[c]));
                assert_eq!(
                    memory.wlast.val(),
                    written[c] % BURST_BEATS == BURST_BEATS - 1
                );
                written[c] += usize::from(memory.wready.next);
            }
        }
        written == [BURSTS * BURST_BEATS; 2]
    });
}
