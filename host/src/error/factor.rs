/// Why a matrix has no usable factors. Each names a block row, from 0; messages count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum FactorError {
    #[error("numerical zero pivot in block row {}: the diagonal block is singular", row + 1)]
    SingularPivot { row: usize },
    #[error("structural zero pivot in block row {}: the matrix has no diagonal entry there", row + 1)]
    MissingPivot { row: usize },
    #[error("the arithmetic overflows in block row {}", row + 1)]
    Overflow { row: usize },
    #[error("the factors of block row {} are outside the range of f32; store them as f64, or scale the matrix", row + 1)]
    OutOfF32Range { row: usize },
}

impl FactorError {
    /// The block row that it names.
    pub(crate) fn row_mut(&mut self) -> &mut usize {
        let (Self::SingularPivot { row }
        | Self::MissingPivot { row }
        | Self::Overflow { row }
        | Self::OutOfF32Range { row }) = self;
        row
    }
}
