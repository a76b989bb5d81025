//! A channel's answers, with three quarters of a beat in each cycle: all that HBM can give.
//!
//! In *phase* `p`, the first `p` quarters end the last cycle's beat and the others begin a new one.
//! Each quarter of a beat keeps its own place, but the fourth takes place `p - 1`. After three beats
//! in a row there is no room for a new one, and any gap leads back to phase 0.

use crate::prelude::*;

/// Cuts beats into quarters. A beat's last ones leave two cycles after it came.
#[derive(LogicBlock, Default)]
pub struct AnswerSender {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// `rdata` holds data.
    pub rvalid: Signal<In, bool>,
    /// They are taken.
    pub rready: Signal<Out, bool>,
    /// What was read.
    pub rdata: Signal<In, W<512>>,
    /// Whether the read failed.
    pub rresp: Signal<In, W<2>>,
    /// The beat ends its burst.
    pub rlast: Signal<In, bool>,
    /// The oldest write is answered.
    pub bvalid: Signal<In, bool>,
    /// Whether it failed.
    pub bresp: Signal<In, W<2>>,
    /// Three quarters.
    pub quarters: Signal<Out, W<384>>,
    /// Their phase, and the rest of the answers.
    pub notes: Signal<Out, W<6>>,
    /// Stage 1: the last cycle's answers.
    beat_1: Dff<W<512>>,
    notes_1: Dff<W<6>>,
    quarters_2: Dff<W<384>>,
    notes_2: Dff<W<6>>,
    phase: Signal<Local, W<2>>,
    next_phase: Signal<Local, W<2>>,
    quarter: Signal<Local, W<128>>,
    chosen: Signal<Local, W<384>>,
}

impl Logic for AnswerSender {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, beat_1, notes_1, quarters_2, notes_2);
        self.phase.next = self.notes_1.q.val().get_bits::<2>(0);
        self.rready.next = !self.phase.val().all();
        self.next_phase.next = 0.into();
        if self.rvalid.val() {
            self.next_phase.next = self.phase.val() + 1;
        }
        self.beat_1.d.next = self.rdata.val();
        self.notes_1.d.next = bit_cast::<6, 2>(self.next_phase.val())
            | (bit_cast::<6, 1>(self.rlast.val()) << at::NOTE_LAST)
            | (bit_cast::<6, 1>(self.rresp.val().get_bit(at::RESPONSE_ERROR))
                << at::NOTE_READ_FAILED)
            | (bit_cast::<6, 1>(self.bvalid.val()) << at::NOTE_WRITTEN)
            | (bit_cast::<6, 1>(self.bresp.val().get_bit(at::RESPONSE_ERROR))
                << at::NOTE_WRITE_FAILED);

        self.chosen.next = 0.into();
        for place in 0..3 {
            self.quarter.next = self.rdata.val().get_bits::<128>(at::QUARTER * place);
            if self.phase.val().index() == (place + 1) {
                self.quarter.next = self.beat_1.q.val().get_bits::<128>(3 * at::QUARTER);
            } else if self.phase.val().index() > (place + 1) {
                self.quarter.next = self.beat_1.q.val().get_bits::<128>(at::QUARTER * place);
            }
            self.chosen.next = self.chosen.val()
                | (self.quarter.val().get_bits::<384>(0) << (at::QUARTER * place));
        }
        self.quarters_2.d.next = self.chosen.val();
        self.notes_2.d.next = self.notes_1.q.val();
        self.quarters.next = self.quarters_2.q.val();
        self.notes.next = self.notes_2.q.val();
    }
}

/// Joins quarters to beats. No latency from a beat's last ones.
#[derive(LogicBlock, Default)]
pub struct AnswerReceiver {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Three quarters.
    pub quarters: Signal<In, W<384>>,
    /// Their phase, and the rest of the answers.
    pub notes: Signal<In, W<6>>,
    /// `rdata` holds data.
    pub rvalid: Signal<Out, bool>,
    /// What was read.
    pub rdata: Signal<Out, W<512>>,
    /// Whether the read failed.
    pub rresp: Signal<Out, W<2>>,
    /// The beat ends its burst.
    pub rlast: Signal<Out, bool>,
    /// The oldest write is answered.
    pub bvalid: Signal<Out, bool>,
    /// Whether it failed.
    pub bresp: Signal<Out, W<2>>,
    before: Dff<W<384>>,
    phase: Signal<Local, W<2>>,
    quarter: Signal<Local, W<128>>,
    fourth: Signal<Local, W<128>>,
}

impl Logic for AnswerReceiver {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, before);
        self.before.d.next = self.quarters.val();
        self.phase.next = self.notes.val().get_bits::<2>(0);

        self.rdata.next = 0.into();
        self.fourth.next = self.quarters.val().get_bits::<128>(0);
        for place in 0..3 {
            self.quarter.next = self.before.q.val().get_bits::<128>(at::QUARTER * place);
            if self.phase.val().index() == (place + 1) {
                self.fourth.next = self.quarters.val().get_bits::<128>(at::QUARTER * place);
            } else if self.phase.val().index() > (place + 1) {
                self.quarter.next = self.quarters.val().get_bits::<128>(at::QUARTER * place);
            }
            self.rdata.next =
                self.rdata.val() | (self.quarter.val().get_bits::<512>(0) << (at::QUARTER * place));
        }
        self.rdata.next =
            self.rdata.val() | (bit_cast::<512, 128>(self.fourth.val()) << (3 * at::QUARTER));

        self.rvalid.next = self.phase.val().any();
        self.rlast.next = self.notes.val().get_bit(at::NOTE_LAST);
        self.rresp.next =
            bit_cast::<2, 1>(self.notes.val().get_bit(at::NOTE_READ_FAILED)) << at::RESPONSE_ERROR;
        self.bvalid.next = self.notes.val().get_bit(at::NOTE_WRITTEN);
        self.bresp.next =
            bit_cast::<2, 1>(self.notes.val().get_bit(at::NOTE_WRITE_FAILED)) << at::RESPONSE_ERROR;
    }
}
