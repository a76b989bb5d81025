//! Block Jacobi, which no device knows of.

use ilufab::ErrorKind::{Input, Numerical};
use ilufab::matrix::BlockCsr;
use ilufab::rdf::RdfFile;
use ilufab::{Method, Options, Ordering, Precond};
use ilufab_support::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

pub fn jacobi_inverts_the_diagonal_blocks_and_solves(mut options: Options) {
    options.precond = Precond::Jacobi;
    let random = &mut ChaCha8Rng::seed_from_u64(4);
    for (size, method, ordering) in [
        (3, Method::Bicgstab, Ordering::Level),
        (2, Method::Gmres, Ordering::Color),
    ] {
        (options.method, options.ordering) = (method, ordering);
        let a = random_matrix(random, 25, size);
        let b = random_vector(random, a.scalar_rows());
        let own = |&(row, column, _): &(u32, u32, f64)| row / size as u32 == column / size as u32;
        let diagonal = BlockCsr::from_triplets(b.len(), size, a.triplets().filter(own)).unwrap();
        assert_close(&diagonal.times(&apply(&a, &b, options).unwrap()), &b, 1e-13);
        let (_, report) = solved(&a, &b, options);
        assert!(
            report.iterations > 2.0 && report.restarts == 0,
            "{report:?}"
        );
    }
}

pub fn jacobi_names_a_singular_block_or_a_nan_off_the_diagonal(mut options: Options) {
    options.precond = Precond::Jacobi;
    // Elimination would fill the second pivot.
    let a = matrix("2 1; 1 0", 1);
    assert_refused(
        apply(&a, &[1.0; 2], options),
        Numerical,
        "zero pivot in block row 2",
    );
    let mut analysis = analyse(&a, options).unwrap();
    let refused = analysis.factorise(&[2.0, f64::NAN, 1.0, 1.0]);
    assert_refused(refused, Input, "NaN at row 1, column 2");
    assert_refused(
        RdfFile::native(&chain(2), None, &options),
        Input,
        "not of jacobi",
    );
}
