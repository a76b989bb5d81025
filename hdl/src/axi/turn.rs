use crate::prelude::*;

/// A round robin over up to four clients: one bit of `client` is set, and moves on at `advance`.
#[derive(LogicBlock, SmartDefault)]
pub struct Turn {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Passes the turn on.
    pub advance: Signal<In, bool>,
    /// A bit for each client; that of the one whose turn it is, is set.
    pub client: Signal<Out, W<4>>,
    #[default(constant(0))]
    all_but_last: Constant<W<4>>,
    current: Dff<W<4>>,
}

impl Turn {
    /// A round of `clients` turns.
    pub fn new(clients: usize) -> Self {
        Self {
            all_but_last: constant((1 << (clients - 1)) - 1),
            ..Self::default()
        }
    }
}

impl Logic for Turn {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, current);
        self.client.next = self.current.q.val();
        if self.advance.val() {
            self.current.d.next = self.current.q.val() << 1;
            if (self.current.q.val() & self.all_but_last.val()) == 0 {
                self.current.d.next = 1.into();
            }
        }
    }
}
