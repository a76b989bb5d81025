"""What goes into a solve, and what comes out."""

from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Literal, NamedTuple, TypedDict

from numpy.typing import ArrayLike

from ._arrays import Vector
from ._native import NumericalError


class Options(TypedDict, total=False):
    """The settings of a solver, with the names and the defaults of the command's options."""

    backend: Literal["sim", "fpga", "gpu", "cpu", "reference"]
    config: str
    xclbin: str | PathLike[str] | None
    device: int | None
    precond: Literal["ilu0", "dilu", "none", "jacobi", "cpr", "cpr-dilu", "amg"]
    pressure_index: int | None
    ordering: Literal["level", "color"]
    factorise: Literal["host", "device"]
    factors: Literal["f64", "f32"]
    relaxation: float
    tol: float
    max_iter: int
    threads: int
    method: Literal["bicgstab", "gmres"]
    restart: int
    sweeps: Literal["auto", "sync-free", "levels"]
    timeout: float | None


class Well(NamedTuple):
    """A standard well, which adds `-C^T D^-1 B` to the operator.

    `cells` holds the block row of each perforation. `B` and `C` have the shape
    `(perforations, equations, block_size)`, and `D_inverse` has `(equations, equations)`.
    """

    cells: ArrayLike
    B: ArrayLike
    C: ArrayLike
    D_inverse: ArrayLike


@dataclass(frozen=True)
class Report:
    """How a solve ended, in the fields of `ilufab solve --json`."""

    status: str
    converged: bool
    iterations: float
    restarts: int
    true_reduction: float
    history: list[float] = field(repr=False)
    seconds: dict[str, float]
    device: str
    cycles: dict[str, Any] | None = None
    pressure: dict[str, Any] | None = None


class Solution(NamedTuple):
    """The last iterate, and how it was reached."""

    x: Vector
    report: Report


class ConvergenceError(NumericalError):
    """A solve did not reach its tolerance. `solution` holds what it did reach."""

    hint = ""

    def __init__(self, solution: Solution) -> None:
        super().__init__(solution)
        self.solution = solution

    def __str__(self) -> str:
        report = self.solution.report
        return (
            f"no convergence: {report.status} after {report.iterations:g} iterations, "
            f"with a reduction of {report.true_reduction:.1e}{self.hint}"
        )
