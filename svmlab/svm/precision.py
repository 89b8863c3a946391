"""How much the rounding of kernel values can matter to the gradient.

An entry K(x, z) is rounded by about ε · s(x) · s(z), where s comes from `matrix.scales`.
"""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.compiled import brief
from svmlab.svm.kkt import extremes
from svmlab.svm.ledger import Ledger
from svmlab.svm.matrix import ComputedMatrix

MEASURING_COST = 2e7  # Below this, recomputing everything in float64 is as quick.
SAMPLE, LARGEST = 112, 16
SAFETY = 4  # Times the worst of 128 errors: about ten standard deviations.


@brief
def rounding_weight(beta: NDArray, scales: NDArray) -> float:
    """‖βs‖₂ times the mean s of the support vectors."""
    total = weighted = squares = 0.0
    for k in range(len(beta)):
        total += abs(beta[k])
        weighted += abs(beta[k]) * scales[k]
        squares += (beta[k] * scales[k]) ** 2
    return np.sqrt(squares) * weighted / total if total else 0.0


def typical_error(beta: NDArray, scales: NDArray, dtype: np.dtype) -> float:
    """ε · s · ‖βs‖₂, as independent errors add up. Solving finer than this is wasted."""
    return float(np.finfo(dtype).eps / 2 * rounding_weight(beta, scales))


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
