"""Fills a folder: `write` with the system of samples.rs, `convert` with given files as .npz."""

import re
import sys
import tarfile
from io import StringIO
from pathlib import Path

import numpy as np
import scipy.sparse as sp  # type: ignore[import-untyped]
from scipy import io


def write(folder: Path) -> None:
    k, b = sp.csc_array([[4.0, 1], [2, 3]]), np.array([6.0, 8])
    others = {"note": "text", "cells": np.array([1, "a"], dtype=object), "n": 2}
    io.savemat(folder / "plain.mat", {"K": k, "b": b} | others)
    io.savemat(folder / "packed.mat", {"K": k, "b": b} | others, do_compression=True)
    io.savemat(folder / "dense.mat", {"K": k.toarray().astype("f4"), "b": b})
    problem = {"title": "K", "A": k, "aux": {"b": 1}, "b": b[:, None]}
    io.savemat(folder / "problem.mat", {"Problem": problem})
    io.hb_write(folder / "K.hb", k)

    (folder / "K").mkdir()
    io.mmwrite(folder / "K/K.mtx", k)
    io.mmwrite(folder / "K/K_b.mtx", b[:, None])
    with tarfile.open(folder / "K.tar.gz", "w:gz") as archive:
        archive.add(folder / "K", "K")

    sp.save_npz(folder / "long.npz", k.astype(np.longdouble))
    spare = k.copy()
    spare.indices, spare.data = np.append(k.indices, 7), np.append(k.data, np.nan)
    sp.save_npz(folder / "spare.npz", spare)
    assert (sp.load_npz(folder / "spare.npz") != k).nnz == 0

    for stem, vectors in (("b", b), ("two-b", np.column_stack([b, [4, 2]]))):
        np.savetxt(folder / f"{stem}.txt", vectors, header="right-hand side")
        np.save(folder / f"{stem}.npy", vectors)
        io.savemat(folder / f"{stem}.mat", {"f": vectors})


def convert(folder: Path, path: Path) -> None:
    if path.suffix == ".mat":
        a = io.loadmat(path)["A"]
    else:
        # SciPy takes neither numbers that touch nor a fourth format.
        apart = re.sub(r"(E[+-])0(\d)(?=-)", r"\1\2 ", path.read_text())
        lines = apart.splitlines(keepends=True)
        lines[3] = lines[3][:52] + "\n"
        a = io.hb_read(StringIO("".join(lines)))
    sp.save_npz(folder / path.stem, a)


if sys.argv[1] == "write":
    write(Path(sys.argv[2]))
for name in sys.argv[3:]:
    convert(Path(sys.argv[2]), Path(name))
