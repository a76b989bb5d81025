/// Why CPR or multigrid has no pressure system to work on.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PressureError {
    /// Elimination on the coarsest level left a pivot of rounding noise.
    #[error(
        "the pressure system is singular: no compressibility, well or boundary fixes the \
         pressure's level, or the matrix is not one of diffusion; fix the pressure in one cell, or \
         use ilu0"
    )]
    Singular,
    /// A level's values left the range of `f64`.
    #[error("the arithmetic overflows in the pressure system; scale the matrix")]
    Overflow,
    /// The matrix does not show which unknown is the pressure.
    #[error(
        "no unknown stands out as the pressure: the sums of their columns keep {remainders:.2?} of \
         the diagonal, where only the pressure's should nearly vanish; name it with \
         --pressure-index, or the library's equivalent"
    )]
    Unclear {
        /// For each unknown of a block, the median over the cells.
        remainders: Vec<f64>,
    },
}
