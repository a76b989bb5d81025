"""Triangular solves, and the arrays that the hardware streams."""

from typing import Any, Literal, Unpack

from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Blocks, Matrix, Vector, reals
from ._types import Options


def solve_triangular(
    A: Matrix,
    b: ArrayLike,
    *,
    lower: bool,
    unit_diagonal: bool = False,
    transpose: bool = False,
    alpha: float = 1.0,
    block_size: int | None = None,
    **options: Unpack[Options],
) -> Vector:
    """Solves `T x = alpha b` for a vector, or for each column of `b`.

    `T` is the lower or the upper triangle of blocks of `A`, or that triangle's transpose.
    """
    blocks, b = Blocks.of(A, block_size), reals(b, "b")
    if b.ndim not in (1, 2) or len(b) != blocks.size:
        raise ValueError(
            f"b has the shape {b.shape}, and the matrix has {blocks.size} rows"
        )
    form = (bool(lower), bool(unit_diagonal), bool(transpose))
    x = _native.solve_triangular(blocks, form, alpha, b.ravel("F"), options)
    return x.reshape(b.shape, order="F")


def rdf_arrays(
    A: Matrix,
    *,
    layout: Literal["native", "opm"] = "native",
    block_size: int | None = None,
    **options: Unpack[Options],
) -> dict[str, NDArray[Any]]:
    """Factorises and encodes `A`, and returns the arrays by name, such as `blockDiag`.

    Those of one matrix are behind its name, as in `L.colIndices`. In the native layout each lane
    has its own, as in `L.colIndices.0`.
    """
    return _native.rdf_arrays(Blocks.of(A, block_size), layout, options)
