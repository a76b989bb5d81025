from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Blocks, Vector

VERSION: str

class NumericalError(ArithmeticError): ...
class DeviceError(RuntimeError): ...

class Solver:
    def __init__(
        self, blocks: Blocks, precond: Blocks | None, options: Mapping[str, object]
    ) -> None: ...
    def factorise(self, values: Vector, precond: Vector | None) -> None: ...
    def set_pressure(
        self,
        weights: Vector | None,
        wells: list[tuple[int, NDArray[np.uint32], Vector, Vector, Vector]],
    ) -> None: ...
    def rebuild_hierarchy(self) -> None: ...
    def pressure_warning(self) -> str | None: ...
    def update_operator(self, values: Vector) -> None: ...
    def apply(self, r: Vector) -> Vector: ...
    def solve(
        self,
        vectors: tuple[Vector, Vector],
        goal: tuple[float | None, int | None],
        wells: list[tuple[int, NDArray[np.uint32], Vector, Vector, Vector]],
        term: Callable[[Vector], Vector] | None,
        callback: Callable[[float, float], object] | None,
    ) -> tuple[Vector, str]: ...

def solve_triangular(
    blocks: Blocks,
    form: tuple[bool, bool, bool],
    alpha: float,
    b: Vector,
    options: Mapping[str, object],
) -> Vector: ...
def recognise(
    size: int,
    places: tuple[NDArray[np.uint32], NDArray[np.uint32]],
    values: Vector,
    block_size: int | None,
) -> tuple[int, bool, int] | None: ...
def rdf_arrays(
    blocks: Blocks, layout: str, options: Mapping[str, object]
) -> dict[str, NDArray[Any]]: ...
