"""Unknowns by equation, and rows after the cells."""

import ilufab
import numpy as np
import pytest
import scipy.sparse

BY_EQUATION = np.array([[0, 0, 2, -1], [0, 0, -1, 2], [2, -1, 0, 0], [-1, 2, 0, 0]])
WITH_A_WELL = np.array([[0, 2, 0], [2, 0, -1], [0, -1, 2]])


def test_unknowns_by_equation_come_back_in_the_callers_order() -> None:
    b = [0, 6, -1, 5]
    x, _ = ilufab.solve(
        BY_EQUATION, b, block_size=2, unknowns="by-equation", backend="cpu"
    )
    np.testing.assert_allclose(x, [1, 3, 2, 4])
    with pytest.raises(ilufab.NumericalError, match='unknowns="by-equation"'):
        ilufab.solve(BY_EQUATION, b, block_size=2, backend="cpu")


def test_well_equations_may_follow_the_cells() -> None:
    x, _ = ilufab.solve(
        WITH_A_WELL, [4, -1, 4], block_size=2, extra_rows=1, backend="cpu"
    )
    np.testing.assert_allclose(x, [1, 2, 3])
    for extra_rows in 0, 2, 3, -1:
        with pytest.raises(ValueError, match="extra.rows"):
            ilufab.Solver(WITH_A_WELL, block_size=2, extra_rows=extra_rows)


def test_every_vector_and_matrix_is_in_the_callers_numbering() -> None:
    A = np.random.default_rng(1).random((11, 11)) + 11 * np.eye(11)
    x, shift = np.arange(11.0), np.linspace(0, 1, 11)
    solver = ilufab.Solver(
        scipy.sparse.csc_array(A),
        block_size=3,
        unknowns="by-equation",
        extra_rows=2,
        backend="cpu",
        tol=1e-12,
    )
    np.testing.assert_allclose(solver.preconditioner() @ (A @ x), x, atol=1e-12)
    solver.update(2 * A, precond_matrix=A)
    b = 2 * A @ x + shift * x
    found, _ = solver.solve(b, x0=x[::-1], term=lambda v: shift * v)
    np.testing.assert_allclose(found, x, atol=1e-9)
    with pytest.raises(ValueError, match="at row 2"):
        solver.apply(np.where(x == 1, np.nan, x))
    with pytest.raises(ValueError, match="12 entries where 11"):
        solver.solve(np.ones(12))


def test_a_failure_to_converge_names_the_block_size() -> None:
    chain = 2.1 * np.eye(20) - np.eye(20, k=1) - np.eye(20, k=-1)
    A = np.kron(chain, [[2, 1], [1, 3]])
    with pytest.raises(ilufab.ConvergenceError, match="block_size=2"):
        ilufab.solve(A, np.ones(40), precond="none", max_iter=1, backend="cpu")


def test_a_scalar_matrix_has_rows() -> None:
    with pytest.raises(ilufab.NumericalError, match="zero pivot in row 2"):
        ilufab.Solver(np.ones((2, 2)), backend="cpu")
