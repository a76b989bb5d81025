//! BiCGStab's steps with CPR.
//!
//! The preconditioner's answer is `x1 + y`, where `y` is the sweep of `r - A x1`. Its product is
//! then `A x1`, which is at hand, plus `A y`, whose upper half shares a pass with the sweep.

use std::array::from_fn;
use std::ops::Range;

use super::stage::Stage;
use crate::device::cpu::buffer::{Buffer, View};
use crate::device::cpu::engine::Engine;
use crate::device::cpu::kernels::SweepFn;
use crate::device::cpu::layout::Layout;
use crate::device::cpu::rows::Rows;
use crate::device::cpu::schedule::Flow;
use crate::device::cpu::sweep::Operands;
use crate::device::cpu::team::{NO_SUMS, Sums};
use crate::device::cpu::vector::{add_scaled, dot};
use crate::device::vectorised::vectorised;
use crate::error::Result;
use crate::method::bicgstab::Steps;
use crate::method::term::Term;
use crate::sparse::wells::Wells;

#[derive(Clone, Copy)]
enum Vector {
    X,
    /// `r`, or `s` between the half steps.
    R,
    R0,
    P,
    V,
    T,
    /// The latest sweep.
    Y,
    /// The latest `A x1`.
    Image,
}
use Vector::*;

/// Room for every [`Vector`].
pub struct Vectors {
    values: Buffer<f64>,
    length: usize,
    stride: usize,
}

impl Vectors {
    pub fn new(length: usize) -> Result<Self> {
        // Vectors start at different places in a page, or they would share their cache sets.
        let stride = length.next_multiple_of(512) + 56;
        let values = Buffer::new(stride * (Image as usize + 1))?;
        Ok(Self {
            values,
            length,
            stride,
        })
    }

    fn place(&self, vector: Vector) -> Range<usize> {
        vector as usize * self.stride..vector as usize * self.stride + self.length
    }

    fn whole<const N: usize>(&mut self, vectors: [Vector; N]) -> [&mut [f64]; N] {
        let places = vectors.map(|vector| self.place(vector));
        (self.values.values_mut().get_disjoint_mut(places)).expect("the vectors differ")
    }

    fn view(&self, vector: Vector) -> View<'_> {
        self.values.view().part(self.place(vector))
    }
}

/// One task of a pass, which owns its rows of every vector.
struct Task<'a> {
    layout: &'a Layout,
    order: &'a Rows,
    stage: &'a Stage<'a>,
    vectors: &'a Vectors,
    rows: Range<usize>,
}

impl Task<'_> {
    #[inline(always)]
    fn parts<const N: usize>(&mut self, vectors: [Vector; N]) -> [&mut [f64]; N] {
        let named = (vectors.iter()).fold(0, |set, &name| set | 1_u32 << name as u32);
        assert_eq!(named.count_ones() as usize, N);
        let span = self.order.span(&self.rows);
        // SAFETY: the vectors differ, and the task owns these rows. Other tasks read only `y`, in
        // a sweep, and after this task.
        from_fn(|i| unsafe { self.vectors.view(vectors[i]).slice(span.clone()) })
    }

    /// # Safety
    /// The pass flows the kernel's way.
    unsafe fn sweep(&mut self, kernel: SweepFn, product: Vector) {
        let operands = Operands {
            product: self.vectors.view(product),
            ..Operands::in_place(self.vectors.view(Y))
        };
        // SAFETY: the engine chose the kernel for this layout, and the flow makes final what it reads.
        unsafe { kernel(self.layout, self.rows.clone(), operands) }
    }

    /// Makes a vector the next one to be preconditioned.
    fn restrict(&mut self, vector: Vector) {
        let (stage, order, rows) = (self.stage, self.order, self.rows.clone());
        // SAFETY: the task owns its rows.
        unsafe { stage.restrict(order, &rows, self.parts([vector])[0]) };
    }

    /// `x += step (x1 + y)` and `r -= step product`.
    fn advance(&mut self, step: f64, product: Vector) {
        let (stage, order, rows) = (self.stage, self.order, self.rows.clone());
        let [x, y, r, product] = self.parts([X, Y, R, product]);
        add_scaled(x, step, y);
        stage.add_pressure(order, &rows, step, x);
        add_scaled(r, -step, product);
    }
}

/// One run.
pub struct CprSteps<'a, 'b> {
    term: Option<&'a mut Term<'b>>,
    engine: &'a mut Engine,
    layout: &'a Layout,
    wells: &'a Wells,
    stage: Stage<'a>,
    vectors: &'a mut Vectors,
}

impl<'a, 'b> CprSteps<'a, 'b> {
    /// # Safety
    /// All was made for the engine, and nothing writes the layout.
    pub unsafe fn new(
        engine: &'a mut Engine,
        (layout, wells): (&'a Layout, &'a Wells),
        stage: Stage<'a>,
        vectors: &'a mut Vectors,
    ) -> Self {
        Self {
            engine,
            layout,
            wells,
            stage,
            vectors,
            term: None,
        }
    }

    /// With this added to the operator.
    pub fn with_term(self, term: &'a mut Term<'b>) -> Self {
        let term = Some(term);
        Self { term, ..self }
    }

    /// `sum += T y`
    fn add_term(&mut self, sum: Vector) {
        if let Some(term) = &mut self.term {
            let [y, sum] = self.vectors.whole([Y, sum]);
            self.engine.rows.add_term(term, y, sum);
        }
    }

    fn pass(&mut self, flow: Flow, work: impl Fn(Task) -> Sums + Sync) -> Sums {
        let (layout, order) = (self.layout, &self.engine.rows);
        let (stage, vectors) = (&self.stage, &*self.vectors);
        self.engine.team.run(flow, &|rows| {
            work(Task {
                layout,
                order,
                stage,
                vectors,
                rows,
            })
        })
    }

    /// `product = A M^-1 input`, for the input that was restricted last. Returns what `measure` sums.
    fn half_step(
        &mut self,
        [input, product]: [Vector; 2],
        measure: impl Fn(&mut Task) -> Sums + Sync,
    ) -> Sums {
        let kernels = &self.engine.kernels;
        let (lower, upper) = (kernels.solve_lower, kernels.solve_multiply_upper);
        let multiply_lower = kernels.multiply_lower;
        self.stage.cycle.run(self.engine);
        (self.stage).multiply(self.engine, self.vectors.whole([Image])[0]);
        if self.term.is_some() {
            self.pass(Flow::Free, |mut task| {
                let (stage, order, rows) = (task.stage, task.order, task.rows.clone());
                let [x1] = task.parts([Y]);
                x1.fill(0.0);
                stage.add_pressure(order, &rows, 1.0, x1);
                NO_SUMS
            });
            self.add_term(Image);
        }
        self.pass(Flow::Down, |mut task| {
            let [y, input, image] = task.parts([Y, input, Image]);
            vectorised(
                #[inline(always)]
                || (y.iter_mut().zip(input).zip(image)).for_each(|((y, a), b)| *y = *a - *b),
            );
            // SAFETY: both go down.
            unsafe { task.sweep(lower, product) };
            NO_SUMS
        });
        self.pass(Flow::Up, |mut task| {
            // SAFETY: both go up.
            unsafe { task.sweep(upper, product) };
            NO_SUMS
        });
        let [y, sum] = self.vectors.whole([Y, product]);
        self.wells.subtract_product(y, sum);
        self.add_term(product);
        self.pass(Flow::Free, |mut task| {
            // SAFETY: `y` is final.
            unsafe { task.sweep(multiply_lower, product) };
            let [sum, image] = task.parts([product, Image]);
            add_scaled(sum, 1.0, image);
            measure(&mut task)
        })
    }
}

impl Steps for CprSteps<'_, '_> {
    fn start(&mut self, b: &[f64]) -> Result<f64> {
        Ok(self.pass(Flow::Free, |mut task| {
            let (order, rows) = (task.order, task.rows.clone());
            let [r, r0, p, x] = task.parts([R, R0, P, X]);
            order.gather(&rows, b, r);
            r0.copy_from_slice(r);
            p.copy_from_slice(r);
            x.fill(0.0);
            let square = dot(r, r);
            task.restrict(P);
            [square, 0.0]
        })[0])
    }

    fn first_product(&mut self) -> Result<f64> {
        Ok(self.half_step([P, V], |task| {
            let [r0, v] = task.parts([R0, V]);
            [dot(r0, v), 0.0]
        })[0])
    }

    fn update_s(&mut self, alpha: f64) -> Result<f64> {
        Ok(self.pass(Flow::Free, |mut task| {
            task.advance(alpha, V);
            task.restrict(R);
            let [s] = task.parts([R]);
            [dot(s, s), 0.0]
        })[0])
    }

    fn second_product(&mut self) -> Result<[f64; 2]> {
        Ok(self.half_step([R, T], |task| {
            let [s, t] = task.parts([R, T]);
            [dot(t, s), dot(t, t)]
        }))
    }

    fn update_x_r(&mut self, _alpha: f64, omega: f64) -> Result<[f64; 2]> {
        Ok(self.pass(Flow::Free, |mut task| {
            task.advance(omega, T);
            let [r, r0] = task.parts([R, R0]);
            [dot(r, r), dot(r0, r)]
        }))
    }

    fn update_p(&mut self, beta: f64, omega: f64) -> Result<()> {
        self.pass(Flow::Free, |mut task| {
            let [p, r, v] = task.parts([P, R, V]);
            let turn = |((p, r), v): ((&mut f64, &f64), &f64)| *p = r + beta * (*p - omega * v);
            vectorised(
                #[inline(always)]
                || p.iter_mut().zip(&*r).zip(&*v).for_each(turn),
            );
            task.restrict(P);
            NO_SUMS
        });
        Ok(())
    }

    /// `x` has taken each step already.
    fn finish(&mut self, _alpha: Option<f64>, result: &mut [f64]) -> Result<()> {
        let result = View::of(result);
        self.pass(Flow::Free, |mut task| {
            let (order, rows) = (task.order, task.rows.clone());
            // SAFETY: each row belongs to one task.
            unsafe { order.scatter(&rows, task.parts([X])[0], result) };
            NO_SUMS
        });
        Ok(())
    }
}
