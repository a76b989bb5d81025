//! Wells and the caller's own term in the operator.

use ilufab::matrix::BlockCsr;
use ilufab::{Error, ErrorKind, Options, Ordering, Precond, Well, Wells};
use ilufab_support::*;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn wells_of<'a>(block_size: usize, equations: usize, list: &[Well<'a>]) -> Wells {
    let mut wells = Wells::new(block_size, equations).unwrap();
    list.iter().for_each(|&well| wells.push(well).unwrap());
    wells
}

/// Wells of 0 to 11 perforations, which share cells and repeat them.
pub fn random_wells(
    random: &mut ChaCha8Rng,
    a: &BlockCsr,
    equations: usize,
    count: usize,
) -> Wells {
    let mut wells = Wells::new(a.block_size(), equations).unwrap();
    for index in 0..count {
        let cells: Vec<u32> = (0..(index * 5 + 7) % 12)
            .map(|_| random.random_range(0..a.pattern().rows() as u32))
            .collect();
        let [b, c] = [0.3; 2].map(|size| {
            scaled(
                &random_vector(random, cells.len() * equations * a.block_size()),
                size,
            )
        });
        let well = Well {
            cells: &cells,
            b: &b,
            c: &c,
            d_inverse: &scaled(&random_vector(random, equations * equations), 0.3),
        };
        wells.push(well).unwrap();
    }
    wells
}

/// `A - C^T D^-1 B`, entry by entry.
pub fn folded(a: &BlockCsr, wells: &Wells) -> BlockCsr {
    let (size, equations) = (a.block_size(), wells.equations());
    let mut triplets: Vec<_> = a.triplets().collect();
    for well in wells.iter() {
        // The well's equation and the matrix's unknown of an entry of B or C.
        let place = |at: usize| {
            let cell = well.cells[at / (size * equations)] as usize;
            (at / size % equations, (cell * size + at % size) as u32)
        };
        for (at, c) in well.c.iter().enumerate() {
            let (i, row) = place(at);
            for (at, b) in well.b.iter().enumerate() {
                let (j, column) = place(at);
                triplets.push((row, column, -c * well.d_inverse[i * equations + j] * b));
            }
        }
    }
    BlockCsr::from_triplets(a.scalar_rows(), size, triplets).unwrap()
}

const PAIR: Well = Well {
    cells: &[0, 1],
    b: &[1.0, 2.0],
    c: &[1.0, 1.0],
    d_inverse: &[0.25],
};

pub fn two_wells_in_one_cell_both_count(options: Options) {
    let (a, wells) = (matrix("4 .; . 4", 1), wells_of(1, 1, &[PAIR, PAIR]));
    let mut analysis = analyse(&a, options).unwrap();
    let mut solver = analysis.factorise(a.values()).unwrap();
    let mut x = [0.0; 2];
    let report = solver.with_wells(&wells).solve(&[2.5; 2], &mut x).unwrap();
    assert!(report.converged && report.restarts == 0, "{report:?}");
    assert_close(&x, &[1.0; 2], 1e-12);
}

pub fn wells_add_no_rounding_to_the_true_residual(options: Options) {
    // Folding these in is exact.
    let (a, wells) = (matrix("4 1; . 5", 1), wells_of(1, 1, &[PAIR, PAIR]));
    let mut analysis = analyse(&a, with(options, |options| options.tol = 1e-30)).unwrap();
    let mut solver = analysis.factorise(a.values()).unwrap();
    let (b, mut x) = ([0.1, 0.3], [0.0; 2]);
    let report = solver.with_wells(&wells).solve(&b, &mut x).unwrap();
    let expected = true_reduction(&folded(&a, &wells), &b, &x);
    assert_close(&[report.true_reduction], &[expected], 1e-10);
    assert!(expected > 0.0 && !report.converged);
}

pub fn wells_equal_the_same_wells_folded_in(options: Options) {
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    let cases = [
        (3, 4, Ordering::Level, Precond::Ilu0),
        (3, 4, Ordering::Color, Precond::Dilu),
        (2, 3, Ordering::Level, Precond::None),
        (1, 1, Ordering::Color, Precond::Ilu0),
        (
            largest_block(options),
            Wells::MAX_EQUATIONS,
            Ordering::Level,
            Precond::Ilu0,
        ),
    ];
    for (block_size, equations, ordering, precond) in cases {
        let options = with(options, |options| {
            (options.ordering, options.precond, options.tol) = (ordering, precond, 1e-10);
        });
        let a = random_matrix(random, 40, block_size);
        let wells = random_wells(random, &a, equations, 4);
        let (whole, b) = (folded(&a, &wells), random_vector(random, a.scalar_rows()));
        let mut analysis = analyse(&a, options).unwrap();
        let mut solver = analysis.factorise(a.values()).unwrap();
        let mut solver = solver.with_wells(&wells);

        let mut y = vec![0.0; b.len()];
        solver.product(&b, &mut y).unwrap();
        assert_close(&y, &whole.times(&b), 1e-13);
        solver.apply(&b, &mut y).unwrap();
        assert_eq!(y, apply(&a, &b, options).unwrap());

        let mut x = random_vector(random, b.len());
        let report = solver.solve(&b, &mut x).unwrap();
        // Restarts from the true residual would make up for a loop that ignores the wells.
        assert!(report.converged && report.restarts <= 1, "{report:?}");
        assert_close(&x, &solved(&whole, &b, on_reference(options)).0, 1e-7);
    }
}

pub fn wells_may_change_at_each_solve(options: Options) {
    let random = &mut ChaCha8Rng::seed_from_u64(2);
    let a = random_matrix(random, 30, 3);
    let b = random_vector(random, a.scalar_rows());
    let mut analysis = analyse(&a, options).unwrap();
    let mut wells = Wells::default();
    for (step, counts) in [[1, 6], [2, 2], [0, 3]].into_iter().enumerate() {
        let a = scaled_matrix(&a, 1.0 + step as f64);
        let mut solver = analysis.factorise(a.values()).unwrap();
        let mut check = |wells: &Wells| {
            let mut x = vec![0.0; b.len()];
            let report = solver.with_wells(wells).solve(&b, &mut x).unwrap();
            assert!(report.converged && report.restarts == 0, "{report:?}");
            assert_solves(&folded(&a, wells), &b, &x, options.tol);
        };
        // The same wells as before the factorisation, then others.
        check(&wells);
        for count in counts {
            wells = random_wells(random, &a, 4, count);
            check(&wells);
        }
    }
    let mut y = vec![0.0; b.len()];
    let mut solver = analysis.factorise(a.values()).unwrap();
    solver.product(&b, &mut y).unwrap();
    assert_close(&y, &a.times(&b), 1e-14);
}

pub fn a_term_adds_to_the_operator(options: Options) {
    let random = &mut ChaCha8Rng::seed_from_u64(3);
    let (a, extra) = (random_matrix(random, 20, 3), random_matrix(random, 20, 3));
    let (extra, b) = (scaled_matrix(&extra, 0.2), random_vector(random, 60));
    let whole = BlockCsr::from_triplets(60, 3, a.triplets().chain(extra.triplets())).unwrap();
    let mut term = |x: &[f64], y: &mut [f64]| {
        assert!(y.iter().all(|&y| y == 0.0));
        extra.product(x, y);
        Ok(())
    };
    for ordering in [Ordering::Level, Ordering::Color] {
        let mut analysis = analyse(&a, with(options, |it| it.ordering = ordering)).unwrap();
        let mut solver = analysis.factorise(a.values()).unwrap();
        let mut x = vec![0.0; 60];
        let report = solver.with_term(&mut term).solve(&b, &mut x).unwrap();
        assert!(report.converged && report.restarts == 0, "{report:?}");
        assert_solves(&whole, &b, &x, options.tol);
        solver.with_term(&mut term).product(&b, &mut x).unwrap();
        assert_close(&x, &whole.times(&b), 1e-14);
    }
}

pub fn a_term_and_wells_combine(options: Options) {
    let (a, wells) = (matrix("3 .; . 3", 1), wells_of(1, 1, &[PAIR, PAIR]));
    let mut identity = |x: &[f64], y: &mut [f64]| {
        y.copy_from_slice(x);
        Ok(())
    };
    let mut analysis = analyse(&a, options).unwrap();
    let mut solver = analysis.factorise(a.values()).unwrap();
    let mut x = [0.0; 2];
    let report = (solver.with_term(&mut identity).with_wells(&wells))
        .solve(&[1.5, 5.5], &mut x)
        .unwrap();
    assert!(report.converged && report.restarts == 0, "{report:?}");
    assert_close(&x, &[1.0, 2.0], 1e-12);
}

#[test]
fn a_failing_term_ends_the_solve_with_its_own_error() {
    let a = chain(5);
    let mut analysis = analyse(&a, on_reference(Options::default())).unwrap();
    let mut solver = analysis.factorise(a.values()).unwrap();
    let mut x = [0.0; 5];
    let mut failing = |_: &[f64], _: &mut [f64]| Err(std::fmt::Error.into());
    let error = solver.with_term(&mut failing).solve(&[1.0; 5], &mut x);
    assert!(matches!(error, Err(Error::Term(cause)) if cause.is::<std::fmt::Error>()));
    assert_eq!(x, [0.0; 5]);
    assert!(solver.solve(&[1.0; 5], &mut x).unwrap().converged);
}

#[test]
fn malformed_wells_are_refused() {
    let refused = |result: Result<(), ilufab::WellError>, words| {
        assert_refused(result.map_err(Error::from), ErrorKind::Input, words);
    };
    refused(Wells::new(3, 0).map(drop), "0 equations");
    refused(Wells::new(7, 4).map(drop), "7 unknowns");
    let mut wells = wells_of(1, 1, &[PAIR]);
    refused(
        wells.push(Well { c: &[1.0], ..PAIR }),
        "C of well 2 has 1 entries where 2",
    );
    refused(
        wells.push(Well {
            d_inverse: &[f64::NAN],
            ..PAIR
        }),
        "D of well 2 holds",
    );
    assert_eq!(wells, wells_of(1, 1, &[PAIR]));

    for (a, words) in [
        (matrix("4", 1), "well 1 perforates block row 2, of only 1"),
        (matrix("4 .; . 4", 2), "block size 1, and the matrix has 2"),
    ] {
        let mut analysis = analyse(&a, on_reference(Options::default())).unwrap();
        let mut solver = analysis.factorise(a.values()).unwrap();
        let mut x = vec![1.0; a.scalar_rows()];
        let result = solver.with_wells(&wells).solve(&x.clone(), &mut x);
        assert_refused(result, ErrorKind::Input, words);
    }
}

#[test]
fn only_a_factorised_analysis_resumes() {
    let a = chain(3);
    let mut analysis = analyse(&a, on_reference(Options::default())).unwrap();
    assert_refused(analysis.resume(a.values()), ErrorKind::Input, "factorised");
    analysis.factorise(a.values()).unwrap();
    assert_refused(analysis.resume(&[1.0]), ErrorKind::Input, "has 1 entries");

    // Other values cannot bring a false success.
    let (other, mut x) = (scaled_matrix(&a, 1.25), [0.0; 3]);
    assert_refused(analysis.resume(other.values()), ErrorKind::Input, "changed");
    let mut solver = analysis.update_operator(other.values()).unwrap();
    assert!(solver.solve(&[1.0; 3], &mut x).unwrap().converged);
    assert_solves(&other, &[1.0; 3], &x, 1e-6);

    assert!(analysis.factorise(&[0.0; 7]).is_err());
    assert_refused(analysis.resume(a.values()), ErrorKind::Input, "factorised");
}
