use super::{Fault, Netlist};
use crate::prelude::*;

/// The fault of a block with an input, an output, a local, a register and this `update`.
macro_rules! fault {
    ($($update:tt)*) => {{
        #[derive(LogicBlock, Default)]
        struct Faulty {
            clock: Signal<In, Clock>,
            a: Signal<In, W<8>>,
            q: Signal<Out, W<8>>,
            t: Signal<Local, W<8>>,
            r: Dff<W<8>>,
        }

        impl Logic for Faulty {
            $($update)*
        }

        Netlist::of(&Faulty::default(), "faulty").err().map(|error| error.fault)
    }};
}

#[test]
fn an_output_assigned_on_one_branch_is_a_latch() {
    let fault = fault!(
        #[hdl_gen]
        fn update(&mut self) {
            dff_setup!(self, clock, r);
            if self.a.val().any() {
                self.q.next = self.a.val();
            }
        }
    );
    assert_eq!(fault, Some(Fault::Latch("q".into())));
}

#[test]
fn a_local_may_live_within_one_branch() {
    let fault = fault!(
        #[hdl_gen]
        fn update(&mut self) {
            dff_setup!(self, clock, r);
            self.q.next = 0.into();
            if self.a.val().any() {
                self.t.next = self.a.val() + 1;
                self.q.next = self.t.val();
            }
        }
    );
    assert_eq!(fault, None);
}

#[test]
fn a_loop_is_named_by_its_signals() {
    let fault = fault!(
        #[hdl_gen]
        fn update(&mut self) {
            clock!(self, clock, r);
            self.q.next = self.r.d.val() + 1;
            self.r.d.next = self.t.val();
            self.t.next = self.q.val();
        }
    );
    let trail = vec!["r.d".into(), "t".into()];
    assert_eq!(fault, Some(Fault::Loop(trail)));
}

#[test]
fn a_childs_inputs_and_clock_must_be_driven() {
    let fault = fault!(
        #[hdl_gen]
        fn update(&mut self) {
            clock!(self, clock, r);
            self.q.next = self.r.q.val();
        }
    );
    assert_eq!(fault, Some(Fault::Undriven("r.d".into())));
    let fault = fault!(
        #[hdl_gen]
        fn update(&mut self) {
            self.r.d.next = self.a.val();
            self.q.next = self.r.q.val();
        }
    );
    assert_eq!(fault, Some(Fault::Undriven("r.clock".into())));
}

#[test]
fn a_clock_cannot_be_computed() {
    let fault = fault!(
        #[hdl_gen]
        fn update(&mut self) {
            dff_setup!(self, clock, r);
            self.r.clock.next = !self.clock.val();
            self.q.next = self.r.q.val();
        }
    );
    assert_eq!(fault, Some(Fault::DerivedClock("r.clock".into())));
}

#[test]
fn a_rust_constant_is_unknown() {
    const STEP: u64 = 3;
    let fault = fault!(
        #[hdl_gen]
        fn update(&mut self) {
            self.q.next = self.a.val() + STEP;
        }
    );
    assert_eq!(fault, Some(Fault::UnknownName("STEP".into())));
}

#[test]
fn an_input_cannot_be_assigned() {
    let fault = fault!(
        #[hdl_gen]
        fn update(&mut self) {
            self.a.next = 0.into();
        }
    );
    assert_eq!(fault, Some(Fault::NotAssignable("a.next".into())));
}

#[test]
fn a_shift_whose_width_is_lost_is_refused() {
    let fault = fault!(
        #[hdl_gen]
        fn update(&mut self) {
            self.q.next = self.a.val() << (self.a.val() + 1);
        }
    );
    assert_eq!(fault, Some(Fault::AmbiguousAmount));
}

#[test]
fn instances_share_a_kind_unless_their_structure_differs() {
    #[derive(LogicBlock)]
    struct Delays {
        clock: Signal<In, Clock>,
        delays: [Delay<bool>; 3],
    }

    impl Logic for Delays {
        #[hdl_gen]
        fn update(&mut self) {
            for i in 0..3 {
                self.delays[i].clock.next = self.clock.val();
                self.delays[i].d.next = self.delays[(i + 1) % 3].q.val();
            }
        }
    }

    let (clock, delays) = (Default::default(), [2, 3, 2].map(Delay::new));
    let netlist = Netlist::of(&Delays { clock, delays }, "delays").unwrap();
    let kinds: Vec<_> = netlist.top().children.iter().map(|c| c.kind).collect();
    assert_eq!(kinds, [1, 2, 1]);
}
