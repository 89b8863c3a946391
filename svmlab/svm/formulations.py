"""Each SVM as an instance of the one programme.

`rows` are the kernel rows that take part, `signs` their labels ±1, and `weights` their positive
sample weights. The scaling of each problem is LIBSVM's.
"""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.programme import Programme, pour

LARGEST_C = 1e30  # Stands in for C = ∞, the hard margin, and keeps the arithmetic finite.


def classification(rows: NDArray, signs: NDArray, weights: NDArray, C: float) -> Programme:
    """max Σα − ½ βᵀKβ, with 0 ≤ α ≤ C and Σβ = 0."""
    return _signed(rows, signs, -signs, min(C, LARGEST_C) * weights)


def nu_classification(rows: NDArray, signs: NDArray, weights: NDArray, nu: float) -> Programme:
    """max −½ βᵀKβ, with 0 ≤ α ≤ 1 and Σα = νn/2 in each class."""
    return _signed(rows, signs, np.zeros(len(rows)), weights, nu * weights.sum() / 2)


def one_class(rows: NDArray, weights: NDArray, nu: float) -> Programme:
    """max −½ αᵀKα, with 0 ≤ α ≤ 1 and Σα = νn."""
    return _signed(rows, np.ones(len(rows)), np.zeros(len(rows)), weights, nu * weights.sum())


def regression(
    rows: NDArray, targets: NDArray, weights: NDArray, C: float, epsilon: float
) -> Programme:
    """max yᵀβ − εΣ(α + α*) − ½ βᵀKβ, with β = α − α*, 0 ≤ α, α* ≤ C and Σβ = 0."""
    signs = np.tile([1.0, -1.0], len(rows))
    linear = epsilon * signs - targets.repeat(2)
    return _signed(rows.repeat(2), signs, linear, min(C, LARGEST_C) * weights.repeat(2))


def nu_regression(
    rows: NDArray, targets: NDArray, weights: NDArray, C: float, nu: float
) -> Programme:
    """As `regression` with ε = 0, and Σα = Σα* = Cνn/2."""
    signs = np.tile([1.0, -1.0], len(rows))
    C = min(C, LARGEST_C)
    total = C * nu * weights.sum() / 2
    return _signed(rows.repeat(2), signs, -targets.repeat(2), C * weights.repeat(2), total)


def _signed(
    rows: NDArray, signs: NDArray, linear: NDArray, caps: NDArray, total: float | None = None
) -> Programme:
    """β = sign · α, with 0 ≤ α ≤ cap. Either Σβ = 0, or Σα = `total` for each sign."""
    bound = signs * caps
    lower = np.minimum(bound, 0.0)
    group, start = np.zeros(len(rows), np.uint8), np.zeros(len(rows))
    if total is not None:
        group[signs < 0] = 1
        for members in (group == 0, group == 1):
            start[members] = signs[members] * pour(total, caps[members])
    return Programme(rows, linear, lower, bound - lower, group, start)
