"""A solver that a child process inherits."""

import multiprocessing

import ilufab
import numpy as np
import scipy.sparse


def test_a_child_solves_with_its_parents_solver() -> None:
    # Large enough for the true residual to use threads too.
    size = 100_000
    A = scipy.sparse.diags_array(
        [-1.0, 4.0, -1.0], offsets=[-1, 0, 1], shape=(size, size)
    )
    solver, b = ilufab.Solver(A, backend="cpu", threads=3), np.ones(size)
    x, _ = solver.solve(b)

    def solve_again() -> None:
        assert np.array_equal(solver.solve(b).x, x)

    child = multiprocessing.get_context("fork").Process(target=solve_again, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0
