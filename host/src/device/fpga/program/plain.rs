//! The passes and vectors of the plain form, which applies `M^-1` and then `A`, and BiCGStab's steps
//! in it.
//!
//! An iteration runs six sweeps and eight vector passes. A vector pass reads one vector from each
//! port, and a sweep gathers from port 2; that decides where each vector lies.

use ilufab_rdf::native::Direction::{Backward, Forward};
use ilufab_rdf::native::Placement;
use ilufab_rdf::program::Opcode::Subtract;
use ilufab_rdf::report::Account;

use super::bicgstab::{Form, Scalars};
use super::pressure::FirstStage;
use super::writer::{Program, Register};
use crate::device::fpga::space::{Pass, Space, Vector, Workload};

/// The passes and vectors of a solve.
pub struct Map {
    pub lower: Pass,
    pub upper: Pass,
    pub product: Pass,
    pub combine: Pass,
    pub dot: Pass,
    pub vectors: Vectors,
    pub wells: Option<WellPasses>,
    /// What BiCGStab runs before the sweeps, with CPR, or in their place, with multigrid alone.
    pub first_stage: Option<FirstStage>,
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
    /// What one run of each account's sweeps does.
    pub fn workloads(&self) -> [(Account, Workload); 3] {
        let mut product = self.product.workload;
        if let Some(wells) = &self.wells {
            product.add(1, wells.inward.workload);
            product.add(1, wells.outward.workload);
        }
        (self.first_stage.iter()).for_each(|stage| stage.add_workload(&mut product));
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

/// A solve for `x`, given the right-hand side in `r` and, with a guess, a first `x` in `z`.
pub struct PlainForm<'a> {
    map: &'a Map,
    at: Scalars,
    has_guess: bool,
    negated: Register,
}

impl<'a> PlainForm<'a> {
    pub fn new(map: &'a Map, program: &mut Program, at: Scalars, has_guess: bool) -> Self {
        Self {
            map,
            at,
            has_guess,
            negated: program.variable(0.0),
        }
    }

    fn precondition_and_operate(
        &self,
        program: &mut Program,
        input: Vector,
        applied: &[Vector],
        output: Vector,
    ) {
        match &self.map.first_stage {
            None => self.map.precondition(program, input, applied),
            Some(stage) if stage.columns.is_none() => stage.run(program, input, applied),
            Some(stage) => self.two_stages(program, stage, input, applied),
        }
        program.account(Account::Product);
        self.map.operate(program, self.map.vectors.z, output);
        program.account(Account::Vector);
    }

    /// Each of `applied`, of which `z` is the first, becomes `x1 + M^-1 (input - A x1)`.
    fn two_stages(
        &self,
        program: &mut Program,
        stage: &FirstStage,
        input: Vector,
        applied: &[Vector],
    ) {
        let (z, one) = (self.map.vectors.z, self.at.one);
        stage.run(program, input, &[stage.x1]);
        program.account(Account::Vector);
        self.subtract(program, stage.rest, input, one, stage.image);
        self.map.precondition(program, stage.rest, &[z]);
        program.account(Account::Vector);
        for &output in applied.iter().rev() {
            self.combine(program, output, &[(one, z), (one, stage.x1)]);
        }
    }

    fn combine(&self, program: &mut Program, output: Vector, terms: &[(Register, Vector)]) {
        program.combine(&self.map.combine, output, terms, self.at.zero);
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
        program.compute(self.negated, self.at.zero, Subtract, factor);
        self.combine(program, output, &[(self.at.one, a), (self.negated, b)]);
    }
}

impl Form for PlainForm<'_> {
    fn has_guess(&self) -> bool {
        self.has_guess
    }

    fn start(&self, program: &mut Program, r0_r0: Register) {
        let (
            Vectors {
                x, r, v, p, z, r0, ..
            },
            one,
        ) = (self.map.vectors, self.at.one);
        if self.has_guess {
            self.map.operate(program, z, v);
            self.subtract(program, r, r, one, v);
            self.copy(program, z, x);
        } else {
            self.combine(program, x, &[]);
        }
        self.copy(program, r, r0);
        self.copy(program, r, p);
        program.dots(&self.map.dot, r, &[(self.at.rho, r), (r0_r0, r)]);
    }

    fn first_product(&self, program: &mut Program, r0_v: Register) {
        let Vectors { v, p, z, r0, y, .. } = self.map.vectors;
        self.precondition_and_operate(program, p, &[z, y], v);
        program.dots(&self.map.dot, r0, &[(r0_v, v)]);
    }

    fn first_update(&self, program: &mut Program, s_s: Register) {
        let Vectors { r, v, s, .. } = self.map.vectors;
        self.subtract(program, s, r, self.at.alpha, v);
        program.dots(&self.map.dot, s, &[(s_s, s)]);
    }

    fn second_product(&self, program: &mut Program, [t_s, t_t]: [Register; 2]) {
        let Vectors { z, s, t, .. } = self.map.vectors;
        self.precondition_and_operate(program, s, &[z], t);
        program.dots(&self.map.dot, t, &[(t_s, s), (t_t, t)]);
    }

    fn second_update(&self, program: &mut Program, _: Register, [r_r, r0_r]: [Register; 2]) {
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
        let Scalars {
            one, alpha, omega, ..
        } = self.at;
        self.combine(program, x, &[(one, x), (alpha, y), (omega, z)]);
        self.subtract(program, r, s, omega, t);
        program.dots(&self.map.dot, r, &[(r_r, r), (r0_r, r0)]);
    }

    fn turn(&self, program: &mut Program, of_p: Register, of_v: Register) {
        let Vectors { r, v, p, .. } = self.map.vectors;
        self.combine(program, p, &[(self.at.one, r), (of_v, v), (of_p, p)]);
    }

    fn copy(&self, program: &mut Program, from: Vector, to: Vector) {
        self.combine(program, to, &[(self.at.one, from)]);
    }

    fn complete_half(&self, program: &mut Program) {
        let Vectors { x, y, .. } = self.map.vectors;
        self.combine(program, x, &[(self.at.one, x), (self.at.alpha, y)]);
    }
}
