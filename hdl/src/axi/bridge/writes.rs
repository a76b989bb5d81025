//! The write data of all a station's channels, half a beat in each cycle and a burst at a time.

use ilufab_rdf::memory::BURST_BEATS;

use crate::axi::Turn;
use crate::prelude::*;

/// The halves that the receiver has room for: two bursts.
const QUEUED: usize = 2 * 2 * BURST_BEATS;
/// The most writes of a channel that are requested and not through: those, one that is leaving the
/// queue, and one that is yet to come.
const OWED: usize = 4;

/// Sends a beat's lower half and then its upper one, while it has credit. Latency 1.
#[derive(LogicBlock, Default)]
pub struct WriteSender {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, and active high.
    pub reset: Signal<In, bool>,
    /// For each channel, whether a burst is going out. It must stand throughout the burst.
    pub wvalid: Vec<Signal<In, bool>>,
    /// Its beat is taken.
    pub wready: Vec<Signal<Out, bool>>,
    /// That beat.
    pub wdata: Vec<Signal<In, W<512>>>,
    /// It ends the burst.
    pub wlast: Vec<Signal<In, bool>>,
    /// Half a beat, if a channel's bit is set above it.
    pub half: Signal<Out, W<260>>,
    /// The receiver has room for one more.
    pub credit: Signal<In, bool>,
    turn: Turn,
    spent: Gauge<QUEUED>,
    is_upper: Dff<bool>,
    data: Dff<W<256>>,
    channel: Dff<W<4>>,
    beat: Signal<Local, W<512>>,
    is_offered: Signal<Local, bool>,
    ends: Signal<Local, bool>,
    sends: Signal<Local, bool>,
}

impl WriteSender {
    /// One for up to four `channels`.
    pub fn new(channels: usize) -> Self {
        Self {
            wvalid: several(channels),
            wready: several(channels),
            wdata: several(channels),
            wlast: several(channels),
            turn: Turn::new(channels),
            ..Self::default()
        }
    }
}

impl Logic for WriteSender {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_upper, data, channel);
        clock!(self, clock, turn, spent);

        self.beat.next = self.wdata[0].val();
        self.is_offered.next = false;
        self.ends.next = false;
        for c in 0..self.wvalid.len() {
            self.wready[c].next = false;
            if self.turn.client.val().get_bit(c) {
                self.beat.next = self.wdata[c].val();
                self.wready[c].next = self.is_upper.q.val() && !self.spent.full.val();
                self.is_offered.next = self.wvalid[c].val();
                self.ends.next = self.wready[c].val() && self.wlast[c].val();
            }
        }
        self.turn.advance.next = self.ends.val() || !self.is_offered.val();

        self.data.d.next = self.beat.val().get_bits::<256>(0);
        if self.is_upper.q.val() {
            self.data.d.next = self.beat.val().get_bits::<256>(2 * at::QUARTER);
        }
        self.sends.next = self.is_offered.val() && !self.spent.full.val();
        self.channel.d.next = 0.into();
        if self.sends.val() {
            self.channel.d.next = self.turn.client.val();
            self.is_upper.d.next = !self.is_upper.q.val();
        }
        self.half.next = bit_cast::<260, 256>(self.data.q.val())
            | (bit_cast::<260, 4>(self.channel.q.val()) << at::HALF_CHANNEL);

        self.spent.clear.next = self.reset.val();
        self.spent.up.next = self.sends.val();
        self.spent.down.next = self.credit.val();
        if self.reset.val() {
            self.is_upper.d.next = false;
        }
    }
}

/// Offers each beat to its channel, but never before its burst is requested. Latency 2 from the
/// upper half.
#[derive(LogicBlock, SmartDefault)]
pub struct WriteReceiver {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, and active high.
    pub reset: Signal<In, bool>,
    /// Half a beat, if a channel's bit is set above it.
    pub half: Signal<In, W<260>>,
    /// There is room for one more.
    pub credit: Signal<Out, bool>,
    /// For each channel, whether one more write is requested.
    pub announced: Vec<Signal<In, bool>>,
    /// `wdata` is for it.
    pub wvalid: Vec<Signal<Out, bool>>,
    /// It takes the beat.
    pub wready: Vec<Signal<In, bool>>,
    /// What to write.
    pub wdata: Signal<Out, W<512>>,
    /// The beat ends its burst.
    pub wlast: Signal<Out, bool>,
    #[default(Fifo::new(QUEUED))]
    queue: Fifo<260>,
    owed: Vec<Gauge<OWED>>,
    popped: Dff<bool>,
    has_lower: Dff<bool>,
    /// Its opposite, as the enable of 256 bits.
    takes_lower: Dff<bool>,
    lower: Dff<W<256>>,
    beats: Dff<W<3>>,
    moves: Signal<Local, bool>,
    takes: Signal<Local, bool>,
}

impl WriteReceiver {
    /// One for up to four `channels`.
    pub fn new(channels: usize) -> Self {
        Self {
            announced: several(channels),
            wvalid: several(channels),
            wready: several(channels),
            owed: several(channels),
            ..Self::default()
        }
    }
}

impl Logic for WriteReceiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, popped, has_lower, takes_lower, lower, beats);
        clock!(self, clock, queue);
        self.queue.clear.next = self.reset.val();
        self.queue.push.next = self.half.val().get_bits::<4>(at::HALF_CHANNEL).any();
        self.queue.back.next = self.half.val();

        self.wdata.next = bit_cast::<512, 256>(self.lower.q.val())
            | (bit_cast::<512, 260>(self.queue.front.val()) << (2 * at::QUARTER));
        self.wlast.next = self.beats.q.val().all();
        self.takes.next = self.queue.valid.val() && !self.has_lower.q.val();
        for c in 0..self.wvalid.len() {
            self.wvalid[c].next = self.has_lower.q.val()
                && self.queue.valid.val()
                && self.queue.front.val().get_bit(at::HALF_CHANNEL + c)
                && self.owed[c].any.val();
            self.moves.next = self.wvalid[c].val() && self.wready[c].val();
            self.takes.next = self.takes.val() || self.moves.val();
            self.owed[c].clock.next = self.clock.val();
            self.owed[c].clear.next = self.reset.val();
            self.owed[c].up.next = self.announced[c].val();
            self.owed[c].down.next = self.moves.val() && self.wlast.val();
        }
        if self.takes_lower.q.val() {
            self.lower.d.next = self.queue.front.val().get_bits::<256>(0);
        }
        if self.takes.val() && self.has_lower.q.val() {
            self.beats.d.next = self.beats.q.val() + 1;
        }
        self.has_lower.d.next = self.has_lower.q.val() ^ self.takes.val();
        self.takes_lower.d.next = self.has_lower.q.val() == self.takes.val();
        self.queue.pop.next = self.takes.val();
        self.popped.d.next = self.takes.val();
        self.credit.next = self.popped.q.val();
        if self.reset.val() {
            self.has_lower.d.next = false;
            self.takes_lower.d.next = true;
            self.beats.d.next = 0.into();
        }
    }
}
