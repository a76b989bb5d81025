"""Between the caller's numbering of the unknowns and the solver's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Blocks, Matrix, Vector, indices, reals, square, vector
from ._types import ConvergenceError

Unknowns: TypeAlias = Literal["by-cell", "by-equation"]


class Layout:
    """Cells with equally many unknowns, then rows of no cell.

    The solver sees the cells one by one, and then the extra rows packed into further blocks. Rows
    of the identity fill the last of those.
    """

    def __init__(
        self, A: Matrix, block_size: int | None, unknowns: Unknowns, extra_rows: int
    ) -> None:
        if unknowns not in ("by-cell", "by-equation"):
            raise ValueError(
                f"unknowns: `{unknowns}` is not one of by-cell, by-equation"
            )
        A = square(A)
        self.rows: int = A.shape[0]
        if block_size is None and A.format == "bsr":
            block_size = A.blocksize[0]
        if block_size is None and unknowns == "by-equation":
            raise ValueError("give the number of equations as block_size")
        self.side: int = 1 if block_size is None else block_size
        self._by_equation = unknowns == "by-equation"
        self._is_plain = not (self._by_equation or extra_rows)
        self._cell_rows = self.rows - extra_rows
        if self.side < 1 or (not extra_rows and self.rows % self.side):
            raise ValueError(
                f"the {self.rows} rows are not a multiple of the block size {self.side}; "
                "if well equations follow the cells, give their number as extra_rows"
            )
        if extra_rows and (
            not 0 < extra_rows < self.rows or self._cell_rows % self.side
        ):
            raise ValueError(
                f"{self.rows} rows are not whole blocks of {self.side} "
                f"followed by {extra_rows} extra rows"
            )
        self._padded_rows = self.rows + -self.rows % self.side
        # The solver's number for each of the caller's unknowns.
        self._places = np.arange(0 if self._is_plain else self.rows)
        if self._by_equation:
            cells = np.arange(self._cell_rows).reshape(-1, self.side)
            self._places[: self._cell_rows] = cells.T.ravel()

    def blocks(self, A: Matrix) -> Blocks:
        """The solver's matrix."""
        if self._is_plain:
            return Blocks.of(A, self.side)
        coo = square(A).tocoo()
        if coo.shape[0] != self.rows:
            raise ValueError(
                f"the matrix has {coo.shape[0]} rows where {self.rows} are needed"
            )
        values = reals(coo.data, "the matrix")
        # The solver would give the position in its own numbering.
        for at in np.flatnonzero(~np.isfinite(values)):
            raise ValueError(
                f"the matrix holds {values[at]} at row {coo.row[at] + 1}, column {coo.col[at] + 1}"
            )
        padding = np.arange(self.rows, self._padded_rows)
        places = tuple(
            np.append(self._places[it], padding) for it in (coo.row, coo.col)
        )
        moved = scipy.sparse.coo_array(
            (np.append(values, np.ones(len(padding))), places),
            shape=(self._padded_rows, self._padded_rows),
        )
        return Blocks.of(moved, self.side)

    def inward(self, values: ArrayLike, name: str) -> Vector:
        """The caller's vector as the solver's."""
        given = vector(values, name)
        if self._is_plain:
            return given
        if len(given) != self.rows:
            raise ValueError(
                f"{name} has {len(given)} entries where {self.rows} are needed"
            )
        for at in np.flatnonzero(~np.isfinite(given)):
            raise ValueError(f"{name} holds {given[at]} at row {at + 1}")
        moved = np.zeros(self._padded_rows)
        moved[self._places] = given
        return moved

    def outward(self, values: Vector) -> Vector:
        """The solver's vector as the caller's."""
        return values if self._is_plain else values[self._places]

    @contextmanager
    def hinting(self, A: Matrix) -> Iterator[None]:
        """Has a numerical failure name the options that the pattern of `A` suggests."""
        try:
            yield
        except ConvergenceError as error:
            error.hint = self._hint(A)
            raise
        except _native.NumericalError as error:
            error.args = (f"{error}{self._hint(A)}",)
            raise

    def _hint(self, A: Matrix) -> str:
        coo = square(A).tocoo()
        found = _native.recognise(
            self.rows,
            (indices(coo.row, "the rows"), indices(coo.col, "the columns")),
            reals(coo.data, "the matrix"),
            self.side if self.side > 1 else None,
        )
        if found is None:
            return ""
        side, by_equation, extra_rows = found
        is_in_use = (side, by_equation) == (self.side, self._by_equation) and (
            not by_equation or self.rows - extra_rows == self._cell_rows
        )
        options = [f"block_size={side}"]
        options += ['unknowns="by-equation"'] * by_equation
        options += [f"extra_rows={extra_rows}"] * bool(extra_rows)
        return "" if is_in_use else f"; the pattern suggests {', '.join(options)}"
