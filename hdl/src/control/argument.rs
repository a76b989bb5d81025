use crate::prelude::*;

/// A kernel argument: two 32-bit registers at the byte address `place`, a multiple of 8.
///
/// A write changes the bytes of `strobes`. `read_data` is zero for any other address.
#[derive(LogicBlock, SmartDefault)]
pub struct Argument {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The argument's own address.
    pub place: Signal<In, W<12>>,
    /// The register that the host writes.
    pub write_address: Signal<In, W<12>>,
    /// A bit for each byte to write; none if there is no write.
    pub strobes: Signal<In, W<8>>,
    /// Their values, in both halves.
    pub write_data: Signal<In, W<64>>,
    /// The register that the host reads.
    pub read_address: Signal<In, W<12>>,
    /// `value`, if that register is one of its halves.
    pub read_data: Signal<Out, W<64>>,
    /// The argument.
    pub value: Signal<Out, W<64>>,
    #[default(several(8))]
    bytes: Vec<Dff<W<8>>>,
    is_written: Signal<Local, bool>,
}

impl Logic for Argument {
    #[hdl_gen]
    fn update(&mut self) {
        self.is_written.next =
            (self.write_address.val() & at::ARGUMENT_OF_REGISTER) == self.place.val();
        self.value.next = 0.into();
        for b in 0..self.bytes.len() {
            self.bytes[b].clock.next = self.clock.val();
            self.bytes[b].d.next = self.bytes[b].q.val();
            if self.is_written.val() && self.strobes.val().get_bit(b) {
                self.bytes[b].d.next = self.write_data.val().get_bits::<8>(at::BYTE * b);
            }
            self.value.next =
                self.value.val() | (self.bytes[b].q.val().get_bits::<64>(0) << (at::BYTE * b));
        }
        self.read_data.next = 0.into();
        if (self.read_address.val() & at::ARGUMENT_OF_REGISTER) == self.place.val() {
            self.read_data.next = self.value.val();
        }
    }
}
