"""GMRES, a second matrix, and options by name."""

import json
import os
from pathlib import Path

import ilufab
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from numpy.testing import assert_allclose

MATRICES = Path(os.environ["ILUFAB_MATRICES"])
SYSTEMS = json.loads((MATRICES / "reference.json").read_text())["systems"]
SOLVABLE = [name for name in SYSTEMS if (MATRICES / f"{name}.ilu0.mtx.gz").exists()]


@pytest.mark.parametrize("name", SOLVABLE)
def test_gmres_takes_scipys_iterations_on_the_same_preconditioner(name):
    A = sp.csr_array(scipy.io.mmread(MATRICES / f"{name}.mtx.gz"))
    b = scipy.io.mmread(MATRICES / f"{name}.rhs.mtx.gz").ravel()
    side = SYSTEMS[name]["block_size"]
    solver = ilufab.Solver(A, block_size=side, backend="cpu", method="gmres", threads=1)
    # SciPy's own `M` goes on the left, and changes the norm that is minimised.
    right = spla.aslinearoperator(A) @ solver.preconditioner()

    # One rounding moves this system's count by a tenth, so it is summed over many.
    ours, theirs = 0, []
    for ulps in range(16 if name == "spe10m1" else 1):
        moved = b * (1 + ulps * np.finfo(float).eps)
        x, report = solver.solve(moved, max_iter=3000)
        assert np.linalg.norm(moved - A @ x) <= 1.001e-6 * np.linalg.norm(moved)
        ours += report.iterations
        counting = {"callback": theirs.append, "callback_type": "pr_norm"}
        assert spla.gmres(right, moved, rtol=1e-6, restart=30, **counting)[1] == 0
    print(name, ours, len(theirs))
    assert abs(ours - len(theirs)) <= 0.1 * len(theirs)


def test_the_preconditioner_may_come_from_another_matrix():
    A, P, b = np.array([[4.0, 1], [1, 3]]), np.diag([1.0, 2]), [6, 7]
    x, report = ilufab.solve(A, b, precond_matrix=P, backend="cpu", method="gmres")
    assert_allclose(x, [1, 2])
    assert report.iterations == 2

    solver = ilufab.Solver(A, precond_matrix=P, backend="cpu")
    solver.update(2 * A, precond_matrix=2 * P)
    solver.update_operator(4 * A)
    assert_allclose(solver.apply(b), [3, 1.75])
    assert_allclose(solver.solve(b).x, [0.25, 0.5])
    with pytest.raises(ValueError, match="pass its values too"):
        solver.update(A)
    solver.update_operator(A)
    assert_allclose(solver.solve(b).x, [1, 2])
    with pytest.raises(ValueError, match="has 1 block rows"):
        ilufab.Solver(A, precond_matrix=[[1.0]], backend="cpu")


def test_an_unknown_option_or_value_lists_the_known_ones():
    with pytest.raises(TypeError, match="the options are backend, config"):
        ilufab.Solver([[1.0]], solver=None)
    with pytest.raises(ValueError, match="method: `cg` is not one of bicgstab, gmres"):
        ilufab.Solver([[1.0]], method="cg")
    options = {"restart": np.int64(5), "tol": np.float32(0.5), "device": None}
    assert ilufab.solve([[2.0]], [1], backend="cpu", **options).report.converged
