"""The package as its users see it."""

import os
import pickle
import signal
import threading
from pathlib import Path

import ilufab
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from numpy.testing import assert_allclose, assert_array_equal

# package.rs, which runs these tests, sets it.
MATRICES = Path(os.environ["ILUFAB_MATRICES"])


def system(name):
    A, b = (
        scipy.io.mmread(MATRICES / f"{name}.{kind}.gz") for kind in ("mtx", "rhs.mtx")
    )
    return sp.bsr_array(A, blocksize=(3, 3)), b.ravel()


def grid(side):
    line = sp.diags_array([-1.5, 2.6, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sp.csr_array(sp.kronsum(line, line))


def reduction(A, b, x):
    return np.linalg.norm(b - A @ x) / np.linalg.norm(b)


@pytest.mark.parametrize("backend", ["sim", "cpu", "reference"])
def test_a_solve_reports_its_true_reduction(backend):
    A, b = grid(6), np.arange(36)
    x, report = ilufab.solve(A, b, block_size=3, backend=backend, tol=1e-8)
    assert report.true_reduction == pytest.approx(reduction(A, b, x), rel=1e-3, abs=0)
    assert report.converged and report.true_reduction <= 1e-8
    assert (report.cycles is not None) == (backend == "sim")


@pytest.mark.parametrize("method", [spla.gmres, spla.bicgstab])
def test_scipy_converges_with_the_preconditioner(method):
    A, b = system("spe9")
    M = ilufab.preconditioner(A, backend="cpu")
    expected = scipy.io.mmread(MATRICES / "spe9.ilu0.mtx.gz")
    assert np.linalg.norm(M @ b[:, None] - expected) <= 1e-10 * np.linalg.norm(expected)
    x, info = method(A, b, M=M, rtol=1e-6, maxiter=100)
    assert info == 0 and reduction(A, b, x) <= 1.01e-6


def test_one_solver_serves_a_newton_loop():
    solver = ilufab.Solver(system("spe1_newton0")[0], backend="cpu")
    for step in range(3):
        A, b = system(f"spe1_newton{step}")
        solver.update(A)
        assert 1e-6 < reduction(A, b, solver.solve(b, tol=0.1).x) <= 0.1
        assert reduction(A, b, solver.solve(b).x) <= 1e-6


def test_an_update_may_drop_entries_but_not_add_any():
    A = grid(4)
    solver = ilufab.Solver(A, backend="cpu")
    solver.update(sp.tril(A))
    assert_allclose(solver.apply(sp.tril(A) @ np.ones(16)), 1)
    with pytest.raises(ValueError, match="outside the analysed pattern"):
        solver.update(A @ A)
    with pytest.raises(ValueError, match="9 rows where 16"):
        solver.update(grid(3))


def test_every_form_of_a_matrix_gives_the_same_bits_and_stays_unchanged():
    dense = np.array([[4, 1, 0, 0], [1, 200, 0, 1], [0, 0, 4, 1], [0, 2, 1, 4]])
    columns = [1, 0, 3, 1, 0, 1, 3, 2, 3, 1, 2]
    values = np.array([1, 4, 1, 100, 1, 100, 1, 4, 4, 2, 1], dtype=np.int8)
    untidy = sp.csr_array((values, columns, [0, 2, 6, 8, 11]))
    forms = [
        sp.csr_matrix(dense).asformat(name)
        for name in ("csc", "coo", "lil", "dok", "dia")
    ]
    b = np.arange(8.0)[::2]
    expected = ilufab.solve(dense, b.tolist(), block_size=2, backend="cpu").x
    for A in [untidy, sp.bsr_array(dense, blocksize=(4, 4), dtype=np.float32), *forms]:
        assert_array_equal(ilufab.solve(A, b, block_size=2, backend="cpu").x, expected)
    assert_array_equal(untidy.indices, columns)


def test_wells_and_a_term_equal_the_folded_matrix():
    random = np.random.default_rng(1)
    A, b, shift = grid(6), random.normal(size=36), sp.eye_array(36, k=7) * 0.2
    wells, whole = [], (A + shift).toarray()
    for cells in [0, 5, 11], [5, 2]:
        B, C = random.normal(size=(2, len(cells), 4, 3)) * 0.3
        wells.append(ilufab.Well(cells, B, C, random.normal(size=(4, 4))))
        rows = (3 * np.array(cells)[:, None] + np.arange(3)).ravel()
        whole[np.ix_(rows, rows)] -= np.hstack(C).T @ wells[-1].D_inverse @ np.hstack(B)
    solver = ilufab.Solver(A, block_size=3, backend="cpu", tol=1e-12)
    x, _ = solver.solve(b, wells=wells, term=lambda x: shift @ x)
    assert_allclose(x, np.linalg.solve(whole, b), rtol=1e-8)
    with pytest.raises(ValueError, match=r"C of well 1 has the shape \(2, 3, 4\)"):
        solver.solve(b, wells=[wells[1]._replace(C=C.transpose(0, 2, 1))])
    with pytest.raises(ValueError, match="cells of well 1"):
        solver.solve(b, wells=[wells[1]._replace(cells=[-1, 2])])


def test_callbacks_cancel_and_raise():
    solver, b = ilufab.Solver(grid(20), backend="cpu"), np.ones(400)
    report = solver.solve(b, callback=lambda iterations, _: iterations >= 1).report
    assert (report.status, report.iterations) == ("cancelled", 1)
    for hook in "callback", "term":
        with pytest.raises(ZeroDivisionError):
            solver.solve(b, **{hook: lambda *_: 1 / 0})
    with pytest.raises(ValueError, match="term gave 1 entries"):
        solver.solve(b, term=lambda x: x[:1])
    assert solver.solve(b).report.converged


def test_another_thread_runs_during_a_solve_and_ctrl_c_stops_it():
    # The tolerance is out of reach, and the limit is minutes away.
    line = sp.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(200_000, 200_000))
    solver = ilufab.Solver(
        line, backend="reference", precond="none", tol=0, max_iter=10**5
    )

    def interrupt():
        while True:
            try:
                # This is refused before the GIL is released, so it is never in the solve's way.
                solver.solve([], wells=[ilufab.Well([0], [np.nan], [1], [1])])
            except ValueError:
                threading.Event().wait(0.01)
            except (
                RuntimeError
            ):  # The solver is busy, so this thread runs beside the solve.
                return os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        solver.solve(np.ones(200_000))
    signal.signal(signal.SIGINT, previous)
    assert solver.solve(np.zeros(200_000)).report.converged


def test_failures_have_their_own_types():
    with pytest.raises(
        ilufab.ConvergenceError, match="iteration_limit after 1 it"
    ) as caught:
        ilufab.solve(grid(20), np.ones(400), backend="cpu", max_iter=1)
    assert pickle.loads(pickle.dumps(caught.value)).solution.x.any()
    with pytest.raises(ilufab.NumericalError, match="row 2"):
        ilufab.solve([[1, 1], [1, 1]], [1, 1], backend="cpu")
    with pytest.raises(ilufab.DeviceError):
        ilufab.solve([[1]], [1], backend="gpu", device=999)
    with pytest.raises((OSError, ilufab.DeviceError), match="absent.xclbin"):
        ilufab.solve([[1]], [1], backend="fpga", xclbin=Path("absent.xclbin"))


@pytest.mark.parametrize(
    ("A", "b", "options", "error", "words"),
    [
        ([[1, 2]], [1], {}, ValueError, "not square"),
        (sp.csr_array([[1j]]), [1], {}, TypeError, "complex"),
        ([[1]], [1j], {}, TypeError, "complex"),
        ([[np.nan]], [1], {}, ValueError, "NaN at row 1"),
        ([[1]], [1, 2], {}, ValueError, "2 entries where 1"),
        ([[1]], [[1, 2]], {}, ValueError, "must be a vector"),
        ([[1]], [1], {"block_size": 2}, ValueError, "multiple of the block size 2"),
        (
            [[1]],
            [1],
            {"precond": "ilu7"},
            ValueError,
            "precond: `ilu7` is not one of ilu0",
        ),
        ([[1]], [1], {"max_iter": -1}, ValueError, "max_iter"),
        ([[1]], [1], {"rtol": 1}, TypeError, "no option `rtol`"),
    ],
)
def test_bad_input_is_named(A, b, options, error, words):
    with pytest.raises(error, match=words):
        ilufab.solve(A, b, backend="cpu", **options)


@pytest.mark.parametrize("backend", ["sim", "cpu"])
def test_triangular_solves_undo_their_products(backend):
    A, X = grid(5), np.random.default_rng(2).normal(size=(25, 2))
    assert_allclose(
        ilufab.solve_triangular(A, sp.tril(A) @ X, lower=True, backend=backend), X
    )
    T = (sp.triu(A, 1) + sp.eye_array(25)).T
    form = {"lower": False, "unit_diagonal": True, "transpose": True, "alpha": 2}
    x = ilufab.solve_triangular(A, T @ X[:, 0], backend=backend, **form)
    assert_allclose(x, 2 * X[:, 0])


def test_rdf_arrays_hold_the_inverted_pivots():
    A = sp.bsr_array(np.kron([[2, 0], [1, 4]], np.eye(3)), blocksize=(3, 3))
    native, opm = (ilufab.rdf_arrays(A, layout=layout) for layout in ("native", "opm"))
    for arrays in native, opm:
        assert set(arrays["blockDiag"]) == {0, 0.5, 0.25}
        assert_array_equal(arrays["fromOrder"], [0, 1])
    assert (
        native["colorSizes"].sum() == 2 and native["L.colIndices.0"].dtype == np.uint32
    )
    assert opm["L.colIndices"].dtype == np.int16 and opm["L.nnzValues"].sum() == 1.5
