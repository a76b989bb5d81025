"""CPR, and multigrid alone."""

import os
from pathlib import Path

import ilufab
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

MATRICES = Path(os.environ["ILUFAB_MATRICES"])


def test_cpr_finds_the_pressure_rebuilds_and_warns_of_a_wrong_index() -> None:
    A = sp.csr_array(scipy.io.mmread(MATRICES / "spe9.mtx.gz"))
    b = scipy.io.mmread(MATRICES / "spe9.rhs.mtx.gz").ravel()
    solver = ilufab.Solver(A, block_size=3, backend="cpu", precond="cpr")
    solver.rebuild_hierarchy()
    solver.update(A)
    x, report = solver.solve(b)
    assert report.iterations <= 6
    assert np.linalg.norm(b - A @ x) <= 1e-6 * np.linalg.norm(b)
    assert report.pressure
    assert (report.pressure["index"], report.pressure["builds"]) == (1, 2)
    with pytest.warns(UserWarning, match="unknown 1"):
        ilufab.Solver(A, block_size=3, backend="cpu", precond="cpr", pressure_index=0)


def test_well_equations_make_a_small_pressure_system_exact() -> None:
    A = sp.csr_array([[3.0, -1, 0], [-1, 2, -1], [0, -1, 3]])
    ends = np.array([1.0, 0, 1])
    well = ilufab.Well([0, 2], [-1, -1], [-2, 4], [[0.5]])
    for wells, is_exact in ([], False), ([well], True):
        _, report = ilufab.solve(
            A,
            [1, 2, 4],
            backend="cpu",
            precond="cpr",
            term=lambda x: -ends * (ends @ x) / 2,
            pressure_weights=[2, 1, -4],
            pressure_wells=wells,
        )
        assert (report.iterations == 0.5) == is_exact
