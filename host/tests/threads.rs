//! Each threaded CPU kernel on a small system, which `tests/races` runs under ThreadSanitizer.

use ilufab::generate::Reservoir;
use ilufab::matrix::{BlockCsr, MAX_BLOCK_SIZE};
use ilufab::{BackendKind, Method, Options, Ordering, Precision, Precond};
use ilufab::{Triangle, TriangularAnalysis};
use ilufab_support::{analyse, assert_close, assert_solves, on_reference, with};

/// Faults and wells make elimination update blocks off the diagonal.
fn system(block_size: usize) -> (BlockCsr, Vec<f64>) {
    let mut model = Reservoir::new([8, 8, 6]);
    (model.block_size, model.faults, model.wells) = (block_size, 2, 5);
    model.system().unwrap()
}

/// An apply, a product and a solve.
fn steps(a: &BlockCsr, b: &[f64], options: Options) -> [Vec<f64>; 3] {
    let [mut z, mut y, mut x] = [(); 3].map(|()| vec![0.0; b.len()]);
    let mut analysis = analyse(a, options).unwrap();
    // The helpers may sleep through the first pass.
    for _ in 0..4 {
        analysis.factorise(a.values()).unwrap();
    }
    let mut solver = analysis.resume(a.values()).unwrap();
    solver.apply(b, &mut z).unwrap();
    solver.product(b, &mut y).unwrap();
    assert!(solver.solve(b, &mut x).unwrap().converged);
    [z, y, x]
}

fn on_threads(threads: usize) -> Options {
    with(Options::new(BackendKind::Cpu), |options| {
        (options.threads, options.tol) = (threads, 1e-2)
    })
}

/// Several threads must give the bits of one, and those must be right.
fn compare(block_size: usize, change: impl Fn(&mut Options)) {
    let (a, b) = system(block_size);
    let [one, several] = [1, 3 + block_size % 2].map(|threads| with(on_threads(threads), &change));
    let found = steps(&a, &b, several);
    assert!(found == steps(&a, &b, one), "{several:?}");

    let [z, y, x] = found;
    let expected = ilufab_support::apply(&a, &b, on_reference(one)).unwrap();
    let is_rounded = one.factors == Precision::F32;
    assert_close(&z, &expected, if is_rounded { 1e-3 } else { 1e-10 });
    assert_close(&y, &a.times(&b), 1e-12);
    assert_solves(&a, &b, &x, one.tol);
}

#[test]
fn ilu0_at_each_block_size() {
    (1..=MAX_BLOCK_SIZE).for_each(|size| compare(size, |_| {}));
}

/// Colours leave most neighbouring tasks independent, so those run side by side.
#[test]
fn ilu0_in_colours() {
    for size in [1, 2, 3, 5] {
        compare(size, |options| options.ordering = Ordering::Color);
    }
}

#[test]
fn dilu_and_f32_factors() {
    for size in [2, 3] {
        compare(size, |options| options.precond = Precond::Dilu);
        compare(size, |options| options.factors = Precision::F32);
        compare(size, |options| {
            (options.precond, options.factors) = (Precond::Dilu, Precision::F32)
        });
    }
}

/// These run on the device's single operations, not on its fused loop.
#[test]
fn gmres_and_jacobi() {
    compare(3, |options| options.method = Method::Gmres);
    compare(1, |options| options.precond = Precond::Jacobi);
}

#[test]
fn triangular_solves() {
    for (size, triangle) in [1, 3, 5]
        .into_iter()
        .flat_map(|size| [(size, Triangle::Lower), (size, Triangle::Upper)])
    {
        let (a, b) = system(size);
        let [one, several, expected] = [on_threads(1), on_threads(3), on_reference(on_threads(1))]
            .map(|options| {
                let analysis =
                    TriangularAnalysis::new(a.pattern(), size, triangle.into(), &options);
                let (mut analysis, mut x) = (analysis.unwrap(), vec![0.0; b.len()]);
                let mut solver = analysis.update(a.values()).unwrap();
                solver.solve(1.0, &b, &mut x).unwrap();
                x
            });
        assert!(one == several, "blocks of {size}");
        assert_close(&several, &expected, 1e-10);
    }
}

#[test]
fn cpr() {
    compare(3, |options| options.precond = Precond::Cpr);
}
