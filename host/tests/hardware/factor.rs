//! Factorisation on chip: against the host's, under stalls and faults, and what a step costs.

use ilufab::backend::Backend;
use ilufab::hardware::{Bus, Interpreted, Simulated};
use ilufab::matrix::{BlockCsr, Pattern};
use ilufab::{Config, ErrorKind, Factorise, Options, Precision, Precond};
use ilufab_sim::{Fault, MemoryModel};
use ilufab_support::{analyse, assert_close, assert_refused, matrix, random_vector, with};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::rig::*;

/// A grid with cliques, as wells make them, and a row that reaches most others.
fn with_cliques(side: usize) -> (BlockCsr, Vec<f64>) {
    let (grid, b) = reservoir([9, 8, 6], side);
    let clique = |cells: Vec<u32>| {
        let others = cells.clone();
        (cells.into_iter()).flat_map(move |i| others.clone().into_iter().map(move |j| (i, j)))
    };
    let cliques = [(0..40).map(|i| 3 + 8 * i).collect(), (100..120).collect()];
    let long = (0..300).flat_map(|i| [(330, i), (i, 330)]);
    let entries = (grid.pattern().entries())
        .chain(cliques.into_iter().flat_map(clique))
        .chain(long);
    let rows = grid.pattern().rows();
    let pattern = Pattern::from_entries(rows, Vec::from_iter(entries).into_iter()).unwrap();
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    let mut values = random_vector(random, pattern.blocks() * side * side);
    for row in 0..rows {
        let first = pattern.find(row, row).unwrap() * side * side;
        let weight = (side * pattern.row(row).len()) as f64;
        // The large entries are off the block's diagonal, so pivots must be searched for.
        (0..side).for_each(|i| values[first + i * side + (i + row) % side] += weight);
    }
    (BlockCsr::new(pattern, side, values).unwrap(), b)
}

#[test]
fn both_forms_get_the_hosts_factors_also_where_rows_are_long_and_dense() {
    for &config in Config::KNOWN {
        for precond in [Precond::Ilu0, Precond::Dilu, Precond::Jacobi] {
            let (a, b) = with_cliques(config.block - usize::from(precond == Precond::Dilu));
            let [found, expected] = [Factorise::Device, Factorise::Host].map(|place| {
                let options = with(factorising(place, config), |it| it.precond = precond);
                let (pattern, board) = (a.pattern(), Box::new(Interpreted::new(&config)));
                let analysis =
                    ilufab::Analysis::with_transport(pattern, a.block_size(), &options, board);
                let mut analysis = analysis.unwrap();
                analysis.set_goal(0.0, 1).unwrap();
                let mut solver = analysis.factorise(a.values()).unwrap();
                let [mut x, mut z, mut y] = [(); 3].map(|()| vec![0.0; b.len()]);
                assert_eq!(solver.solve(&b, &mut x).unwrap().iterations, 1.0);
                solver.apply(&b, &mut z).unwrap();
                solver.product(&b, &mut y).unwrap();
                [x, z, y]
            });
            std::iter::zip(found, expected).for_each(|(x, y)| assert_close(&x, &y, 1e-10));
        }
    }
}

#[test]
fn the_factors_have_the_interpreters_bits_under_random_stalls() {
    for config in [Config::U280, Config::U280_B4, Config::U280_LEAN] {
        let (a, b) = with_cliques(config.block);
        let options = factorising(Factorise::Device, config);
        let mut chip = simulated(&a, options, MemoryModel::jittery(3));
        let mut expected = interpreted(&a, options);
        assert!(bits(&mut chip, &b, 2).unwrap() == bits(&mut expected, &b, 2).unwrap());
        assert!(chip.cycles().unwrap().factor > 0);
    }
}

#[test]
fn a_pivot_that_overflows_is_told_from_one_that_is_singular() {
    let cases = [
        ("1e-300 1e300 .; 1e300 1 1; . 1 0", "overflow"),
        ("1 1 .; 1 1 1e300; . 1e300 1", "numerical zero pivot"),
    ];
    for (text, cause) in cases {
        let a = matrix(text, 1);
        let [found, expected] = [Factorise::Device, Factorise::Host].map(|place| {
            let mut analysis = analyse(&a, factorising(place, Config::SMALL)).unwrap();
            analysis.factorise(a.values()).unwrap_err().to_string()
        });
        assert_eq!(found, expected);
        assert!(found.contains(cause) && found.contains("row 2"), "{found}");
    }
}

#[test]
fn a_fault_at_any_time_of_a_factorisation_leaves_the_next_one_right() {
    let ((a, b), options) = (reservoir([5, 4, 3], 3), on(Config::SMALL));
    let expected = bits(&mut interpreted(&a, options), &b, 2).unwrap();
    let mut chip = simulated(&a, options, MemoryModel::default());
    for bursts in [20, 60, 150, 300] {
        let board = transport::<Simulated>(&mut chip).board();
        board.inject(2, Fault::ReadError(bursts)).unwrap();
        assert_refused(chip.update(a.values()), ErrorKind::Device, "AXI error");
        chip.update(a.values()).unwrap();
        assert!(bits(&mut chip, &b, 2).unwrap() == expected);
    }
}

#[test]
fn the_chip_refuses_f32_factors_only_if_it_was_asked_to_factorise() {
    let (a, _) = reservoir([3, 3, 2], 3);
    let narrow = |options: Options| with(options, |it| it.factors = Precision::F32);
    let asked = analyse(&a, narrow(factorising(Factorise::Device, Config::SMALL)));
    assert_refused(asked, ErrorKind::Input, "factorise on the host");
    let mut analysis = analyse(&a, narrow(on(Config::SMALL))).unwrap();
    let solver = analysis.factorise(a.values()).unwrap();
    assert_eq!(solver.cycles().unwrap().factor, 0);
}

#[test]
fn a_step_sends_the_matrix_and_b_once_and_its_timeline_follows_the_counts() {
    let (a, b) = reservoir([12, 10, 8], 3);
    let mut analysis = analyse(&a, with(on(Config::SMALL), |it| it.tol = 0.1)).unwrap();
    let mut solver = analysis.factorise(a.values()).unwrap();
    let report = solver.solve(&b, &mut vec![0.0; b.len()]).unwrap();
    let cycles = report.cycles.unwrap();
    let least = 8 * (a.values().len() + b.len()) as u64;
    assert!((least..least + (12 << 10)).contains(&cycles.traffic.to_device));
    assert!(cycles.factor > 0 && cycles.factor < cycles.breakdown["setup"]);

    let mut bus = Bus::default();
    (bus.bytes_per_second, bus.call_seconds) = (1.0, 0.0);
    let step = solver.timeline(&bus, 1e-6, report.seconds.solve).unwrap();
    let counted = [
        cycles.traffic.to_device,
        cycles.factor,
        cycles.total - cycles.factor,
    ];
    assert_eq!(
        [step.upload, step.factorise, step.solve],
        counted.map(|it| it as f64)
    );
}
