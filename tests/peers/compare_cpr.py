#!/usr/bin/env python3
"""Times CPR on one core: dune-istl's and PETSc's in several settings, and ilufab's.

It prints a Markdown table of a Newton step's set-up and solve, and needs what compare.py needs.
"""

import argparse
import json
from pathlib import Path

from compare import HERE, PEER_ENVIRONMENT, SLACK, TARGET, Figures, build, output_of

PEERS = {"dune_cpr.cpp": "dune-common", "petsc_cpr.cpp": "PETSc mpi"}
OURS = ["cpr", "cpr-dilu", "ilu0"]
STEPS = ["factor", "solve", "solution"]


def table(results: dict[str, Figures]) -> str:
    """The fastest first, each with its time over that of ilufab's CPR."""
    ours = results["ilufab cpr"].seconds["solution"]
    lines = [
        "| ms | iterations | set-up | solve | both | ratio |",
        "|---" + "|--:" * 5 + "|",
    ]
    for name in sorted(results, key=lambda name: results[name].seconds["solution"]):
        iterations, seconds = results[name].iterations, results[name].seconds
        times = " | ".join(f"{seconds[step] * 1e3:.1f}" for step in STEPS)
        lines.append(
            f"| {name} | {iterations:g} | {times} | {seconds['solution'] / ours:.2f} |"
        )
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("a", type=Path, help="the matrix, of 3x3 blocks")
    parser.add_argument("b", type=Path, help="the right-hand side")
    parser.add_argument(
        "--pressure-index", type=int, required=True, help="for the peers"
    )
    parser.add_argument("--ilufab", type=Path, default=TARGET / "release" / "ilufab")
    parser.add_argument(
        "--build", type=Path, default=TARGET / "peers", help="for the drivers"
    )
    parser.add_argument(
        "--seconds", type=float, default=0.2, help="how long each step is repeated"
    )
    parser.add_argument(
        "--rounds", type=int, default=1, help="turns for each solver; the best counts"
    )
    parser.add_argument(
        "--tol", type=float, default=1e-6, help="the goal of each solve"
    )
    parser.add_argument(
        "--settings", nargs="*", default=[], help="the peers' to try [default: all]"
    )
    args = parser.parse_args()
    if not args.ilufab.is_file():
        parser.error(f"there is no {args.ilufab}; run `cargo build --release`")

    files, seconds, tol = [str(args.a), str(args.b)], str(args.seconds), str(args.tol)
    runs = []
    for source, packages in PEERS.items():
        driver = str(build(HERE / source, packages, args.build.resolve()))
        command = [
            driver,
            *files,
            seconds,
            tol,
            str(args.pressure_index),
            *args.settings,
        ]
        runs.append(("", command, PEER_ENVIRONMENT))
    bench = [
        str(args.ilufab.resolve()),
        "bench",
        *files,
        "--seconds",
        seconds,
        "--tol",
        tol,
    ]
    bench += ["--json", "--backend", "cpu", "--block-size", "3", "--threads", "1"]
    runs += [(f"ilufab {it}", [*bench, "--precond", it], {}) for it in OURS]

    results: dict[str, Figures] = {}
    for own_name, command, environment in runs * max(args.rounds, 1):
        output = output_of(command, environment)
        for report in map(json.loads, [output] if own_name else output.splitlines()):
            name = own_name or report["backend"]
            if not report["true_reduction"] <= SLACK * args.tol:
                print(
                    f"{name} reduced the true residual only to {report['true_reduction']}"
                )
                continue
            best = results.setdefault(
                name, Figures(report["iterations"], report["seconds"])
            ).seconds
            best |= {step: min(best[step], report["seconds"][step]) for step in STEPS}
            best["solution"] = best["factor"] + best["solve"]
    print(table(results))


if __name__ == "__main__":
    main()
