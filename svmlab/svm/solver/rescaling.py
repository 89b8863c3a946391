"""tol for the two ν-formulations whose decision values have no fixed size.

ν-SVC's solution is divided by its margin ρ, so that the margin is 1 as it is for SVC, and that
magnifies the violation too. A one-class SVM's values are of the size of its offset, however small.
"""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel.matrix import KernelMatrix
from svmlab.svm.problem.qp import CONVERGED, PENDING, QP, STALLED, Solution

SMALLEST_UNIT = 1e-6  # One below this counts as none.
# A unit below this may be none at all. Finding out gets a limited number of steps.
DOUBTFUL_UNIT = 1e-3
PATIENCE, PATIENCE_A_VARIABLE = 200_000, 40
STAGE = 30  # While a unit is lost in the violation, that is lowered by this factor at a time.


def scaled_to_kernel(qp: QP, matrix: KernelMatrix) -> QP:
    """With q = 0, the gradient shrinks with the kernel and the weights, and so must tol."""
    size = np.abs(matrix.diagonal(qp.rows)).mean() * (qp.upper - qp.lower).mean()
    return qp._replace(scale=min(qp.scale, size) or qp.scale)


def _units(solution: Solution) -> NDArray:
    qp, _, found = solution
    if qp.relative_to == "offset":
        return np.minimum(np.abs(found["first_level"]), qp.scale)
    return np.maximum(np.abs(found["first_level"] - found["last_level"]) / 2, found["violation"])


def tighten(solution: Solution, tol: float) -> None:
    """Reopen the subproblems whose violation is too large for their unit."""
    qp, _, found = solution
    units, violations = _units(solution), found["violation"]
    needed, exists = tol * units, np.maximum(units, violations) > SMALLEST_UNIT * qp.scale
    coarse = (violations > needed) & exists & (found["status"] == CONVERGED)
    doubtful = coarse & (units < DOUBTFUL_UNIT * qp.scale)
    limits = 2 * found["steps"] + PATIENCE + PATIENCE_A_VARIABLE * qp.sizes
    found["max_steps"][doubtful] = np.minimum(found["max_steps"], limits)[doubtful]
    aims = np.maximum(0.8 * needed, np.where(units < 3 * violations, violations / STAGE, 0))
    found["tol"][coarse], found["status"][coarse] = aims[coarse], PENDING


def divide_by_margin(solution: Solution, tol: float) -> None:
    """An indefinite kernel can give a negative margin, which turns the model round as in LIBSVM."""
    qp, beta, found = solution
    margins = _units(solution)
    negative = found["last_level"] - found["first_level"] > 2 * found["violation"]
    coarse = (found["violation"] > tol * margins) | (margins == 0)
    found["no_margin"] = lacking = negative | (coarse & (margins < DOUBTFUL_UNIT * qp.scale))
    found["status"][lacking | (coarse & (found["status"] == CONVERGED))] = STALLED
    margins = np.where(margins == 0, 1, np.where(negative, -margins, margins))
    beta /= margins.repeat(qp.sizes)
    for name in ("first_level", "last_level"):
        found[name] /= margins
    found["violation"] /= np.abs(margins)
    for name in ("objective", "gap"):
        found[name] /= margins**2


def include_boundary(solution: Solution, tol: float) -> None:
    """Lower a one-class offset by its uncertainty, so that the rows on the boundary are inside.

    Only rows with α at its bound are then outside, and they are at most a share ν.
    """
    qp, _, found = solution
    # An offset of 0, as a linear kernel has on centred rows, is no unit. Then tol itself holds.
    found["status"][found["violation"] <= tol * qp.scale] = CONVERGED
    measured = np.minimum(found["violation"], tol) + 1e-3 * found["tol"]
    doubt = np.where(found["low_precision"], found["tol"], measured)
    for name in ("first_level", "last_level"):
        found[name] -= doubt + 1e-13 * np.abs(found[name])
