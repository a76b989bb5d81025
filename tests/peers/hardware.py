#!/usr/bin/env python3
"""Prints the simulated hardware's cycles for one system, and its whole Newton step as projected.

Without files it takes a generated model of 500,000 cells, and gives its cycles alone.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from compare import TARGET

VARIANTS = [
    [],
    ["--tol", "1e-6"],
    ["--precond", "dilu"],
    ["--factors", "f32"],
    ["--ordering", "color"],
    ["--config", "u280-wide", "--factors", "f32"],
    ["--config", "u280-lean"],
    ["--config", "small"],
]
PARTS = ["useful", "vector", "padding", "bubbles", "memory", "setup"]
STEP = [
    "pack",
    "upload",
    "overlap",
    "factorise",
    "solve",
    "download",
    "residual",
    "total",
]
LARGE_GRID = "110x110x45"


def run(ilufab: Path, *args: str) -> Any:
    """The command's JSON. Reaching the iteration limit is no failure here."""
    command = [str(ilufab), *args, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    report = json.loads(done.stdout)
    if report["status"] not in ("ok", "converged", "iteration_limit"):
        sys.exit(done.stderr)
    return report


def print_cycles(
    ilufab: Path, files: list[str], variants: list[list[str]], tol: str = "1e-2"
) -> None:
    print(
        f"| Options | iterations | total | iteration | {' | '.join(PARTS)} | simulation |"
    )
    print("|---" + "|--:" * (len(PARTS) + 4) + "|")
    for flags in variants:
        goal = [] if "--tol" in flags else ["--tol", tol]
        report = run(ilufab, "solve", *files, *goal, *flags, "--factorise", "host")
        cycles = report["cycles"]
        cells = [
            f"`{' '.join(flags)}`" if flags else "defaults",
            f"{report['iterations']:g}",
            f"{cycles['total']:,}",
            f"{cycles['iteration']:,.0f}",
            *(f"{cycles['breakdown'][part] / cycles['total']:.0%}" for part in PARTS),
            f"{report['seconds']['solve']:.0f} s",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\n{report['rows']:,} rows, {report['blocks']:,} blocks\n")


def print_steps(ilufab: Path, files: list[str]) -> None:
    """In ms. `bench` takes its step after others, and so in memory that is in use."""
    print(f"| --factorise | analysis | {' | '.join(STEP)} | MB sent |")
    print("|---" + "|--:" * (len(STEP) + 2) + "|")
    for place in ("device", "host"):
        flags = ["--tol", "1e-2", "--threads", "2", "--factorise", place]
        report = run(ilufab, "bench", *files, *flags)
        sent = run(ilufab, "solve", *files, *flags)["bytes"]["to_device"]
        seconds = [
            report["seconds"]["analyse"],
            *map(report["projected_step"].get, STEP),
        ]
        cells = [place, *(f"{part * 1e3:.2f}" for part in seconds), f"{sent / 1e6:.1f}"]
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", nargs="*", help="a matrix of 3x3 blocks, and its right-hand side"
    )
    parser.add_argument("--ilufab", type=Path, default=TARGET / "release" / "ilufab")
    parser.add_argument("--only", choices=["cycles", "step"])
    args = parser.parse_args()
    if not args.files:
        with tempfile.TemporaryDirectory() as folder:
            matrix = str(Path(folder) / "large.mtx")
            run(
                args.ilufab, "generate", "reservoir", "--grid", LARGE_GRID, "-o", matrix
            )
            print_cycles(args.ilufab, [matrix], [["--max-iter", "3"]], tol="0")
        return
    if args.only != "step":
        print_cycles(args.ilufab, args.files, VARIANTS)
    if args.only != "cycles":
        print_steps(args.ilufab, args.files)


if __name__ == "__main__":
    main()
