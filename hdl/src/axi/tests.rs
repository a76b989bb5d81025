use super::*;
use crate::bench::Bench;
use crate::bench::memory::Memory;

#[test]
fn turns_go_round_and_wait_for_advance() {
    let mut turn = Bench::new(Turn::new(3), |turn| &mut turn.clock);
    let seen = [true, true, false, true, true].map(|advance| {
        turn.advance.next = advance;
        turn.tick();
        turn.client.val().low()
    });
    assert_eq!(seen, [1, 2, 2, 4, 1]);
}

#[test]
fn read_bursts_start_at_their_clients_bases_and_return_to_their_owners() {
    let mut block = Bench::new(ReadArbiter::new(2), |block| &mut block.clock);
    (block.open.next, block.arready.next) = (true, true);
    for client in 0..2 {
        block.bases[client].next = (0x1000 << client).into();
        let asker = &mut block.clients[client];
        (asker.valid.next, asker.address.next) = (true, 3.into());
        asker.beats.next = (1 + client as u64).into();
    }
    for expected in [(0x10c0, 0), (0x20c0, 1)] {
        block.until(|block| block.clients.iter().any(|client| client.ready.val()));
        block.tick();
        assert!(block.arvalid.val());
        assert_eq!(
            (block.araddr.val().low(), block.arlen.val().low()),
            expected
        );
    }
    block.open.next = false;
    for (beat, last, owner) in [(7, true, 0), (8, false, 1), (9, true, 1)] {
        (block.rvalid.next, block.rdata.next, block.rlast.next) = (true, beat.into(), last);
        block.tick();
        assert!(block.busy.val() && !block.clients[1 - owner].arrives.val());
        assert!(block.clients[owner].arrives.val() && block.clients[owner].beat.val() == beat);
    }
    block.rvalid.next = false;
    block.tick();
    assert!(!block.busy.val());
}

#[test]
fn a_write_burst_is_eight_beats_and_its_response_reaches_its_owner() {
    let mut block = Bench::new(WriteArbiter::new(2), |block| &mut block.clock);
    (block.open.next, block.awready.next, block.wready.next) = (true, true, true);
    block.bases[1].next = 0x1000.into();
    (block.clients[1].valid.next, block.clients[1].address.next) = (true, 8.into());
    block.until(|block| block.clients[1].ready.val());
    block.tick();
    block.clients[1].valid.next = false;
    assert!(block.awvalid.val() && block.awaddr.val() == 0x1200 && block.awlen.val() == 7);
    for beat in 1..=8 {
        block.clients[1].beat.next = beat.into();
        block.settle();
        assert!(block.wvalid.val() && block.wdata.val() == beat && block.clients[1].sent.val());
        assert_eq!(block.wlast.val(), beat == 8);
        block.tick();
    }
    assert!(!block.wvalid.val() && block.busy.val());
    block.bvalid.next = true;
    block.tick();
    assert!(block.clients[1].acknowledged.val() && !block.clients[0].acknowledged.val());
}

#[test]
fn a_channel_reports_an_error_and_is_quiet_only_once_its_bursts_have_ended() {
    let mut channel = Bench::new(Channel::new(1, 1), |channel| &mut channel.clock);
    let mut memory = Memory::counting(64);
    channel.open.next = true;
    (channel.readers[0].valid.next, channel.readers[0].beats.next) = (true, 8.into());
    channel.until(|channel| channel.bus.arvalid.val());
    channel.readers[0].valid.next = false;
    channel.bus.rresp.next = 2.into();
    channel.until(|channel| {
        memory.serve_bus(&mut channel.bus);
        channel.failed.val()
    });
    channel.tick();
    channel.open.next = false;
    let mut beats = 0;
    channel.until(|channel| {
        memory.serve_bus(&mut channel.bus);
        beats += usize::from(channel.readers[0].arrives.val());
        channel.quiet.val()
    });
    assert_eq!(beats, 7);
}

#[test]
fn a_junction_changes_hands_only_once_its_owner_has_nothing_in_flight() {
    let mut junction = Bench::new(Junction::default(), |junction| &mut junction.clock);
    (junction.bus.arready.next, junction.bus.awready.next) = (true, true);
    (
        junction.sides[0].arvalid.next,
        junction.sides[0].araddr.next,
    ) = (true, 64.into());
    (
        junction.sides[1].awvalid.next,
        junction.sides[1].awaddr.next,
    ) = (true, 128.into());
    junction.settle();
    assert!(junction.sides[0].arready.val() && junction.bus.araddr.val() == 64);
    junction.tick();
    junction.sides[0].arvalid.next = false;
    junction.ticks(5);
    assert!(!junction.bus.awvalid.val() && !junction.sides[1].awready.val());

    (junction.bus.rvalid.next, junction.bus.rlast.next) = (true, true);
    junction.ticks(5);
    junction.sides[0].rready.next = true;
    junction.settle();
    assert!(junction.sides[0].rvalid.val() && !junction.sides[1].rvalid.val());
    junction.tick();
    junction.bus.rvalid.next = false;
    junction.until(|junction| junction.sides[1].awready.val());
    assert!(junction.bus.awvalid.val() && junction.bus.awaddr.val() == 128);
}
