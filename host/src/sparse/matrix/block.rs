//! Arithmetic on small dense blocks whose size is known at compile time.

use std::array::from_fn;

/// A dense block, by rows.
pub type Block<const B: usize> = [[f64; B]; B];

/// Evaluates `$body` with the constant `$b` set to a block size that was checked before.
macro_rules! with_block_size {
    ($size:expr, $b:ident => $body:expr) => {
        $crate::sparse::matrix::block::with_block_size!(@ $size, $b, $body, 1 2 3 4 5 6)
    };
    (@ $size:expr, $b:ident, $body:expr, $($n:literal)+) => {
        match $size {
            $($n => {
                const $b: usize = $n;
                $body
            })+
            size => unreachable!("block size {size} was not checked"),
        }
    };
}
pub(crate) use with_block_size;

/// Row-major values as blocks.
pub fn blocks<const B: usize>(values: &[f64]) -> &[Block<B>] {
    values.as_chunks::<B>().0.as_chunks::<B>().0
}

/// Row-major values as blocks.
pub fn blocks_mut<const B: usize>(values: &mut [f64]) -> &mut [Block<B>] {
    values.as_chunks_mut::<B>().0.as_chunks_mut::<B>().0
}

/// The identity.
pub fn identity<const B: usize>() -> Block<B> {
    from_fn(|i| from_fn(|j| f64::from(i == j)))
}

/// `a b`.
#[inline(always)]
pub fn multiply<const B: usize>(a: &Block<B>, b: &Block<B>) -> Block<B> {
    let mut product = [[0.0; B]; B];
    for i in 0..B {
        for j in 0..B {
            product[i][j] = (1..B).fold(a[i][0] * b[0][j], |sum, k| sum + a[i][k] * b[k][j]);
        }
    }
    product
}

/// `a x`.
#[inline(always)]
pub fn times<const B: usize>(a: &Block<B>, x: &[f64; B]) -> [f64; B] {
    from_fn(|i| (1..B).fold(a[i][0] * x[0], |sum, k| sum + a[i][k] * x[k]))
}

/// The sum of `blocks[k] x[columns[k]]`.
#[inline(always)]
pub fn row_times<const B: usize>(blocks: &[Block<B>], columns: &[u32], x: &[[f64; B]]) -> [f64; B] {
    blocks
        .iter()
        .zip(columns)
        .fold([0.0; B], |sum, (block, &column)| {
            let term = times(block, &x[column as usize]);
            from_fn(|i| sum[i] + term[i])
        })
}

/// `a - b`.
#[inline(always)]
pub fn minus<const B: usize>(a: &[f64; B], b: &[f64; B]) -> [f64; B] {
    from_fn(|i| a[i] - b[i])
}
