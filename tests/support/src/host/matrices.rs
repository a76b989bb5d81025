//! Small matrices and vectors.

use ilufab::matrix::BlockCsr;
use rand::Rng;
use rand_chacha::ChaCha8Rng;

/// A matrix written by rows, as in `"4 1; . 3"`, where `.` is not stored.
pub fn matrix(text: &str, block_size: usize) -> BlockCsr {
    let mut triplets = Vec::new();
    for (row, line) in (0..).zip(text.split(';')) {
        let stored = (0..)
            .zip(line.split_whitespace())
            .filter(|&(_, word)| word != ".");
        triplets.extend(stored.map(|(column, word)| (row, column, word.parse().unwrap())));
    }
    BlockCsr::from_triplets(text.split(';').count(), block_size, triplets).unwrap()
}

/// tridiag(-1, 4, -1).
pub fn chain(rows: u32) -> BlockCsr {
    let links = (1..rows).flat_map(|row| [(row, row - 1, -1.0), (row - 1, row, -1.0)]);
    BlockCsr::from_triplets(
        rows as usize,
        1,
        (0..rows).map(|row| (row, row, 4.0)).chain(links),
    )
    .unwrap()
}

/// A diagonally dominant matrix on a random unsymmetric pattern.
pub fn random_matrix(random: &mut ChaCha8Rng, block_rows: u32, block_size: usize) -> BlockCsr {
    let size = block_size as u32;
    let mut triplets = Vec::new();
    for block_row in 0..block_rows {
        for link in 0..random.random_range(1..7) {
            let block_column = if link == 0 {
                block_row
            } else {
                random.random_range(0..block_rows)
            };
            for (i, j) in (0..size).flat_map(|i| (0..size).map(move |j| (i, j))) {
                let (row, value) = (block_row * size + i, random.random_range(-1.0..1.0_f64));
                triplets.extend([
                    (row, block_column * size + j, value),
                    (row, row, 0.1 + 1.2 * value.abs()),
                ]);
            }
        }
    }
    BlockCsr::from_triplets((block_rows * size) as usize, block_size, triplets).unwrap()
}

pub fn random_vector(random: &mut ChaCha8Rng, length: usize) -> Vec<f64> {
    (0..length)
        .map(|_| random.random_range(-1.0..1.0))
        .collect()
}

pub fn scaled(values: &[f64], factor: f64) -> Vec<f64> {
    values.iter().map(|value| value * factor).collect()
}

pub fn scaled_matrix(a: &BlockCsr, factor: f64) -> BlockCsr {
    BlockCsr::new(
        a.pattern().clone(),
        a.block_size(),
        scaled(a.values(), factor),
    )
    .unwrap()
}
