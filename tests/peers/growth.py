#!/usr/bin/env python3
"""Prints how time and memory grow from a model of Norne's size to one of ten times that."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from compare import TARGET

ILUFAB = str(TARGET / "release" / "ilufab")
GRIDS = ["38x60x22", "82x130x47"]
ITERATIONS = 2
ROUNDS = 3


def one_run(matrix: Path, backend: str) -> dict[str, float]:
    flags = ["--backend", backend, "--threads", "1", "--max-iter", str(ITERATIONS)]
    flags += ["--factorise", "host"]
    start = time.perf_counter()
    with subprocess.Popen(
        [ILUFAB, "solve", str(matrix), "--json", *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        assert process.stdout
        report = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    elapsed = time.perf_counter() - start
    if report["status"] != "iteration_limit":
        sys.exit(json.dumps(report))
    seconds = report["seconds"]
    return {
        "Blocks": report["blocks"],
        "Reading, ms": (elapsed - sum(seconds.values())) * 1e3,
        "Analysis, ms": seconds["analyse"] * 1e3,
        "Factorising and packing, ms": (seconds["factor"] + seconds["pack"]) * 1e3,
        f"{ITERATIONS} iterations, ms": seconds["solve"] * 1e3,
        "Peak memory, MiB": usage.ru_maxrss / 1024,
    }


def best_run(matrix: Path, backend: str) -> dict[str, float]:
    runs = [one_run(matrix, backend) for _ in range(ROUNDS)]
    return {key: min(run[key] for run in runs) for key in runs[0]}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        matrices = [Path(folder) / f"{grid}.mtx" for grid in GRIDS]
        for grid, matrix in zip(GRIDS, matrices, strict=True):
            generate = ["generate", "reservoir", "--grid", grid, "-o", str(matrix)]
            subprocess.run([ILUFAB, *generate], check=True, stdout=subprocess.DEVNULL)
        for backend in ("cpu", "sim"):
            small, large = (best_run(matrix, backend) for matrix in matrices)
            print(f"\n| `{backend}` | {' | '.join(GRIDS)} | ratio |\n|---|--:|--:|--:|")
            for key, value in small.items():
                ratio = large[key] / value
                print(f"| {key} | {value:,.0f} | {large[key]:,.0f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
