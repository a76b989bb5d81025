//! CPR, and multigrid alone.

use ilufab::generate::{Reservoir, laplacian};
use ilufab::matrix::BlockCsr;
use ilufab::{BackendKind, ErrorKind, Method, Options, Ordering, Precond, Report, Well, Wells};
use ilufab_support::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::wells::{folded, random_wells};

/// It has two levels.
const SMALL: [usize; 3] = [10, 9, 5];

fn using(precond: Precond, options: Options) -> Options {
    with(options, |options| options.precond = precond)
}

fn model(grid: [usize; 3], block_size: usize) -> (BlockCsr, Vec<f64>) {
    let mut model = Reservoir::new(grid);
    model.block_size = block_size;
    model.system().unwrap()
}

fn from_zero(solver: &mut ilufab::Solver, b: &[f64]) -> Report {
    let report = solver.solve(b, &mut vec![0.0; b.len()]).unwrap();
    assert!(report.converged, "{report:?}");
    report
}

fn mapped(a: &BlockCsr, entry: impl Fn(u32, u32, f64) -> (u32, u32, f64)) -> BlockCsr {
    let triplets = a.triplets().map(|(row, column, it)| entry(row, column, it));
    BlockCsr::from_triplets(a.scalar_rows(), a.block_size(), Vec::from_iter(triplets)).unwrap()
}

/// Diffusion on a square with closed sides, plus `storage` on the diagonal.
fn closed_square(side: usize, storage: f64) -> BlockCsr {
    let open = laplacian(&[side, side]).unwrap();
    let links = |row: u32| open.pattern().row(row as usize).len() as f64 - 1.0;
    mapped(&open, |row, column, value| match row == column {
        true => (row, column, links(row) + storage),
        false => (row, column, value),
    })
}

pub fn cpr_equals_the_reference_and_beats_its_second_stage(options: Options) {
    let cases = [
        (3, Precond::Cpr, Ordering::Level, Method::Bicgstab),
        (2, Precond::CprDilu, Ordering::Color, Method::Gmres),
        (
            largest_block(options),
            Precond::CprDilu,
            Ordering::Level,
            Method::Bicgstab,
        ),
    ];
    for (size, precond, ordering, method) in cases {
        let (a, b) = model(SMALL, size);
        let options = with(using(precond, options), |it| {
            (it.ordering, it.method) = (ordering, method)
        });
        let expected = apply(&a, &b, on_reference(options)).unwrap();
        assert_close(&apply(&a, &b, options).unwrap(), &expected, 1e-9);
        let [found, reference, alone] = [
            options,
            on_reference(options),
            using(Precond::Ilu0, on_reference(options)),
        ]
        .map(|options| solved(&a, &b, options).1);
        assert!((found.iterations - reference.iterations).abs() <= 0.5);
        assert!(
            2.0 * found.iterations < alone.iterations,
            "{found:?} {alone:?}"
        );
        assert_eq!(found.pressure, reference.pressure);
    }
}

pub fn amg_takes_few_iterations_on_any_number_of_levels(options: Options) {
    let options = using(Precond::Amg, options);
    for (side, levels, most) in [(9, 1, 0.5), (20, 2, 6.0), (48, 3, 7.0)] {
        let a = laplacian(&[side, side]).unwrap();
        let b = random_vector(&mut ChaCha8Rng::seed_from_u64(1), side * side);
        let expected = apply(&a, &b, on_reference(options)).unwrap();
        assert_close(&apply(&a, &b, options).unwrap(), &expected, 1e-9);
        let report = solved(&a, &b, options).1;
        assert!(report.iterations <= most, "{report:?}");
        assert_eq!(report.pressure.unwrap().level_rows.len(), levels);
    }
    // No link is strong, and no square of an entry is in range.
    for factor in [1e-200, -1e200] {
        let _ = solved(
            &scaled_matrix(&closed_square(20, 100.0), factor),
            &[1.0; 400],
            options,
        );
    }
}

pub fn the_pressure_system_sees_standard_wells(options: Options) {
    let (options, random) = (
        using(Precond::Cpr, options),
        &mut ChaCha8Rng::seed_from_u64(2),
    );
    let (a, b) = model(SMALL, 3);
    let mut analyses = [options, on_reference(options)].map(|it| analyse(&a, it).unwrap());
    for count in [3, 0, 2] {
        let wells = random_wells(random, &a, 4, count);
        let [found, expected] = analyses.each_mut().map(|analysis| {
            let (mut solver, mut z) = (analysis.factorise(a.values()).unwrap(), b.clone());
            solver.with_wells(&wells).apply(&b, &mut z).unwrap();
            z
        });
        assert_close(&found, &expected, 1e-9);
    }

    // With one level the cycle is exact, so one step solves the system with its wells.
    let a = closed_square(8, 0.5);
    let (wells, b) = (random_wells(random, &a, 2, 3), random_vector(random, 64));
    let (mut analysis, mut x) = (analyse(&a, options).unwrap(), vec![0.0; 64]);
    let mut solver = analysis.factorise(a.values()).unwrap();
    let report = solver.with_wells(&wells).solve(&b, &mut x).unwrap();
    assert_eq!(report.iterations, 0.5);
    assert_solves(&folded(&a, &wells), &b, &x, 1e-10);
}

pub fn the_callers_weights_and_well_equations_count(options: Options) {
    let (a, cells) = (closed_square(8, 0.1), [3, 40, 22]);
    let b = random_vector(&mut ChaCha8Rng::seed_from_u64(3), 64);
    let well = |c: &[f64]| {
        let mut wells = Wells::new(1, 1).unwrap();
        let (b, d_inverse) = (&[1.0, 2.0, 3.0], &[-0.5]);
        let cells = &cells;
        wells
            .push(Well {
                cells,
                b,
                c,
                d_inverse,
            })
            .unwrap();
        wells
    };
    let whole = folded(&a, &well(&[2.0, 1.0, 1.0]));
    let mut term = |x: &[f64], y: &mut [f64]| {
        let images = whole.times(x).into_iter().zip(a.times(x));
        (y.iter_mut().zip(images)).for_each(|(y, (with, without))| *y = with - without);
        Ok(())
    };
    let options = with(using(Precond::Cpr, options), |it| {
        it.ordering = Ordering::Color
    });
    let mut analysis = analyse(&a, options).unwrap();
    let mut iterations = |analysis: &mut ilufab::Analysis| {
        let mut solver = analysis.factorise(a.values()).unwrap();
        from_zero(&mut solver.with_term(&mut term), &b).iterations
    };
    assert!(iterations(&mut analysis) > 0.5);

    let weights = Vec::from_iter((0..64).map(|cell| f64::from(cell) - 30.5));
    (analysis.set_pressure_wells(&well(&[2.0 * weights[3], weights[40], weights[22]]))).unwrap();
    assert_refused(
        analysis.factorise(a.values()),
        ErrorKind::Input,
        "need the weights",
    );
    analysis.set_pressure_weights(Some(&weights)).unwrap();
    assert_eq!(iterations(&mut analysis), 0.5);

    let (a, b) = model(SMALL, 3);
    let weights = Vec::from_iter((0..b.len()).map(|row| 1.0 + (row % 7) as f64 / 10.0));
    let [found, expected] = [options, on_reference(options)].map(|options| {
        let (mut analysis, mut z) = (analyse(&a, options).unwrap(), b.clone());
        analysis.set_pressure_weights(Some(&weights)).unwrap();
        analysis
            .factorise(a.values())
            .unwrap()
            .apply(&b, &mut z)
            .unwrap();
        z
    });
    assert_close(&found, &expected, 1e-9);
    assert!(ilufab::matrix::relative_difference(&found, &apply(&a, &b, options).unwrap()) > 1e-3);
}

pub fn new_values_keep_the_aggregates_and_kept_factors_keep_all(options: Options) {
    let (a, b) = model(SMALL, 3);
    let later = mapped(&a, |row, column, it| {
        (row, column, it * (1.0 + f64::from(row % 5) / 50.0))
    });
    let options = using(Precond::Cpr, options);
    let [found, expected] = [options, on_reference(options)].map(|options| {
        let (mut analysis, mut z, mut kept) = (analyse(&a, options).unwrap(), b.clone(), b.clone());
        analysis.factorise(a.values()).unwrap();
        let mut solver = analysis.factorise_with(a.values(), later.values()).unwrap();
        solver.apply(&b, &mut z).unwrap();
        let mut solver = analysis.update_operator(later.values()).unwrap();
        solver.apply(&b, &mut kept).unwrap();
        assert!(z == kept);
        let report = from_zero(&mut solver, &b);
        assert!(report.iterations <= 6.0 && report.pressure.unwrap().builds == 1);
        z
    });
    assert_close(&found, &expected, 1e-9);
}

pub fn a_singular_pressure_system_is_named_unless_a_well_mends_it(options: Options) {
    for side in [6, 20] {
        let (a, mut x) = (closed_square(side, 0.0), vec![0.0; side * side]);
        let b = random_vector(&mut ChaCha8Rng::seed_from_u64(4), x.len());
        let mut analysis = analyse(&a, using(Precond::Amg, options)).unwrap();
        let mut solver = analysis.factorise(a.values()).unwrap();
        assert_refused(
            solver.solve(&b, &mut x),
            ErrorKind::Numerical,
            "pressure system is singular",
        );
        let mut wells = Wells::new(1, 1).unwrap();
        let well = Well {
            cells: &[7],
            b: &[1.0],
            c: &[1.0],
            d_inverse: &[-1.0],
        };
        wells.push(well).unwrap();
        let _ = from_zero(&mut solver.with_wells(&wells), &b);
    }
}

pub fn cpr_keeps_to_its_limits_on_real_systems(options: Options) {
    let limits = [
        ("spe10m1", 0, [8.0, 16.0]),
        ("spe9", 1, [2.0, 6.0]),
        ("norne", 1, [3.0, 8.0]),
    ];
    for (name, index, limits) in limits {
        let (a, b) = corpus::system(name);
        let options = using(Precond::Cpr, options);
        let (mut analysis, mut z) = (analyse(&a, options).unwrap(), b.clone());
        let mut solver = analysis.factorise(a.values()).unwrap();
        solver.apply(&b, &mut z).unwrap();
        assert_close(&z, &apply(&a, &b, on_reference(options)).unwrap(), 1e-9);
        // The simulator takes seconds for each of Norne's iterations.
        let goals = if is_hardware(options) && name == "norne" {
            0
        } else {
            2
        };
        for (tol, limit) in [1e-2, 1e-6].into_iter().zip(limits).take(goals) {
            solver.set_goal(tol, 100).unwrap();
            let report = from_zero(&mut solver, &b);
            assert!(report.iterations <= limit, "{name}: {report:?}");
            assert_eq!(report.pressure.unwrap().index, index);
        }
    }
}

fn on_cpu(precond: Precond) -> Options {
    using(precond, Options::new(BackendKind::Cpu))
}

#[test]
fn the_generated_model_keeps_to_its_limits_with_the_same_bits_on_any_threads() {
    let (a, b) = model([38, 60, 22], 3);
    let [(x, report), (again, _)] = [1, 3]
        .map(|count| solve(&a, &b, with(on_cpu(Precond::Cpr), |it| it.threads = count)).unwrap());
    assert!(
        x == again && report.converged && report.iterations <= 9.0,
        "{report:?}"
    );
    assert!(report.history[..5].iter().any(|&left| left <= 1e-2));
}

#[test]
fn a_rise_in_iterations_or_the_caller_rebuilds_the_hierarchy() {
    let (easy, hard, b) = (
        closed_square(40, 100.0),
        closed_square(40, 1e-3),
        [1.0; 1600],
    );
    let b = Vec::from_iter(b.iter().zip(0..).map(|(it, at)| it + f64::from(at % 9)));
    let mut analysis = analyse(&easy, on_cpu(Precond::Amg)).unwrap();
    let step = |analysis: &mut ilufab::Analysis, a: &BlockCsr| {
        let report = from_zero(&mut analysis.factorise(a.values()).unwrap(), &b);
        (report.pressure.unwrap().builds, report.iterations)
    };
    let [_, stale, rebuilt, kept] = [&easy, &hard, &hard, &hard].map(|a| step(&mut analysis, a));
    assert_eq!((stale.0, rebuilt.0, kept), (1, 2, rebuilt));
    assert!(4.0 * rebuilt.1 < stale.1, "{rebuilt:?} {stale:?}");
    analysis.rebuild_hierarchy().unwrap();
    assert_eq!(step(&mut analysis, &hard), (3, rebuilt.1));
}

#[test]
fn the_pressures_index_is_found_and_a_wrong_one_is_named() {
    let (a, b) = model(SMALL, 3);
    let moved = mapped(&a, |row, column, it| {
        (row, column / 3 * 3 + (column + 2) % 3, it)
    });
    let [first, last] = [&a, &moved].map(|a| solved(a, &b, on_cpu(Precond::Cpr)).1);
    assert_eq!(first.iterations, last.iterations);
    let pressure = last.pressure.unwrap();
    assert_eq!((pressure.index, pressure.warning()), (2, None));

    let given = |index| with(on_cpu(Precond::Cpr), |it| it.pressure_index = Some(index));
    let wrong = solve(&moved, &b, given(1)).unwrap().1.pressure.unwrap();
    assert_says(wrong.warning().unwrap(), &["index is 1", "unknown 2"]);
    assert_refused(
        analyse(&a, given(3)),
        ErrorKind::Input,
        "outside a block of 3",
    );

    let a = random_matrix(&mut ChaCha8Rng::seed_from_u64(5), 50, 2);
    let unclear = solve(&a, &[1.0; 100], on_cpu(Precond::Cpr));
    assert_refused(unclear, ErrorKind::Input, "no unknown stands out");
    let _ = solved(&a, &[1.0; 100], given(1));
}

#[test]
fn what_does_not_fit_cpr_is_refused() {
    let (a, b) = model([4, 4, 2], 3);
    assert_refused(
        analyse(&a, on_cpu(Precond::Amg)),
        ErrorKind::Input,
        "use cpr",
    );
    let mut plain = analyse(&a, on_cpu(Precond::Ilu0)).unwrap();
    assert_refused(
        plain.rebuild_hierarchy(),
        ErrorKind::Input,
        "ilu0 has no pressure system",
    );
    let mut analysis = analyse(&a, on_cpu(Precond::Cpr)).unwrap();
    for weights in [&b[1..], &vec![f64::NAN; b.len()]] {
        assert_refused(
            analysis.set_pressure_weights(Some(weights)),
            ErrorKind::Input,
            "weights",
        );
    }
    let wells = random_wells(&mut ChaCha8Rng::seed_from_u64(6), &a, 1, 1);
    assert!(analysis.set_pressure_wells(&wells).is_err());
}

#[test]
fn the_command_suggests_cpr_and_says_which_pressure_it_took() {
    let folder = Folder::new();
    let slow = folder.ok("solve --backend cpu --tol 1e-9");
    assert_says(&slow["hint"], &["--precond cpr"]);
    assert!(folder.ok("solve --backend cpu --tol 1e-1")["hint"].is_null());
    let fast = folder.ok("solve --backend cpu --tol 1e-9 --precond cpr");
    assert!(fast["hint"].is_null() && fast["pressure"]["index"] == 0);
    let wrong = folder.ok("solve --backend cpu --precond cpr --pressure-index 1");
    assert_says(&wrong["hint"], &["unknown 0"]);
}
