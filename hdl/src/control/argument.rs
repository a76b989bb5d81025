use crate::prelude::*;

/// A kernel argument: two 32-bit registers at the byte address `place`, a multiple of 8.
///
/// A write changes the bits of `mask`. `read_data` is zero for any other address.
#[derive(LogicBlock, Default)]
pub struct Argument {
    pub clock: Signal<In, Clock>,
    pub place: Signal<In, W<12>>,
    pub write_address: Signal<In, W<12>>,
    pub mask: Signal<In, W<64>>,
    pub write_data: Signal<In, W<64>>,
    pub read_address: Signal<In, W<12>>,
    pub read_data: Signal<Out, W<64>>,
    pub value: Signal<Out, W<64>>,
    held: Dff<W<64>>,
}

impl Logic for Argument {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held);
        self.value.next = self.held.q.val();
        if (self.write_address.val() & 0xff8) == self.place.val() {
            self.held.d.next =
                (self.held.q.val() & !self.mask.val()) | (self.write_data.val() & self.mask.val());
        }
        self.read_data.next = 0.into();
        if (self.read_address.val() & 0xff8) == self.place.val() {
            self.read_data.next = self.held.q.val();
        }
    }
}
