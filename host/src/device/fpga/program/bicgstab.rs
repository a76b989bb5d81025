//! The loop of [`crate::method::bicgstab`] as a program. A [`Form`] does its vector work.

use ilufab_rdf::program::Opcode::{Divide, Multiply, Subtract};

use super::writer::{Label, Program, Register};
use crate::device::fpga::space::Vector;
use crate::method::run::{End, Stop};

/// The ends of a run, by the code with which it halts.
pub const ENDS: [End; 4] = [End::Breakdown, End::NotFinite, End::Limit, End::Reached];

/// The code with which a leg halts if the run goes on.
pub const PAUSED: usize = ENDS.len();

/// The part of a run that is one launch.
pub struct Leg {
    pub stop: Stop,
    /// After so many it pauses, and logs the scalars that the next leg needs.
    pub iterations: usize,
    /// Those of the leg before.
    pub carried: Option<Vec<f64>>,
}

/// The registers that the loop shares with its form.
#[derive(Clone, Copy)]
pub struct Scalars {
    pub zero: Register,
    pub one: Register,
    pub squared_goal: Register,
    pub rho: Register,
    pub alpha: Register,
    pub omega: Register,
}

/// Whether the iterate still lacks the step along `p`.
#[derive(Clone, Copy, PartialEq)]
pub enum Iterate {
    Half,
    Whole,
}

/// The steps that touch vectors. Each leaves its dot products in the registers named after them.
pub trait Form {
    /// Whether the first iterate may already meet the goal.
    fn has_guess(&self) -> bool {
        false
    }

    /// Sets `r`, its copy `p`, the shadow `r0`, and `rho = r0.r`, which is the true residual's square.
    fn start(&self, program: &mut Program, r0_r0: Register);

    /// `v` is the operator times `p`.
    fn first_product(&self, program: &mut Program, r0_v: Register);

    /// `s = r - alpha v`
    fn first_update(&self, program: &mut Program, s_s: Register);

    /// `t` is the operator times `s`.
    fn second_product(&self, program: &mut Program, t_s_and_t_t: [Register; 2]);

    /// `r = s - omega t`, and the iterate takes both steps.
    fn second_update(&self, program: &mut Program, t_s: Register, r_r_and_r0_r: [Register; 2]);

    /// `p = r + of_p p + of_v v`
    fn turn(&self, program: &mut Program, of_p: Register, of_v: Register);

    /// A register with the square of the unpreconditioned residual, given that of the iterated one.
    /// Above the goal it may be an estimate.
    fn true_square(&self, _: &mut Program, iterated: Register, _: Iterate) -> Register {
        iterated
    }

    /// The iterate takes the step along `p` alone.
    fn complete_half(&self, program: &mut Program);

    /// Turns the iterate into `x`.
    fn finish(&self, _: &mut Program) {}

    /// Its own registers that must last from one iteration to the next.
    fn carried(&self) -> Vec<Register> {
        Vec::new()
    }

    /// Pairs of a vector on chip that must last too, and its place on the board during a pause.
    fn parked(&self) -> Vec<[Vector; 2]> {
        Vec::new()
    }

    /// `to = from`
    fn copy(&self, program: &mut Program, from: Vector, to: Vector);
}

/// A program that logs the residual's square after each half step, and halts with a code of [`ENDS`]
/// or with [`PAUSED`].
pub fn solve<F: Form>(leg: &Leg, form: impl FnOnce(&mut Program, Scalars) -> F) -> Program {
    let mut program = Program::default();
    let solve = Solve::new(&mut program, leg.stop, form);
    let (left, Scalars { zero, one, .. }) = (program.variable(leg.iterations as f64), solve.at);
    match &leg.carried {
        None => solve.start(&mut program),
        Some(values) => solve.resume(&mut program, values),
    }
    program.repeat(|program| {
        solve.first_half(program);
        solve.second_half(program);
        program.compute(left, left, Subtract, one);
        program.if_at_most(left, zero, |program| solve.pause(program));
    });
    program
}

/// The loop's own registers.
struct Solve<F> {
    form: F,
    at: Scalars,
    largest: Register,
    largest_subnormal: Register,
    half_steps_left: Register,
    /// `eps^2 r0.r0`
    noise: Register,
    scratch: [Register; 4],
    /// For each of [`ENDS`], the way out from each [`Iterate`].
    exits: Vec<[Label; 2]>,
}

impl<F: Form> Solve<F> {
    fn new(
        program: &mut Program,
        stop: Stop,
        form: impl FnOnce(&mut Program, Scalars) -> F,
    ) -> Self {
        let at = Scalars {
            zero: program.variable(0.0),
            one: program.variable(1.0),
            squared_goal: program.variable(stop.residual.powi(2)),
            rho: program.variable(0.0),
            alpha: program.variable(0.0),
            omega: program.variable(0.0),
        };
        let (form, mut exits) = (form(program, at), Vec::new());
        program.skip(|program| {
            for code in 0..ENDS.len() {
                let half = program.label();
                form.complete_half(program);
                exits.push([half, program.label()]);
                form.finish(program);
                program.halt(code);
            }
        });
        Self {
            form,
            at,
            exits,
            largest: program.variable(f64::MAX),
            largest_subnormal: program.variable(f64::MIN_POSITIVE.next_down()),
            half_steps_left: program.variable(stop.half_steps as f64),
            noise: program.variable(f64::EPSILON.powi(2)),
            scratch: std::array::from_fn(|_| program.variable(0.0)),
        }
    }

    fn start(&self, program: &mut Program) {
        let Scalars {
            rho, squared_goal, ..
        } = self.at;
        let r0_r0 = self.scratch[0];
        self.form.start(program, r0_r0);
        program.compute(self.noise, self.noise, Multiply, r0_r0);
        self.check_finite(program, rho, Iterate::Whole);
        if self.form.has_guess() {
            program.jump_if_at_most(rho, squared_goal, self.exit(End::Reached, Iterate::Whole));
        }
    }

    fn carried(&self) -> impl Iterator<Item = Register> {
        [self.at.rho, self.noise]
            .into_iter()
            .chain(self.form.carried())
    }

    fn pause(&self, program: &mut Program) {
        for [on_chip, on_board] in self.form.parked() {
            self.form.copy(program, on_chip, on_board);
        }
        self.carried().for_each(|register| program.log(register));
        program.halt(PAUSED);
    }

    fn resume(&self, program: &mut Program, values: &[f64]) {
        for [on_chip, on_board] in self.form.parked() {
            self.form.copy(program, on_board, on_chip);
        }
        (self.carried().zip(values)).for_each(|(register, &value)| program.set(register, value));
    }

    fn first_half(&self, program: &mut Program) {
        let [r0_v, s_s, ..] = self.scratch;
        self.form.first_product(program, r0_v);
        self.quotient(program, self.at.alpha, [self.at.rho, r0_v], Iterate::Whole);
        self.form.first_update(program, s_s);
        self.test(program, s_s, Iterate::Half);
    }

    fn second_half(&self, program: &mut Program) {
        let [t_s, t_t, r_r, next_rho] = self.scratch;
        self.form.second_product(program, [t_s, t_t]);
        self.quotient(program, self.at.omega, [t_s, t_t], Iterate::Half);
        self.form.second_update(program, t_s, [r_r, next_rho]);
        self.test(program, r_r, Iterate::Whole);

        let square = self.scratch[0];
        program.compute(square, next_rho, Multiply, next_rho);
        program.compute(r_r, r_r, Multiply, self.noise);
        program.jump_if_at_most(square, r_r, self.exit(End::Breakdown, Iterate::Whole));
        self.turn(program, next_rho);
    }

    /// `p = r + beta (p - omega v)`
    fn turn(&self, program: &mut Program, next_rho: Register) {
        let Scalars {
            zero,
            one,
            rho,
            alpha,
            omega,
            ..
        } = self.at;
        let [beta, of_v, ..] = self.scratch;
        program.compute(beta, next_rho, Divide, rho);
        program.compute(of_v, alpha, Divide, omega);
        program.compute(beta, beta, Multiply, of_v);
        program.compute(of_v, beta, Multiply, omega);
        program.compute(of_v, zero, Subtract, of_v);
        self.form.turn(program, beta, of_v);
        program.compute(rho, next_rho, Multiply, one);
    }

    /// A step length, which must be a normal number.
    fn quotient(&self, program: &mut Program, target: Register, parts: [Register; 2], at: Iterate) {
        for part in parts {
            self.check_finite(program, part, at);
        }
        program.compute(target, parts[0], Divide, parts[1]);
        let breakdown = self.exit(End::Breakdown, at);
        program.if_above(target, self.largest, |program| program.jump(breakdown));
        program.jump_if_at_most(target, self.largest_subnormal, breakdown);
    }

    /// The stop test after a half step.
    fn test(&self, program: &mut Program, iterated: Register, at: Iterate) {
        let square = self.form.true_square(program, iterated, at);
        self.check_finite(program, square, at);
        program.log(square);
        program.jump_if_at_most(square, self.at.squared_goal, self.exit(End::Reached, at));
        let left = self.half_steps_left;
        program.compute(left, left, Subtract, self.at.one);
        program.jump_if_at_most(left, self.at.zero, self.exit(End::Limit, at));
    }

    fn check_finite(&self, program: &mut Program, value: Register, at: Iterate) {
        let exit = self.exit(End::NotFinite, at);
        program.if_above(value, self.largest, |program| program.jump(exit));
    }

    fn exit(&self, end: End, at: Iterate) -> Label {
        self.exits[ENDS.iter().take_while(|&&other| other != end).count()][at as usize]
    }
}
