"""Checks the files in one folder with SciPy, and writes SciPy's own into another."""

import sys
from pathlib import Path

import numpy as np
import scipy.sparse as sp  # type: ignore[import-untyped]

SAMPLE = np.array(
    [[1, 0, 0, -2, 0, 3], [0, 4, 0, 0, 0, 0], [5, 0, 6, 0, 0, 0], [0, 0, 0, 0, 7, 0]]
)


def load_padded(path: Path) -> sp.coo_array:
    """ELL and HYB, as the manual says to load them."""
    f = np.load(path)
    kept = f["ell_col"] >= 0
    places = (np.nonzero(kept)[0], f["ell_col"][kept])
    a = sp.coo_array((f["ell_data"][kept], places), shape=f["shape"])
    if "coo_data" in f:
        places = (f["coo_row"], f["coo_col"])
        a = a + sp.coo_array((f["coo_data"], places), shape=f["shape"])
    return a


def check(folder: Path) -> None:
    paths = list(folder.iterdir())
    assert len(paths) == 18
    for path in paths:
        name, kind = path.stem.split("-")
        if name in ("ell", "hyb"):
            a = load_padded(path)
        else:
            a = sp.load_npz(path)
            assert a.format == name, path
        assert kind == "empty" or a.dtype == kind, path
        assert np.array_equal(a.toarray(), SAMPLE * (kind != "empty")), path


def write(folder: Path) -> None:
    for name in ("coo", "csr", "csc", "bsr", "dia"):
        for dtype in ("float64", "float32", "int64"):
            values = SAMPLE.astype(dtype)
            stem = f"{name}-{dtype}"
            sp.save_npz(folder / stem, sp.coo_array(values).asformat(name))
            matrix = sp.coo_matrix(values).asformat(name)
            sp.save_npz(folder / f"{stem}-plain", matrix, compressed=False)
    sp.save_npz(folder / "oblong", sp.bsr_array(SAMPLE.T, blocksize=(3, 2)).T)
    for name in ("coo", "csr"):
        sp.save_npz(folder / f"vector-{name}", sp.coo_array([1.0, 0, 2]).asformat(name))
    np.save(folder / "vector-dense", [1.0, 0, 2])
    np.save(folder / "dense", np.asfortranarray(SAMPLE))


check(Path(sys.argv[1]))
write(Path(sys.argv[2]))
