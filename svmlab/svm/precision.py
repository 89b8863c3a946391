"""How much the rounding of kernel values can matter to the gradient.

An entry K(x, z) is rounded by about ε · s(x) · s(z), where s comes from `matrix.scales`.
"""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kkt import extremes
from svmlab.svm.ledger import Ledger
from svmlab.svm.matrix import ComputedMatrix

MEASURING_COST = 2e7  # Below this, recomputing everything in float64 is as quick.
SAMPLE, LARGEST = 112, 16
SAFETY = 4  # Times the worst of 128 errors: about ten standard deviations.


def typical_errors(beta: NDArray, scales: NDArray, dtype: np.dtype, starts: NDArray) -> NDArray:
    """ε · s · ‖βs‖₂ for each machine, as independent errors add up. s is the mean over its support
    vectors. Solving finer than this is wasted."""
    sizes = np.abs(beta)
    with np.errstate(over="ignore"):
        terms = sizes * scales
        total, weighted, squares = (
            np.add.reduceat(each, starts) for each in (sizes, terms, terms**2)
        )
        return np.finfo(dtype).eps / 2 * np.sqrt(squares) * weighted / np.maximum(total, 1e-300)


def typical_error(beta: NDArray, scales: NDArray, dtype: np.dtype) -> float:
    support = np.flatnonzero(beta)
    if not len(support):
        return 0.0
    return float(typical_errors(beta[support], scales[support], dtype, np.zeros(1, np.intp))[0])


def error_bounds(ledger: Ledger, exact: ComputedMatrix) -> NDArray:
    """For each variable, how far its float32 gradient may be from the float64 one.

    In the worst case errors add up as Σ|β|s. That is far above what happens, so for a large
    problem they are measured: on a sample, and on the rows that round worst.
    """
    beta, gradient, scales = ledger.all.beta, ledger.all.gradient, ledger.scales
    per_scale = exact.worst_rounding_in_single * (np.abs(beta) @ scales)
    support, awake, rows = np.flatnonzero(beta), ledger.awake, ledger.programme.rows
    if exact.product_cost(len(support), len(support)) > MEASURING_COST:
        worst = awake[np.argsort(scales[awake])[-LARGEST:]]
        sample = np.union1d(np.random.default_rng(0).choice(awake, SAMPLE), worst)
        truth = exact.product(beta[support], rows[support], rows[sample], ledger.crew)
        errors = np.abs(truth + ledger.programme.linear[sample] - gradient[sample])
        # A row of zeros has no scale, and no error either.
        per_scale = SAFETY * (errors / np.maximum(scales[sample], 1e-300)).max()
    return per_scale * scales


def worst_violation(ledger: Ledger, bounds: NDArray) -> float:
    """The KKT violation if every gradient's error went the wrong way."""
    slack = ledger.drift() + bounds
    top, _ = extremes(ledger.all._replace(gradient=ledger.all.gradient + slack))
    _, bottom = extremes(ledger.all._replace(gradient=ledger.all.gradient - slack))
    return max(top - bottom)
