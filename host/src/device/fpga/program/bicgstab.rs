//! The loop of [`crate::method::bicgstab`] as one program, and the map of passes and vectors.
//!
//! An iteration runs six sweeps and eight vector passes. A vector pass reads one vector from each
//! port, and a sweep gathers from port 2; that decides where each vector lies.

use ilufab_rdf::native::Direction::{Backward, Forward};
use ilufab_rdf::native::Placement;
use ilufab_rdf::program::Opcode::{Divide, Multiply, Subtract};
use ilufab_rdf::report::Account;

use super::writer::{Program, Register};
use crate::device::fpga::space::{Pass, Space, Vector, Workload};
use crate::method::run::{End, Stop};

/// The ends of a run, by the code with which it halts.
pub const ENDS: [End; 4] = [End::Breakdown, End::NotFinite, End::Limit, End::Reached];

/// The passes and vectors of a solve.
pub struct Map {
    pub lower: Pass,
    pub upper: Pass,
    pub product: Pass,
    pub combine: Pass,
    pub dot: Pass,
    pub vectors: Vectors,
    pub wells: Option<WellPasses>,
}

/// What the product goes through if there are wells.
#[derive(Clone)]
pub struct WellPasses {
    pub inward: Pass,
    pub outward: Pass,
    /// The product with the matrix, followed by `unknowns`.
    pub extended: Vector,
    pub unknowns: Vector,
}

/// Named as in the literature. `w` lies between the two sweeps of an apply.
#[derive(Clone, Copy)]
pub struct Vectors {
    pub x: Vector,
    pub r: Vector,
    pub v: Vector,
    pub p: Vector,
    pub z: Vector,
    r0: Vector,
    s: Vector,
    t: Vector,
    w: Vector,
    y: Vector,
}

impl Vectors {
    pub fn new(space: &mut Space, placement: &Placement) -> Self {
        let mut on = |port, direction| space.vector(placement, port, direction);
        Self {
            x: on(0, Backward),
            r: on(0, Forward),
            v: on(1, Forward),
            t: on(1, Forward),
            y: on(1, Backward),
            p: on(2, Forward),
            r0: on(2, Forward),
            s: on(2, Forward),
            w: on(2, Forward),
            z: on(2, Backward),
        }
    }

    /// Those that can serve other methods, since no single sweep uses them.
    pub fn on_the_gather_port(&self) -> Vec<Vector> {
        vec![self.p, self.r0, self.s, self.z]
    }

    /// One on each of the first two ports.
    pub fn off_the_gather_port(&self) -> [Vector; 2] {
        [self.r, self.v]
    }
}

impl Map {
    /// Solves for `x`, given the right-hand side in `r` and, with `guess`, a first `x` in `z`. It
    /// logs `r.r` after each half step, and halts with a code of [`ENDS`].
    pub fn solve(&self, stop: Stop, guess: bool) -> Program {
        let mut program = Program::default();
        let solve = Solve::new(self, &mut program, stop);
        solve.start(&mut program, guess);
        program.repeat(|program| {
            solve.first_half(program);
            solve.second_half(program);
        });
        program
    }

    /// What one run of each account's sweeps does.
    pub fn workloads(&self) -> [(Account, Workload); 3] {
        let mut product = self.product.workload;
        if let Some(wells) = &self.wells {
            product.add(1, wells.inward.workload);
            product.add(1, wells.outward.workload);
        }
        [
            (Account::Lower, self.lower.workload),
            (Account::Upper, self.upper.workload),
            (Account::Product, product),
        ]
    }

    /// Each of `outputs` becomes `M^-1 input`.
    pub fn precondition(&self, program: &mut Program, input: Vector, outputs: &[Vector]) {
        program.account(Account::Lower);
        program.sweep(&self.lower, input, &[self.vectors.w]);
        program.account(Account::Upper);
        program.sweep(&self.upper, self.vectors.w, outputs);
    }

    /// `output = A z`, with the wells.
    pub fn operate(&self, program: &mut Program, z: Vector, output: Vector) {
        let Some(wells) = &self.wells else {
            return program.sweep(&self.product, z, &[output]);
        };
        program.sweep(&self.product, z, &[wells.extended]);
        program.sweep(&wells.inward, z, &[wells.unknowns]);
        program.sweep(&wells.outward, wells.extended, &[output]);
    }
}

/// The loop's registers.
struct Solve<'a> {
    map: &'a Map,
    zero: Register,
    one: Register,
    largest: Register,
    largest_subnormal: Register,
    squared_goal: Register,
    half_steps_left: Register,
    /// `eps^2 r0.r0`
    noise: Register,
    rho: Register,
    alpha: Register,
    omega: Register,
    scratch: [Register; 4],
}

/// Whether `x` still lacks `alpha y`.
#[derive(Clone, Copy, PartialEq)]
enum Iterate {
    Whole,
    Half,
}

impl<'a> Solve<'a> {
    fn new(map: &'a Map, program: &mut Program, stop: Stop) -> Self {
        Self {
            map,
            zero: program.variable(0.0),
            one: program.variable(1.0),
            largest: program.variable(f64::MAX),
            largest_subnormal: program.variable(f64::MIN_POSITIVE.next_down()),
            squared_goal: program.variable(stop.residual.powi(2)),
            half_steps_left: program.variable(stop.half_steps as f64),
            noise: program.variable(f64::EPSILON.powi(2)),
            rho: program.variable(0.0),
            alpha: program.variable(0.0),
            omega: program.variable(0.0),
            scratch: std::array::from_fn(|_| program.variable(0.0)),
        }
    }

    fn start(&self, program: &mut Program, guess: bool) {
        let (
            Vectors {
                x, r, v, p, z, r0, ..
            },
            one,
        ) = (self.map.vectors, self.one);
        if guess {
            self.map.operate(program, z, v);
            self.subtract(program, r, r, one, v);
            self.combine(program, x, &[(one, z)]);
        } else {
            self.combine(program, x, &[]);
        }
        self.combine(program, r0, &[(one, r)]);
        self.combine(program, p, &[(one, r)]);
        program.dots(&self.map.dot, r, &[(self.rho, r)]);
        program.compute(self.noise, self.noise, Multiply, self.rho);
        self.check_finite(program, self.rho, Iterate::Whole);
        if guess {
            program.if_at_most(self.rho, self.squared_goal, |program| {
                self.end(program, End::Reached, Iterate::Whole);
            });
        }
    }

    fn first_half(&self, program: &mut Program) {
        let Vectors {
            r,
            v,
            p,
            z,
            r0,
            s,
            y,
            ..
        } = self.map.vectors;
        let [_, r0_v, s_s, _] = self.scratch;
        self.precondition_and_operate(program, p, &[z, y], v);
        program.dots(&self.map.dot, r0, &[(r0_v, v)]);
        self.quotient(program, self.alpha, [self.rho, r0_v], Iterate::Whole);
        self.subtract(program, s, r, self.alpha, v);
        program.dots(&self.map.dot, s, &[(s_s, s)]);
        self.test(program, s_s, Iterate::Half);
    }

    fn second_half(&self, program: &mut Program) {
        let Vectors {
            x,
            r,
            z,
            r0,
            s,
            t,
            y,
            ..
        } = self.map.vectors;
        let [_, t_s, t_t, _] = self.scratch;
        self.precondition_and_operate(program, s, &[z], t);
        program.dots(&self.map.dot, t, &[(t_s, s), (t_t, t)]);
        self.quotient(program, self.omega, [t_s, t_t], Iterate::Half);
        self.combine(
            program,
            x,
            &[(self.one, x), (self.alpha, y), (self.omega, z)],
        );
        self.subtract(program, r, s, self.omega, t);

        let [_, r_r, next_rho, square] = self.scratch;
        program.dots(&self.map.dot, r, &[(r_r, r), (next_rho, r0)]);
        self.test(program, r_r, Iterate::Whole);
        program.compute(square, next_rho, Multiply, next_rho);
        program.compute(r_r, r_r, Multiply, self.noise);
        program.if_at_most(square, r_r, |program| {
            self.end(program, End::Breakdown, Iterate::Whole);
        });
        self.turn(program, next_rho);
    }

    /// `p = r + beta (p - omega v)`
    fn turn(&self, program: &mut Program, next_rho: Register) {
        let (Vectors { r, v, p, .. }, [beta, of_v, ..]) = (self.map.vectors, self.scratch);
        program.compute(beta, next_rho, Divide, self.rho);
        program.compute(of_v, self.alpha, Divide, self.omega);
        program.compute(beta, beta, Multiply, of_v);
        program.compute(of_v, beta, Multiply, self.omega);
        program.compute(of_v, self.zero, Subtract, of_v);
        self.combine(program, p, &[(self.one, r), (of_v, v), (beta, p)]);
        program.compute(self.rho, next_rho, Multiply, self.one);
    }

    fn precondition_and_operate(
        &self,
        program: &mut Program,
        input: Vector,
        applied: &[Vector],
        output: Vector,
    ) {
        self.map.precondition(program, input, applied);
        program.account(Account::Product);
        self.map.operate(program, self.map.vectors.z, output);
        program.account(Account::Vector);
    }

    fn combine(&self, program: &mut Program, output: Vector, terms: &[(Register, Vector)]) {
        program.combine(&self.map.combine, output, terms, self.zero);
    }

    /// `output = a - factor b`
    fn subtract(
        &self,
        program: &mut Program,
        output: Vector,
        a: Vector,
        factor: Register,
        b: Vector,
    ) {
        let negated = self.scratch[0];
        program.compute(negated, self.zero, Subtract, factor);
        self.combine(program, output, &[(self.one, a), (negated, b)]);
    }

    /// A step length, which must be a normal number.
    fn quotient(&self, program: &mut Program, target: Register, parts: [Register; 2], at: Iterate) {
        for part in parts {
            self.check_finite(program, part, at);
        }
        program.compute(target, parts[0], Divide, parts[1]);
        let break_down = |program: &mut Program| self.end(program, End::Breakdown, at);
        program.if_above(target, self.largest, break_down);
        program.if_at_most(target, self.largest_subnormal, break_down);
    }

    /// The stop test after a half step.
    fn test(&self, program: &mut Program, squared_norm: Register, at: Iterate) {
        self.check_finite(program, squared_norm, at);
        program.log(squared_norm);
        program.if_at_most(squared_norm, self.squared_goal, |program| {
            self.end(program, End::Reached, at);
        });
        let left = self.half_steps_left;
        program.compute(left, left, Subtract, self.one);
        program.if_at_most(left, self.zero, |program| self.end(program, End::Limit, at));
    }

    fn check_finite(&self, program: &mut Program, value: Register, at: Iterate) {
        program.if_above(value, self.largest, |program| {
            self.end(program, End::NotFinite, at);
        });
    }

    fn end(&self, program: &mut Program, end: End, at: Iterate) {
        let Vectors { x, y, .. } = self.map.vectors;
        if at == Iterate::Half {
            self.combine(program, x, &[(self.one, x), (self.alpha, y)]);
        }
        program.halt(ENDS.iter().take_while(|&&other| other != end).count());
    }
}
