"""Block-ILU0 BiCGStab and GMRES for SciPy's sparse matrices, on FPGA, GPU and CPU.

>>> import numpy, scipy.sparse, ilufab
>>> A = scipy.sparse.csr_array([[4.0, 1.0], [1.0, 3.0]])
>>> x, report = ilufab.solve(A, [5.0, 4.0], backend="cpu")
>>> report.converged, numpy.allclose(x, 1)
(True, True)
"""

from ._native import VERSION, DeviceError, NumericalError
from ._solver import Solver, preconditioner, solve
from ._tools import rdf_arrays, solve_triangular
from ._types import ConvergenceError, Options, Report, Solution, Well

__version__ = VERSION
__all__ = [
    "ConvergenceError",
    "DeviceError",
    "NumericalError",
    "Options",
    "Report",
    "Solution",
    "Solver",
    "Well",
    "preconditioner",
    "rdf_arrays",
    "solve",
    "solve_triangular",
]
