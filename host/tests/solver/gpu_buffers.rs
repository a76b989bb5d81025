//! A caller whose values and vectors lie in OpenCL buffers of its own.

use std::ffi::c_void;
use std::ops::ControlFlow;
use std::ptr::null_mut;

use ilufab::generate::Reservoir;
use ilufab::matrix::{BlockCsr, MAX_BLOCK_SIZE};
use ilufab::{BackendKind, BufferSolver, ErrorKind, Method, Options, Ordering};
use ilufab::{Precision, Precond, Report, Result, Status, opencl};
use ilufab_support::*;
use opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;

struct Caller {
    context: Context,
    queue: CommandQueue,
}

impl Caller {
    fn new() -> Self {
        let id = opencl::choose(&opencl::devices().unwrap(), None)
            .unwrap()
            .id();
        let context = Context::from_device(&Device::new(id)).unwrap();
        let queue = CommandQueue::create_default(&context, 0).unwrap();
        Self { context, queue }
    }

    fn buffer(&self, values: &[f64]) -> Buffer<f64> {
        // SAFETY: the buffer has the values' length, and the write waits.
        unsafe {
            let made = Buffer::create(&self.context, CL_MEM_READ_WRITE, values.len(), null_mut());
            let mut buffer = made.unwrap();
            (self
                .queue
                .enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, values, &[]))
            .unwrap();
            buffer
        }
    }

    fn read(&self, buffer: &Buffer<f64>) -> Vec<f64> {
        let mut values = vec![0.0; buffer.size().unwrap() / size_of::<f64>()];
        // SAFETY: likewise.
        unsafe { (self.queue).enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut values, &[]) }
            .unwrap();
        values
    }

    fn factorised(&self, a: &BlockCsr, options: Options) -> Result<BufferSolver> {
        let mut solver = analysed(self.queue.get(), a, options)?;
        self.factorise(&mut solver, a.values()).map(|()| solver)
    }

    fn factorise(&self, solver: &mut BufferSolver, values: &[f64]) -> Result<()> {
        // SAFETY: the buffer lives until the call returns.
        unsafe { solver.factorise(self.buffer(values).get()) }
    }

    fn solve(&self, solver: &mut BufferSolver, b: &[f64], x: &[f64]) -> Result<(Vec<f64>, Report)> {
        let [given, x] = [b, x].map(|vector| self.buffer(vector));
        // SAFETY: both are alive.
        let report = unsafe { solver.solve(given.get(), x.get()) }?;
        assert!(self.read(&given) == b);
        Ok((self.read(&x), report))
    }
}

fn analysed(queue: *mut c_void, a: &BlockCsr, options: Options) -> Result<BufferSolver> {
    // SAFETY: the tests pass a live queue or none.
    unsafe { BufferSolver::new(queue, a.pattern(), a.block_size(), &options) }
}

fn gpu() -> Options {
    Options::new(BackendKind::Gpu)
}

fn system() -> (BlockCsr, Vec<f64>, Vec<f64>) {
    let (a, b) = Reservoir::new([9, 8, 7]).system().unwrap();
    let zeros = vec![0.0; b.len()];
    (a, b, zeros)
}

#[test]
#[ignore = "needs an OpenCL device"]
fn buffers_give_the_bits_of_slices() {
    let caller = Caller::new();
    for (size, precond) in (1..=MAX_BLOCK_SIZE).zip([Precond::Ilu0, Precond::Dilu].repeat(3)) {
        let mut model = Reservoir::new([9, 8, 7]);
        model.block_size = size;
        let (a, b) = model.system().unwrap();
        let options = with(gpu(), |it| (it.precond, it.relaxation) = (precond, 0.5));
        let mut solver = caller.factorised(&a, options).unwrap();
        let (x, report) = caller.solve(&mut solver, &b, &vec![0.0; b.len()]).unwrap();
        let (expected, on_host) = solved(&a, &b, options);
        assert!(report.converged && x == expected, "blocks of {size}");
        assert_close(&report.history, &on_host.history, 1e-12);
        assert_close(&[report.true_reduction], &[on_host.true_reduction], 1e-10);

        let vector = caller.buffer(&b);
        // SAFETY: it is alive.
        unsafe { solver.apply(vector.get(), vector.get()) }.unwrap();
        assert!(caller.read(&vector) == apply(&a, &b, options).unwrap());
    }
}

#[test]
#[ignore = "needs an OpenCL device"]
fn one_solver_takes_new_values_at_any_scale_and_a_first_guess() {
    let (caller, (a, b, zeros)) = (Caller::new(), system());
    let mut solver = caller.factorised(&a, gpu()).unwrap();
    for (of_a, of_b) in [(3.0, 1.0), (1e20, 1e200), (1e-20, 1e-200), (1.0, 1e-290)] {
        let (a, b) = (scaled_matrix(&a, of_a), scaled(&b, of_b));
        caller.factorise(&mut solver, a.values()).unwrap();
        solver.set_goal(1e-4, 1000).unwrap();
        let (rough, first) = caller.solve(&mut solver, &b, &zeros).unwrap();
        let (x, second) = caller.solve(&mut solver, &b, &rough).unwrap();
        assert!(first.converged && second.converged, "{of_b:e}");
        let found = true_reduction(&a, &scaled(&b, of_b.recip()), &scaled(&x, of_b.recip()));
        assert_close(
            &[first.true_reduction * second.true_reduction],
            &[found],
            1e-3,
        );
    }
    let (x, report) = caller.solve(&mut solver, &zeros, &b).unwrap();
    assert!(report.converged && x == zeros);
}

#[test]
#[ignore = "needs an OpenCL device"]
fn a_goal_below_rounding_and_a_cancelled_solve_are_no_success() {
    let (caller, (a, b, zeros)) = (Caller::new(), system());
    let mut solver = caller
        .factorised(&a, with(gpu(), |it| it.tol = 1e-25))
        .unwrap();
    let (x, report) = caller.solve(&mut solver, &b, &zeros).unwrap();
    assert!(!report.converged && report.restarts > 0, "{report:?}");
    assert_solves(&a, &b, &x, 1e-10);

    let [b, x] = [&b, &zeros].map(|vector| caller.buffer(vector));
    // SAFETY: both are alive.
    let report = unsafe { solver.solve_with(b.get(), x.get(), |_| ControlFlow::Break(())) };
    assert_eq!(report.unwrap().status, Status::Cancelled);
}

#[test]
#[ignore = "needs an OpenCL device"]
fn bad_values_are_named_and_the_solver_works_on() {
    let (caller, (a, b, zeros)) = (Caller::new(), system());
    let mut solver = caller.factorised(&a, gpu()).unwrap();
    let spoilt = |values: &[f64]| [&values[1..], &[f64::NAN]].concat();
    let refused = caller.solve(&mut solver, &b, &spoilt(&zeros));
    assert_refused(refused, ErrorKind::Input, "the initial guess");
    let refused = caller.factorise(&mut solver, &spoilt(a.values()));
    assert_refused(refused, ErrorKind::Input, "NaN");
    let refused = caller.factorise(&mut solver, &scaled(a.values(), 0.0));
    assert_refused(refused, ErrorKind::Numerical, "singular");
    let refused = caller.solve(&mut solver, &b, &zeros);
    assert_refused(refused, ErrorKind::Input, "no matrix has been factorised");
    caller.factorise(&mut solver, a.values()).unwrap();
    assert_solves(
        &a,
        &b,
        &caller.solve(&mut solver, &b, &zeros).unwrap().0,
        1e-6,
    );
}

#[test]
#[ignore = "needs an OpenCL device"]
fn unfit_handles_are_refused() {
    let (caller, (a, b, _)) = (Caller::new(), system());
    assert_refused(analysed(null_mut(), &a, gpu()), ErrorKind::Input, "null");
    let unordered =
        CommandQueue::create_default(&caller.context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    if let Ok(queue) = unordered {
        assert_refused(
            analysed(queue.get(), &a, gpu()),
            ErrorKind::Input,
            "out of order",
        );
    }
    let (mut solver, other) = (caller.factorised(&a, gpu()).unwrap(), Caller::new());
    let [fit, short, foreign] = [caller.buffer(&b), caller.buffer(&b[1..]), other.buffer(&b)];
    let unfit = [
        (null_mut(), "null"),
        (short.get(), "bytes"),
        (foreign.get(), "another OpenCL context"),
    ];
    for (x, words) in unfit {
        // SAFETY: each is alive or null.
        assert_refused(
            unsafe { solver.solve(fit.get(), x) },
            ErrorKind::Input,
            words,
        );
    }
}

#[test]
fn what_needs_the_host_is_refused() {
    let (a, ..) = system();
    let refuses =
        |options, words| assert_refused(analysed(null_mut(), &a, options), ErrorKind::Input, words);
    refuses(Options::new(BackendKind::Cpu), "the gpu back end");
    refuses(with(gpu(), |it| it.device = Some(0)), "no device");
    refuses(with(gpu(), |it| it.method = Method::Gmres), "bicgstab");
    refuses(with(gpu(), |it| it.ordering = Ordering::Color), "level");
    refuses(with(gpu(), |it| it.factors = Precision::F32), "f64");
    refuses(
        with(gpu(), |it| it.precond = Precond::Cpr),
        "ilu0, dilu or none",
    );
    let crossed = BlockCsr::from_triplets(2, 1, [(0, 1, 1.0), (1, 0, 1.0)]).unwrap();
    assert_refused(
        analysed(null_mut(), &crossed, gpu()),
        ErrorKind::Input,
        "diagonal",
    );
}
