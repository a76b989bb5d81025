use crate::prelude::*;

/// A kernel argument: two 32-bit registers at the byte address `place`, a multiple of 8.
///
/// A write changes the bits of `mask`. `read_data` is zero for any other address.
#[derive(LogicBlock, Default)]
pub struct Argument {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The argument's own address.
    pub place: Signal<In, W<12>>,
    /// The register that the host writes.
    pub write_address: Signal<In, W<12>>,
    /// The bits to write; none if there is no write.
    pub mask: Signal<In, W<64>>,
    /// Their values, in both halves.
    pub write_data: Signal<In, W<64>>,
    /// The register that the host reads.
    pub read_address: Signal<In, W<12>>,
    /// `value`, if that register is one of its halves.
    pub read_data: Signal<Out, W<64>>,
    /// The argument.
    pub value: Signal<Out, W<64>>,
    held: Dff<W<64>>,
}

impl Logic for Argument {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held);
        self.value.next = self.held.q.val();
        if (self.write_address.val() & at::ARGUMENT_OF_REGISTER) == self.place.val() {
            self.held.d.next =
                (self.held.q.val() & !self.mask.val()) | (self.write_data.val() & self.mask.val());
        }
        self.read_data.next = 0.into();
        if (self.read_address.val() & at::ARGUMENT_OF_REGISTER) == self.place.val() {
            self.read_data.next = self.held.q.val();
        }
    }
}
