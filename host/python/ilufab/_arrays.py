"""Turns what users hold into the flat arrays of the compiled module. Nothing given is changed."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray

Vector: TypeAlias = NDArray[np.float64]
Matrix: TypeAlias = Any
"""A SciPy sparse array or matrix of any format, or a dense array."""


def reals(values: ArrayLike, name: str) -> Vector:
    if np.iscomplexobj(values):
        raise TypeError(f"{name} is complex, and ilufab solves only real systems")
    return np.require(values, np.float64, ["C", "A", "E"])


def vector(values: ArrayLike, name: str) -> Vector:
    """A vector, which may come as a column."""
    array = reals(values, name)
    if array.shape[1:] not in [(), (1,)]:
        raise ValueError(f"{name} must be a vector, and has the shape {array.shape}")
    return array.ravel()


def indices(values: ArrayLike, name: str) -> NDArray[np.uint32]:
    array = np.ravel(values)
    if array.size and not (
        array.dtype.kind in "iu" and 0 <= array.min() and array.max() < 2**31
    ):
        raise ValueError(f"{name} must be whole numbers from 0 to 2**31 - 1")
    return array.astype(np.uint32)


def square(A: Matrix) -> Matrix:
    """`A` as a sparse matrix, which must be square."""
    if not scipy.sparse.issparse(A):
        A = scipy.sparse.csr_array(reals(A, "the matrix"))
    if len(A.shape) != 2 or A.shape[0] != A.shape[1]:
        raise ValueError(f"the matrix is not square: it has the shape {A.shape}")
    return A


class Blocks(NamedTuple):
    """Block compressed rows, each sorted and free of repeats."""

    side: int
    row_starts: NDArray[np.uint32]
    columns: NDArray[np.uint32]
    values: Vector

    @staticmethod
    def of(A: Matrix, block_size: int | None) -> "Blocks":
        A = square(A)
        own = A.blocksize if A.format == "bsr" else (1, 1)
        side = own[0] if block_size is None else block_size
        if side < 1 or A.shape[0] % side:
            raise ValueError(
                f"the {A.shape[0]} rows are not a multiple of the block size {side}"
            )
        if not (A.format == "bsr" and own == (side, side) and A.has_canonical_format):
            # Repeated entries add up, and must not do so in a narrower type.
            A = scipy.sparse.csr_array(
                A.astype(np.result_type(A.dtype, np.float64), copy=True)
            )
            A.sum_duplicates()
            A = A.tobsr((side, side))
            A.sort_indices()
        stored = A.indptr[-1]
        return Blocks(
            side,
            indices(A.indptr, "the row starts"),
            indices(A.indices[:stored], "the columns"),
            reals(A.data[:stored], "the matrix").ravel(),
        )

    @property
    def size(self) -> int:
        """The length of a vector."""
        return (len(self.row_starts) - 1) * self.side

    def values_on(self, pattern: "Blocks") -> Vector:
        """The values on a pattern that may store more: SciPy's arithmetic drops zeros."""
        if self.size != pattern.size:
            raise ValueError(
                f"the matrix has {self.size} rows where {pattern.size} are needed"
            )
        if np.array_equal(self.row_starts, pattern.row_starts) and np.array_equal(
            self.columns, pattern.columns
        ):
            return self.values
        own, all_places = self._places(), pattern._places()
        if not np.isin(own, all_places, assume_unique=True).all():
            raise ValueError("the matrix has entries outside the analysed pattern")
        values = np.zeros((len(all_places), self.side**2))
        values[np.searchsorted(all_places, own)] = self.values.reshape(-1, self.side**2)
        return values.ravel()

    def _places(self) -> NDArray[np.int64]:
        """A number for each block, which rises in stored order."""
        rows = len(self.row_starts) - 1
        row_of_block = np.repeat(
            np.arange(rows, dtype=np.int64), np.diff(self.row_starts)
        )
        return row_of_block * rows + self.columns.astype(np.int64)
