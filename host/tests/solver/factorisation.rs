//! Matrices on which incomplete factorisations tend to go wrong.

use std::array::from_fn;

use ilufab::ErrorKind::{Input, Numerical};
use ilufab::factor::invert;
use ilufab::generate::Reservoir;
use ilufab::matrix::{BlockCsr, relative_difference};
use ilufab::{Analysis, Config, Factorise, Options, Ordering, Precision, Precond};
use ilufab_support::*;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub fn unsorted_and_repeated_entries_change_nothing(options: Options) {
    let clean = solved(&matrix("4 1; 1 3", 1), &[1.0, 2.0], options).0;
    let triplets = [
        (0, 1, 1.0),
        (0, 0, 1.0),
        (1, 1, 3.0),
        (0, 0, 3.0),
        (1, 0, 1.0),
    ];
    let untidy = BlockCsr::from_triplets(2, 1, triplets).unwrap();
    assert_eq!(solved(&untidy, &[1.0, 2.0], options).0, clean);
}

pub fn an_absent_diagonal_is_inserted(options: Options) {
    // The last entry of M^-1 (0, 1) is the inverse of the second pivot, -1/2.
    assert_eq!(
        apply(&matrix("2 1; 1 .", 1), &[0.0, 1.0], options).unwrap(),
        [1.0, -2.0]
    );
    let hopeless = apply(&matrix("2 .; 1 .", 1), &[0.0, 1.0], options);
    assert_refused(hopeless, Numerical, "structural zero pivot in block row 2");
}

pub fn a_zero_pivot_in_the_last_row_is_named(options: Options) {
    let (bad, good) = (
        matrix("1 1 1; 1 2 .; 1 . 1", 1),
        matrix("1 1 1; 1 2 .; 1 . 5", 1),
    );
    let mut analysis = analyse(&bad, options).unwrap();
    assert_refused(
        analysis.factorise(bad.values()),
        Numerical,
        "numerical zero pivot in block row 3",
    );
    let (b, mut x) = ([3.0, 3.0, 6.0], [0.0; 3]);
    assert!(
        analysis
            .factorise(good.values())
            .unwrap()
            .solve(&b, &mut x)
            .unwrap()
            .converged
    );
    assert_close(&x, &[1.0; 3], 1e-4);

    // Colouring moves row 3 before row 2, and the message still counts as the caller does.
    let coloured = with(options, |options| options.ordering = Ordering::Color);
    assert_refused(
        solve(&matrix("1 1 .; . 1 1; . . 0", 1), &b, coloured),
        Numerical,
        "block row 3",
    );
}

pub fn a_sound_block_may_have_zeros_on_its_diagonal(options: Options) {
    let a = matrix("0 1 0; 1 0 0; 0 0 1", 3);
    assert_eq!(solved(&a, &[1.0, 2.0, 3.0], options).0, [2.0, 1.0, 3.0]);
}

pub fn singularity_is_judged_free_of_scale(options: Options) {
    let size = largest_block(options).min(4);
    let identity =
        BlockCsr::from_triplets(size, size, (0..size as u32).map(|i| (i, i, 1.0))).unwrap();
    let r = &[1.0, 2.0, 3.0, 4.0][..size];
    for factor in [-700, -40, 0, 700].map(|exponent| 2.0_f64.powi(exponent)) {
        assert_eq!(
            apply(&scaled_matrix(&identity, factor), r, options).unwrap(),
            scaled(r, 1.0 / factor)
        );
        let singular = scaled_matrix(&matrix(".1 .2 .3; .4 .5 .6; .7 .8 .9", 3), factor);
        assert_refused(apply(&singular, &[1.0; 3], options), Numerical, "singular");
    }
}

/// Options under which the hardware too takes 4x4 blocks.
fn with_blocks_of_4(options: Options) -> Options {
    with(options, |options| options.config = Config::U280_B4)
}

pub fn a_column_in_other_units_makes_no_tiny_entry_the_pivot(options: Options) {
    let a = matrix("1e-14 7 0 0; 7 1 1e18 0; 0 0 7e18 0; 0 0 0 7", 4);
    let z = apply(&a, &[7.0, 9.0, 7.0, 7.0], with_blocks_of_4(options)).unwrap();
    assert_close(&[z[0], z[1], z[2] * 1e18, z[3]], &[1.0; 4], 1e-12);

    // This one is too large for cofactors.
    let a = matrix("1e-14 7 0; 7 1 1e40; 0 0 7e40", 3);
    let z = apply(&a, &[7.0, 9.0, 7.0], options).unwrap();
    assert_close(&[z[0], z[1], z[2] * 1e40], &[1.0; 3], 1e-12);
}

pub fn scaled_blocks_are_inverted_and_refused_as_by_the_host(options: Options) {
    let on_host = with(options, |it| it.factorise = Some(Factorise::Host));
    for options in [on_host]
        .into_iter()
        .chain(is_hardware(options).then_some(options))
    {
        compare_inverses::<2>(options);
        compare_inverses::<3>(options);
        compare_inverses::<4>(with_blocks_of_4(options));
    }
    if largest_block(options) >= 6 {
        compare_inverses::<6>(options);
    }
}

/// On blocks with many zeros and equal entries, so that some are singular.
fn compare_inverses<const B: usize>(options: Options) {
    let random = &mut ChaCha8Rng::seed_from_u64(B as u64);
    let mut analysis = Analysis::new(chain(1).pattern(), B, &options).unwrap();
    let entries = [0.0, 0.0, 0.0, 1e-14, 0.1, 0.3, -0.3, 0.9];
    let mut refused = 0;
    for _ in 0..100 {
        let [rows, columns]: [[f64; B]; 2] =
            from_fn(|_| from_fn(|_| 10.0_f64.powi(random.random_range(-50..50))));
        let block =
            rows.map(|row| columns.map(|column| entries[random.random_range(0..8)] * row * column));
        let factorised = analysis.factorise(block.as_flattened());
        let Some(inverse) = invert(&block) else {
            assert_refused(factorised, Numerical, "singular");
            refused += 1;
            continue;
        };
        // A unit vector picks a column of the inverse with no rounding.
        let (column, mut z) = (random.random_range(0..B), [0.0; B]);
        let unit: [f64; B] = from_fn(|i| f64::from(i == column));
        factorised.unwrap().apply(&unit, &mut z).unwrap();
        if !is_hardware(options) || options.factorise == Some(Factorise::Host) {
            assert_eq!(z, inverse.map(|row| row[column]), "{block:?}");
        }
        // The chip rounds in its own way: by no more than rounding the block's entries would move it.
        for (found, row) in z.iter().zip(inverse) {
            let term = |at: usize| row[at / B] * block[at / B][at % B] * inverse[at % B][column];
            let moved: f64 = (0..B * B).map(|at| term(at).abs()).sum();
            assert!(
                (found - row[column]).abs() <= 1e-14 * moved,
                "{z:?} for {block:?}"
            );
        }
    }
    assert!((5..95).contains(&refused), "{refused} of size {B}");
}

pub fn each_block_size_works_or_is_refused(options: Options) {
    for size in 1..=6 {
        let mut model = Reservoir::new([2, 1, 1]);
        (model.block_size, model.inactive, model.faults) = (size, 0.0, 0);
        let (a, b) = model.system().unwrap();
        if size <= largest_block(options) {
            assert_eq!(solved(&a, &b, options).1.iterations, 0.5);
        } else {
            assert_refused(
                analyse(&a, options),
                Input,
                &largest_block(options).to_string(),
            );
        }
    }
    assert_refused(
        Analysis::new(chain(2).pattern(), 7, &options),
        Input,
        "1 to 6",
    );
}

fn in_f32(options: Options) -> Options {
    with(options, |options| options.factors = Precision::F32)
}

pub fn f32_factors_out_of_range_are_solved_or_refused(options: Options) {
    for factor in [1e60, 1e-60] {
        let (a, b) = (scaled_matrix(&chain(3), factor), [2.0, 4.0, 10.0]);
        match solve(&a, &b, in_f32(options)) {
            Ok((x, _)) => assert_close(&x, &scaled(&[1.0, 2.0, 3.0], 1.0 / factor), 1e-5),
            refused => assert_refused(refused, Numerical, "f32"),
        }
    }
}

pub fn f32_factors_may_underflow_harmlessly(options: Options) {
    let a = matrix("3 1e-50 1e-60 0; 1 3 0 0.7; 1e-70 0 3 1; 0 0 1e-45 7", 2);
    let b = [1.0, 2.0, 3.0, 4.0];
    let _ = solved(&a, &b, in_f32(options));
    let rounding = relative_difference(
        &apply(&a, &b, in_f32(options)).unwrap(),
        &apply(
            &a,
            &b,
            on_reference(with(options, |options| options.factors = Precision::F64)),
        )
        .unwrap(),
    );
    assert!((1e-10..1e-6).contains(&rounding), "{rounding:e}");
}

pub fn f32_factors_that_would_lose_a_link_are_refused(options: Options) {
    for text in ["1e30 .; 1e-20 1e-20", "1e30 1e-20; . 1e-20"] {
        let applied = apply(&matrix(text, 1), &[1e30, 2e-20], in_f32(options));
        assert_refused(
            applied,
            Numerical,
            "block row 2 are outside the range of f32",
        );
    }
}

pub fn dilu_is_ilu0_on_a_plain_grid(options: Options) {
    let difference = |faults, wells| {
        let mut model = Reservoir::new([7, 6, 5]);
        (model.faults, model.wells) = (faults, wells);
        let (a, b) = model.system().unwrap();
        let dilu = apply(
            &a,
            &b,
            with(options, |options| options.precond = Precond::Dilu),
        );
        relative_difference(&dilu.unwrap(), &apply(&a, &b, options).unwrap())
    };
    assert!(difference(0, 0) < 1e-12);
    assert!(difference(2, 5) > 1e-4);
}

pub fn relaxation_scales_the_apply(options: Options) {
    let (a, b) = Reservoir::new([4, 4, 3]).system().unwrap();
    let relaxed = with(options, |options| options.relaxation = 0.9);
    assert_eq!(
        apply(&a, &b, relaxed).unwrap(),
        scaled(&apply(&a, &b, options).unwrap(), 0.9)
    );
    let _ = solved(&a, &b, relaxed);
}

pub fn a_full_pattern_is_factorised_exactly(options: Options) {
    let entry = |i: u32, j: u32| {
        if i == j {
            30.0
        } else {
            f64::from(i * i + 3 * j).sin()
        }
    };
    for size in [1, 3] {
        let triplets = (0..60).flat_map(|i| (0..60).map(move |j| (i, j, entry(i, j))));
        let a = BlockCsr::from_triplets(60, size, triplets).unwrap();
        assert_close(
            &apply(&a, &a.times(&[1.0; 60]), options).unwrap(),
            &[1.0; 60],
            1e-13,
        );
    }
}

pub fn the_first_of_several_zero_pivots_is_named(options: Options) {
    // Row 700 ends a chain, so row 901, which stands alone, has the earlier level.
    let links = (1..700).map(|row| (row, row - 1, 1.0));
    let diagonal = (0..1000).map(|row| (row, row, f64::from(row != 699 && row != 900)));
    let a = BlockCsr::from_triplets(1000, 1, diagonal.chain(links)).unwrap();
    let options = with(options, |options| options.threads = 3);
    assert_refused(
        apply(&a, &[1.0; 1000], options),
        Numerical,
        "block row 700:",
    );
}
