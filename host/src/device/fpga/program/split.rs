//! BiCGStab's steps in the [split form](crate::device::fpga::split).
//!
//! An iteration runs four sweeps and four vector updates, and its dot products ride on them. The
//! iterated residual is `inv(I + L')` times the true one. Their ratio moves slowly, so the true one
//! is computed only when the last known ratio says that the goal is near.

use ilufab_rdf::fused::{Side, TOTALS};
use ilufab_rdf::memory::GATHER_PORT;
use ilufab_rdf::native::Direction::{Backward, Forward};
use ilufab_rdf::native::Placement;
use ilufab_rdf::program::Opcode::{Add, Divide, Multiply, Subtract};
use ilufab_rdf::report::Account;

use super::bicgstab::{Form, Iterate, Scalars};
use super::writer::{Program, Register};
use crate::device::fpga::space::{Pass, Space, Vector, Workload};

/// The most that the ratio of the squares is taken to be before it is first seen. That of the
/// right-hand side says little, and a look too early costs a third of one too late.
const FIRST_RATIO: f64 = 1.0 / 3.0;
/// How far above the goal's square an estimate leads to a look at the true residual.
const MARGIN: f64 = 1.5;

/// The passes and vectors of a solve.
pub struct Passes {
    pub lower: Pass,
    pub upper: Pass,
    pub residual: Pass,
    shadow: Pass,
    scale: Pass,
    /// Updates that measure their result's square, or its product with a partner.
    squaring: Pass,
    pairing: Pass,
    pub vectors: Vectors,
}

/// Named as in the literature. `u` takes the lower sweep's results, and `z` the upper's; `y` keeps
/// the `z` of the first half. The iterate `w` is `D x`.
#[derive(Clone, Copy)]
pub struct Vectors {
    pub x: Vector,
    pub r: Vector,
    w: Vector,
    v: Vector,
    t: Vector,
    y: Vector,
    p: Vector,
    s: Vector,
    r0: Vector,
    u: Vector,
    z: Vector,
    /// Room on the board for those on chip that outlast an iteration.
    parking: Option<[Vector; 2]>,
}

impl Vectors {
    /// Those that are gathered go on chip if they all fit, and then those of port 1. Port 0's stay
    /// on the board, whose channels are idle during an update.
    pub fn new(space: &mut Space, placement: &Placement) -> Self {
        let directions = [Forward, Forward, Forward, Forward, Backward];
        let [p, s, r0, u, z] = space.fastest_vectors(placement, GATHER_PORT, directions);
        let [v, t, y] = space.fastest_vectors(placement, 1, [Forward, Forward, Backward]);
        let mut on_board = |direction| space.vector(placement, 0, direction);
        Self {
            x: on_board(Backward),
            r: on_board(Forward),
            w: on_board(Backward),
            parking: p.is_on_chip().then(|| [Forward; 2].map(on_board)),
            v,
            t,
            y,
            p,
            s,
            r0,
            u,
            z,
        }
    }
}

impl Passes {
    /// From the passes in the order of the fields.
    pub fn new(passes: [Pass; 7], vectors: Vectors) -> Self {
        let [lower, upper, residual, shadow, scale, squaring, pairing] = passes;
        Self {
            lower,
            upper,
            residual,
            shadow: Pass {
                transposes: true,
                ..shadow
            },
            scale,
            squaring,
            pairing,
            vectors,
        }
    }

    /// Those that have blocks.
    pub fn sweeps(&self) -> [&Pass; 5] {
        [
            &self.lower,
            &self.upper,
            &self.residual,
            &self.shadow,
            &self.scale,
        ]
    }

    /// What one run of each account's sweep does.
    pub fn workloads(&self) -> [(Account, Workload); 3] {
        [
            (Account::Lower, self.lower.workload),
            (Account::Upper, self.upper.workload),
            (Account::Product, self.residual.workload),
        ]
    }
}

/// A solve for `x` from zero, given the right-hand side in `r`.
pub struct SplitForm<'a> {
    passes: &'a Passes,
    at: Scalars,
    /// The square of the true residual over that of the iterated one, as a running mean.
    ratio: Register,
    /// An estimate of at most this leads to a look at the true residual.
    near: Register,
    half: Register,
    /// `s.s`, kept from the first half for the second.
    s_s: Register,
    scratch: [Register; 2],
}

impl<'a> SplitForm<'a> {
    pub fn new(passes: &'a Passes, program: &mut Program, at: Scalars) -> Self {
        let near = program.variable(MARGIN);
        program.compute(near, near, Multiply, at.squared_goal);
        Self {
            passes,
            at,
            near,
            ratio: program.variable(FIRST_RATIO),
            half: program.variable(0.5),
            s_s: program.variable(0.0),
            scratch: [(); 2].map(|()| program.variable(0.0)),
        }
    }

    /// `output` is the operator times `input`, whose upper sweep goes to each of `swept`. The even
    /// totals then hold its product with `partner`, and the odd ones its square.
    fn operate(
        &self,
        program: &mut Program,
        [input, partner]: [Vector; 2],
        swept: &[Vector],
        output: Vector,
    ) {
        let Vectors { u, z, .. } = self.passes.vectors;
        program.account(Account::Upper);
        program.sweep(&self.passes.upper, input, swept);
        program.account(Account::Lower);
        program.side(Side::Partner, partner);
        let outputs = &[output, u][..1 + usize::from(self.passes.lower.gathers_output)];
        program.sweep_from(&self.passes.lower, input, z, outputs);
        program.account(Account::Vector);
    }

    /// Adds up every `step`th total from `first`.
    fn total(&self, program: &mut Program, target: Register, first: usize, step: usize) {
        program.totals(target, (first..TOTALS).step_by(step), self.scratch[0]);
    }

    /// `s` is the sum of `terms`, and `square` its product with itself.
    fn set_s(&self, program: &mut Program, terms: &[(Register, Vector)], square: Register) {
        let Passes {
            squaring, vectors, ..
        } = self.passes;
        program.combine(squaring, vectors.s, terms, self.at.zero);
        self.total(program, square, 0, 1);
    }

    fn combine(&self, program: &mut Program, output: Vector, terms: &[(Register, Vector)]) {
        program.combine(&self.passes.squaring, output, terms, self.at.zero);
    }

    /// A register that holds `-value`, until the next call.
    fn negated(&self, program: &mut Program, value: Register) -> Register {
        program.compute(self.scratch[1], self.at.zero, Subtract, value);
        self.scratch[1]
    }
}

impl Form for SplitForm<'_> {
    /// With `r0 = (I + L')^T b`, the BiCG process within is that of the plain form.
    fn start(&self, program: &mut Program, r0_r0: Register) {
        let (
            Vectors {
                r, w, p, s, r0, z, ..
            },
            Scalars { one, rho, .. },
        ) = (self.passes.vectors, self.at);
        let ratio = self.scratch[1];
        self.set_s(program, &[(one, r)], rho);
        program.sweep(&self.passes.shadow, s, &[r0]);
        self.total(program, r0_r0, 0, 1);
        self.combine(program, w, &[]);
        self.combine(program, z, &[]);
        program.side(Side::Partner, s);
        program.sweep_from(&self.passes.lower, s, z, &[p, r]);
        self.total(program, ratio, 1, 2);
        program.compute(ratio, rho, Divide, ratio);
        program.if_at_most(ratio, self.ratio, |program| {
            program.compute(self.ratio, ratio, Multiply, one)
        });
    }

    fn first_product(&self, program: &mut Program, r0_v: Register) {
        let Vectors { p, r0, v, y, z, .. } = self.passes.vectors;
        self.operate(program, [p, r0], &[z, y], v);
        self.total(program, r0_v, 0, 2);
    }

    fn first_update(&self, program: &mut Program, s_s: Register) {
        let Vectors { r, v, .. } = self.passes.vectors;
        let of_v = self.negated(program, self.at.alpha);
        self.set_s(program, &[(self.at.one, r), (of_v, v)], self.s_s);
        program.compute(s_s, self.s_s, Multiply, self.at.one);
    }

    fn second_product(&self, program: &mut Program, [t_s, t_t]: [Register; 2]) {
        let Vectors { s, t, z, .. } = self.passes.vectors;
        self.operate(program, [s, s], &[z], t);
        self.total(program, t_s, 0, 2);
        self.total(program, t_t, 1, 2);
    }

    fn second_update(&self, program: &mut Program, t_s: Register, [r_r, r0_r]: [Register; 2]) {
        let Vectors {
            r,
            w,
            t,
            y,
            s,
            r0,
            z,
            ..
        } = self.passes.vectors;
        let Scalars {
            one,
            zero,
            alpha,
            omega,
            ..
        } = self.at;
        // A pass takes one dot product, so this one comes from `r` being orthogonal to `t`.
        program.compute(r_r, omega, Multiply, t_s);
        program.compute(r_r, self.s_s, Subtract, r_r);
        self.combine(program, w, &[(one, w), (alpha, y), (omega, z)]);
        let of_t = self.negated(program, omega);
        program.side(Side::Partner, r0);
        program.combine(&self.passes.pairing, r, &[(one, s), (of_t, t)], zero);
        self.total(program, r0_r, 0, 1);
    }

    fn turn(&self, program: &mut Program, of_p: Register, of_v: Register) {
        let Vectors { r, v, p, .. } = self.passes.vectors;
        self.combine(program, p, &[(self.at.one, r), (of_v, v), (of_p, p)]);
    }

    fn true_square(&self, program: &mut Program, iterated: Register, at: Iterate) -> Register {
        let (Vectors { r, s, .. }, square) = (self.passes.vectors, self.scratch[1]);
        program.compute(square, iterated, Multiply, self.ratio);
        program.if_at_most(square, self.near, |program| {
            if at == Iterate::Whole {
                self.set_s(program, &[(self.at.one, r)], iterated);
            }
            program.account(Account::Product);
            program.sweep(&self.passes.residual, s, &[]);
            program.account(Account::Vector);
            self.total(program, square, 0, 1);
            let (seen, ratio) = (self.scratch[0], self.ratio);
            program.compute(seen, square, Divide, iterated);
            program.compute(ratio, ratio, Add, seen);
            program.compute(ratio, ratio, Multiply, self.half);
        });
        square
    }

    fn carried(&self) -> Vec<Register> {
        vec![self.ratio]
    }

    fn parked(&self) -> Vec<[Vector; 2]> {
        let Vectors { p, r0, parking, .. } = self.passes.vectors;
        let pairs = [p, r0].into_iter().zip(parking.into_iter().flatten());
        pairs.map(Into::into).collect()
    }

    fn copy(&self, program: &mut Program, from: Vector, to: Vector) {
        self.combine(program, to, &[(self.at.one, from)]);
    }

    fn complete_half(&self, program: &mut Program) {
        let Vectors { w, y, .. } = self.passes.vectors;
        self.combine(program, w, &[(self.at.one, w), (self.at.alpha, y)]);
    }

    fn finish(&self, program: &mut Program) {
        let Vectors { x, w, z, .. } = self.passes.vectors;
        program.account(Account::Setup);
        self.copy(program, w, z);
        program.sweep(&self.passes.scale, z, &[x]);
    }
}
