//! A factorisation on the host, for a device that only sweeps.

use std::sync::Arc;

use crate::error::Result;
use crate::method::device::FactorKind;
use crate::sparse::matrix::Pattern;
use crate::sparse::matrix::block::{Block, blocks};

/// The most arrays that the blocks may lie in.
pub const ARRAYS: usize = 8;

/// Holds the blocks of a preconditioner `(D + L) D^-1 (D + U)`, each stored by columns.
pub trait Factoriser: Send {
    /// Takes a matrix's values, and fails on any that is not finite.
    fn factorise(&mut self, values: &[f64]) -> Result<()>;

    /// Takes a triangle with inverted pivots as the factors, if their kind is the identity.
    fn take_triangle(&mut self, values: &[f64]) -> Result<()>;

    /// Whether these are the values that it last factorised.
    fn holds(&mut self, values: &[f64]) -> Result<bool>;

    /// For each block of the pattern, where that of `L`, `U` or `D^-1` is.
    fn addresses(&self) -> Result<Vec<BlockAddress>>;

    /// The same for the matrix's own blocks. One that elimination leaves alone has one address.
    fn matrix_addresses(&self) -> Result<Vec<BlockAddress>>;

    /// What the addresses point into.
    fn arrays(&self) -> [&[f64]; ARRAYS];
}

/// Makes a factoriser for a pattern.
pub type MakeFactoriser<'a> = &'a dyn Fn(&Arc<Pattern>, FactorKind) -> Result<Box<dyn Factoriser>>;

/// A block's array and its index there, in a word that holds more blocks than any board.
#[derive(Clone, Copy, PartialEq, bytemuck::Zeroable)]
pub struct BlockAddress(u32);

impl BlockAddress {
    pub fn new(array: usize, index: usize) -> Self {
        Self((index * ARRAYS + array) as u32)
    }
}

/// Arrays of blocks.
#[derive(Clone, Copy)]
pub struct BlockArrays<'a, const B: usize>([&'a [Block<B>]; ARRAYS]);

impl<'a, const B: usize> BlockArrays<'a, B> {
    pub fn new(arrays: [&'a [f64]; ARRAYS]) -> Self {
        Self(arrays.map(blocks))
    }

    #[inline(always)]
    pub fn get(&self, BlockAddress(word): BlockAddress) -> &'a Block<B> {
        &self.0[word as usize % ARRAYS][word as usize / ARRAYS]
    }
}
