#!/usr/bin/env python3
"""Times dune-istl, PETSc and ilufab's CPU back end on one system, and prints a Markdown table.

It needs g++, pkg-config, zlib1g-dev, libdune-istl-dev and libpetsc-real-dev.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGET = HERE.parents[1] / "target"
# Each driver's source, and the pkg-config name of what it calls.
PEERS = {"dune-istl": ("dune.cpp", "dune-common"), "PETSc": ("petsc.cpp", "PETSc mpi")}
MODES = {
    "ilufab ILU0": [],
    "ilufab ILU0, f32 factors": ["--factors", "f32"],
    "ilufab DILU": ["--precond", "dilu"],
}
STEPS = ["factor", "apply", "product", "iteration", "solution"]
# The peers judge the tolerance by their updated residual, so the true one may be a little larger.
SLACK = 1.1
# ilufab asks for huge pages itself; this has malloc do so for the peers.
PEER_ENVIRONMENT = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", "OMP_NUM_THREADS": "1"}


@dataclass
class Figures:
    iterations: float
    seconds: dict[str, float]


def output_of(command: list[str], environment: dict[str, str]) -> str:
    done = subprocess.run(
        command,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        sys.exit(
            f"{done.stdout}exit status {done.returncode} from: {shlex.join(command)}"
        )
    return done.stdout


def build(source: Path, packages: str, folder: Path) -> Path:
    """Compiles a driver for this processor, unless it is up to date."""
    driver = folder / source.stem
    changed = max(path.stat().st_mtime for path in (source, *HERE.glob("*.hpp")))
    if not driver.exists() or driver.stat().st_mtime < changed:
        folder.mkdir(parents=True, exist_ok=True)
        flags = shlex.split(
            output_of(["pkg-config", "--cflags", "--libs", packages], {})
        )
        compiler = ["g++", "-std=c++17", "-O3", "-march=native", "-DNDEBUG"]
        output_of([*compiler, str(source), *flags, "-lz", "-o", str(driver)], {})
    return driver


def measure(
    name: str, command: list[str], environment: dict[str, str], tol: float
) -> Figures:
    report = json.loads(output_of(command, environment))
    if not report["true_reduction"] <= SLACK * tol:
        sys.exit(f"{name} reduced the true residual only to {report['true_reduction']}")
    print(f"{name}: {report['seconds']}", file=sys.stderr)
    return Figures(report["iterations"], report["seconds"])


def table(results: dict[str, Figures]) -> str:
    """Milliseconds, and how many times faster than the better peer at that step ilufab is."""
    lines = [
        f"| ms | iterations | {' | '.join(STEPS)} |",
        "|---" + "|--:" * (len(STEPS) + 1) + "|",
    ]
    for name, figures in results.items():
        cells = [name, f"{figures.iterations:g}"]
        for step in STEPS:
            time = figures.seconds[step]
            best_peer = min(results[peer].seconds[step] for peer in PEERS)
            ratio = "" if name in PEERS else f" ({best_peer / time:.2f}x)"
            cells.append(f"{float(f'{time * 1e3:.3g}'):g}{ratio}")
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("a", type=Path, help="the matrix, of 3x3 blocks")
    parser.add_argument("b", type=Path, help="the right-hand side")
    parser.add_argument("--ilufab", type=Path, default=TARGET / "release" / "ilufab")
    parser.add_argument(
        "--build", type=Path, default=TARGET / "peers", help="for the drivers"
    )
    parser.add_argument(
        "--seconds", type=float, default=1, help="how long each step is repeated"
    )
    parser.add_argument(
        "--threads",
        type=int,
        nargs="*",
        default=[],
        help="more thread counts for ilufab ILU0",
    )
    parser.add_argument(
        "--rounds", type=int, default=1, help="turns for each solver; the best counts"
    )
    parser.add_argument(
        "--tol", type=float, default=1e-6, help="the goal of each solve"
    )
    args = parser.parse_args()
    if not args.ilufab.is_file():
        parser.error(f"there is no {args.ilufab}; run `cargo build --release`")

    files, seconds = [str(args.a.resolve()), str(args.b.resolve())], str(args.seconds)
    drivers = {
        name: build(HERE / source, packages, args.build.resolve())
        for name, (source, packages) in PEERS.items()
    }
    runs = {
        name: ([str(driver), *files, seconds, str(args.tol)], PEER_ENVIRONMENT)
        for name, driver in drivers.items()
    }
    bench = [
        str(args.ilufab.resolve()),
        "bench",
        *files,
        "--seconds",
        seconds,
        "--json",
    ]
    bench += ["--tol", str(args.tol)]
    bench += ["--backend", "cpu", "--block-size", "3", "--threads"]
    for name, flags in MODES.items():
        runs[name] = ([*bench, "1", *flags], {})
    for count in args.threads:
        runs[f"ilufab ILU0, {count} threads"] = ([*bench, str(count)], {})

    results: dict[str, Figures] = {}
    for name, (command, environment) in list(runs.items()) * max(args.rounds, 1):
        figures = measure(name, command, environment, args.tol)
        best = results.setdefault(name, figures).seconds
        best |= {step: min(best[step], figures.seconds[step]) for step in STEPS}
    print(table(results))


if __name__ == "__main__":
    main()
