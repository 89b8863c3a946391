"""Losses as functions of the margin m = y f(x), which is positive for a right answer."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from svmlab.textbook.models import LinearModel


def hinge(m: ArrayLike, target: float = 1.0) -> NDArray:
    """max(0, 1 − m), or with another `target` margin in place of the 1."""
    return np.maximum(0, target - np.asarray(m, dtype=float))


def logistic(m: ArrayLike) -> NDArray:
    """log(1 + e⁻ᵐ)"""
    return np.logaddexp(0, -np.asarray(m, dtype=float))


def zero_one(m: ArrayLike) -> NDArray:
    """1 if m < 0, else 0."""
    return (np.asarray(m) < 0).astype(int)


def triplet(anchor: NDArray, positive: NDArray, negative: NDArray, target: float) -> float:
    """max(0, d(a, p) − d(a, n) + target): the positive should be nearer by `target`."""
    gap = np.linalg.norm(anchor - positive) - np.linalg.norm(anchor - negative)
    return max(0.0, float(gap) + target)


def primal_objective(model: LinearModel, X: NDArray, y: NDArray, C: float) -> float:
    """½‖w‖² + C Σ hinge(yᵢ f(xᵢ))"""
    return float(model.w @ model.w / 2 + C * hinge(y * model.decision_function(X)).sum())


def C_on_sum(C_mean: float, n: int) -> float:
    """C = C′ / n, because C′ · mean(loss) = (C′ / n) · Σ loss."""
    return C_mean / n


def weight_decay(C_mean: float) -> float:
    """λ = 1 / C′, because ½‖w‖² + C′ · mean(loss) is C′ times ½λ‖w‖² + mean(loss)."""
    return 1 / C_mean
