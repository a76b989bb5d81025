"""Solves, and the preconditioner alone."""

import json
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.linalg import LinearOperator

from . import _native
from ._arrays import Blocks, Matrix, Vector, indices, reals
from ._layout import Layout, Unknowns
from ._types import ConvergenceError, Options, Report, Solution, Well


class Solver:
    """A matrix that is analysed once, and factorised again for each new set of values.

    `block_size` defaults to that of a BSR matrix, and else to 1. The values are copied.
    With `unknowns="by-equation"`, unknown `e` of cell `c` is at `e * cells + c`. `extra_rows` rows,
    such as well equations, follow the cells. Every matrix and vector is in that numbering.
    The preconditioner is built from `precond_matrix`, whose pattern may differ, or else from `A`.
    `pressure_weights` and `pressure_wells` are as in `set_pressure`.
    A solver serves one call at a time, and other threads run meanwhile.
    """

    def __init__(
        self,
        A: Matrix,
        *,
        block_size: int | None = None,
        unknowns: Unknowns = "by-cell",
        extra_rows: int = 0,
        precond_matrix: Matrix | None = None,
        pressure_weights: ArrayLike | None = None,
        pressure_wells: Sequence[Well] = (),
        **options: Unpack[Options],
    ) -> None:
        self._layout = layout = Layout(A, block_size, unknowns, extra_rows)
        blocks = layout.blocks(A)
        precond = None if precond_matrix is None else layout.blocks(precond_matrix)
        self._pattern = blocks._replace(values=np.empty(0))
        self._precond_pattern = (precond or blocks)._replace(values=np.empty(0))
        self._native = _native.Solver(self._pattern, precond, options)
        if pressure_weights is not None or pressure_wells:
            self.set_pressure(pressure_weights, pressure_wells)
        with layout.hinting(A):
            self._native.factorise(blocks.values, precond.values if precond else None)
        if warning := self._native.pressure_warning():
            warnings.warn(warning, stacklevel=2)

    def set_pressure(
        self, weights: ArrayLike | None, wells: Iterable[Well] = ()
    ) -> None:
        """For CPR, from the next `update` on: a weight for each row, or `None` for the matrix's own.

        `wells` are equations of the pressure system alone, with a block size of 1, for wells that
        the operator has as a `term`. Their `C` was made with the `weights`.
        """
        self._native.set_pressure(
            None if weights is None else self._layout.inward(weights, "the weights"),
            [self._flatten(number, well, 1) for number, well in enumerate(wells, 1)],
        )

    def rebuild_hierarchy(self) -> None:
        """Has the next `update` find new multigrid aggregates from its values."""
        self._native.rebuild_hierarchy()

    def update(self, A: Matrix, precond_matrix: Matrix | None = None) -> None:
        """Factorises anew. Neither matrix may have an entry outside its first pattern."""
        self._native.factorise(
            self._values_on(self._pattern, A),
            None
            if precond_matrix is None
            else self._values_on(self._precond_pattern, precond_matrix),
        )

    def update_operator(self, A: Matrix) -> None:
        """Takes `A` as `update` does, but keeps the factors as the preconditioner."""
        self._native.update_operator(self._values_on(self._pattern, A))

    def solve(
        self,
        b: ArrayLike,
        x0: ArrayLike | None = None,
        *,
        tol: float | None = None,
        max_iter: int | None = None,
        wells: Iterable[Well] = (),
        term: Callable[[Vector], ArrayLike] | None = None,
        callback: Callable[[float, float], object] | None = None,
    ) -> Solution:
        """Solves `A x = b`, or raises `ConvergenceError`. Ctrl-C stops it.

        `tol` and `max_iter` hold for this solve alone. The operator includes the `wells`, and
        `term(x)`, a linear map for which the host has to drive the loop.
        `callback(iterations, reduction)` sees the progress. If it returns true, the solve ends
        with the status `cancelled` and raises nothing.
        """
        inward, outward = self._layout.inward, self._layout.outward
        start = np.zeros(self._pattern.size) if x0 is None else inward(x0, "x0")
        x, text = self._native.solve(
            (inward(b, "b"), start),
            (tol, max_iter),
            [
                self._flatten(number, well, self._pattern.side)
                for number, well in enumerate(wells, 1)
            ],
            None if term is None else lambda x: inward(term(outward(x)), "the term"),
            callback,
        )
        x, facts = outward(x), json.loads(text)
        report = Report(
            **{field.name: facts.get(field.name) for field in fields(Report)}
        )
        if not report.converged and report.status != "cancelled":
            raise ConvergenceError(Solution(x, report))
        return Solution(x, report)

    def apply(self, r: ArrayLike) -> Vector:
        """`M^-1 r`, times the relaxation."""
        return self._layout.outward(self._native.apply(self._layout.inward(r, "r")))

    def preconditioner(self) -> LinearOperator:
        """`apply` as the `M` of SciPy's solvers. It follows later updates."""
        size = self._layout.rows
        return LinearOperator((size, size), matvec=self.apply, dtype=np.float64)

    def _flatten(
        self, number: int, well: Well, side: int
    ) -> tuple[int, NDArray[np.uint32], Vector, Vector, Vector]:
        cells = indices(well.cells, f"the cells of well {number}")
        B, C, D_inverse = (reals(array, f"well {number}") for array in well[1:])
        equations = len(np.atleast_1d(D_inverse))
        shape = (len(cells), equations, side)
        # A transposed block has the right length, so only its shape gives it away.
        for name, array in ("B", B), ("C", C):
            if array.squeeze().shape != np.empty(shape).squeeze().shape:
                raise ValueError(
                    f"{name} of well {number} has the shape {array.shape} where {shape} is needed"
                )
        return equations, cells, B.ravel(), C.ravel(), D_inverse.ravel()

    def _values_on(self, pattern: Blocks, A: Matrix) -> Vector:
        return self._layout.blocks(A).values_on(pattern)


def solve(
    A: Matrix,
    b: ArrayLike,
    x0: ArrayLike | None = None,
    *,
    block_size: int | None = None,
    unknowns: Unknowns = "by-cell",
    extra_rows: int = 0,
    precond_matrix: Matrix | None = None,
    pressure_weights: ArrayLike | None = None,
    pressure_wells: Sequence[Well] = (),
    wells: Iterable[Well] = (),
    term: Callable[[Vector], ArrayLike] | None = None,
    callback: Callable[[float, float], object] | None = None,
    **options: Unpack[Options],
) -> Solution:
    """Analyses, factorises and solves `A x = b`, as `Solver` and `Solver.solve` do."""
    solver = Solver(
        A,
        block_size=block_size,
        unknowns=unknowns,
        extra_rows=extra_rows,
        precond_matrix=precond_matrix,
        pressure_weights=pressure_weights,
        pressure_wells=pressure_wells,
        **options,
    )
    with solver._layout.hinting(A):
        return solver.solve(b, x0, wells=wells, term=term, callback=callback)


def preconditioner(
    A: Matrix,
    *,
    block_size: int | None = None,
    unknowns: Unknowns = "by-cell",
    extra_rows: int = 0,
    **options: Unpack[Options],
) -> LinearOperator:
    """The preconditioner of `A`, as the `M` of SciPy's solvers."""
    return Solver(
        A, block_size=block_size, unknowns=unknowns, extra_rows=extra_rows, **options
    ).preconditioner()
