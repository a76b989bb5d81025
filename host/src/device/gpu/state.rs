//! The scalars that live on the device, and the constants by which the kernels know them.

use bytemuck::{Pod, Zeroable};

use super::slices::NONE;
use crate::device::fingerprint::Fingerprint;
use crate::error::FactorError;
use crate::method::run::End;

/// `State` in `common.cl`, which says what the fields hold.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct State {
    rho: f64,
    alpha: f64,
    omega: f64,
    beta: f64,
    first_norm: f64,
    pub goal: f64,
    pub norms: [f64; 2],
    pub half_steps: u32,
    pub half_step_limit: u32,
    end: u32,
    ticket: u32,
    timed_out: u32,
    bad_rows: [u32; 3],
    sums: [u32; 2],
}

/// The values of `State::end`, by their names in the kernels.
const ENDS: [(&str, Option<End>); 5] = [
    ("RUNNING", None),
    ("REACHED", Some(End::Reached)),
    ("LIMIT", Some(End::Limit)),
    ("BREAKDOWN", Some(End::Breakdown)),
    ("NOT_FINITE", Some(End::NotFinite)),
];
/// The indices of `State::bad_rows`, likewise.
const FAULTS: [&str; 3] = ["SINGULAR", "OVERFLOWED", "BEYOND_F32"];

/// The kernel whose sums `decide` acts on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum After {
    Start,
    Product,
    Advance,
}

impl State {
    /// Before any work.
    pub fn new() -> Self {
        Self {
            bad_rows: [NONE; 3],
            ..Self::default()
        }
    }

    /// The constants that the kernels need for it.
    pub fn constants() -> impl Iterator<Item = (&'static str, usize)> {
        let ends = ENDS.map(|(name, _)| name).into_iter().zip(0..);
        let afters = [
            ("START", After::Start as usize),
            ("ADVANCE", After::Advance as usize),
        ];
        ends.chain(FAULTS.into_iter().zip(0..)).chain(afters)
    }

    /// Why the run has ended, if it has.
    pub fn end(&self) -> Option<End> {
        ENDS[self.end as usize].1
    }

    /// Whether a wait was given up.
    pub fn timed_out(&self) -> bool {
        self.timed_out != 0
    }

    /// What `inspect` has found.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint {
            sums: self.sums,
            finite: self.fault().is_none(),
        }
    }

    /// The fault that a sequential factorisation would meet: a bad row spoils only later ones.
    pub fn fault(&self) -> Option<FactorError> {
        let [singular, overflowed, beyond_f32] = self.bad_rows;
        let row = singular.min(overflowed) as usize;
        if singular != NONE && singular <= overflowed {
            Some(FactorError::SingularPivot { row })
        } else if overflowed != NONE {
            Some(FactorError::Overflow { row })
        } else {
            let row = beyond_f32 as usize;
            (beyond_f32 != NONE).then_some(FactorError::OutOfF32Range { row })
        }
    }
}
