"""Points and hyperplanes w·x + b = 0."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linprog


def signed_distance(X: ArrayLike, w: ArrayLike, b: float) -> NDArray:
    """(w·x + b) / ‖w‖, which is positive on the side that w points to."""
    return (np.dot(X, w) + b) / np.linalg.norm(w)


def geometric_margin(X: ArrayLike, y: ArrayLike, w: ArrayLike, b: float) -> float:
    """min yᵢ (w·xᵢ + b) / ‖w‖: the room left to the nearest point. Negative after a mistake."""
    return float(np.min(np.asarray(y) * signed_distance(X, w, b)))


def margin(w: ArrayLike) -> float:
    """1 / ‖w‖: from the line f = 0 to the edge f = 1. Some books mean the whole band, 2 / ‖w‖."""
    norm = float(np.linalg.norm(w))
    return 1 / norm if norm else np.inf


def cosine(u: NDArray, v: NDArray) -> float:
    """u·v / (‖u‖ ‖v‖), which is 1 when two hyperplanes are parallel."""
    return float(u @ v / (np.linalg.norm(u) * np.linalg.norm(v)))


def is_separable(X: NDArray, y: NDArray) -> bool:
    """Whether a hard margin is feasible: some (w, b) has yᵢ (w·xᵢ + b) ≥ 1 for every i."""
    rows = y[:, None] * np.column_stack([X, np.ones(len(X))])
    nothing_to_minimise = np.zeros(rows.shape[1])
    result = linprog(nothing_to_minimise, A_ub=-rows, b_ub=-np.ones(len(X)), bounds=(None, None))
    return bool(result.success)


def quadratic_features(X: ArrayLike) -> NDArray:
    """φ(x) = (x₁², √2 x₁x₂, x₂²) for points in the plane, so that φ(x)·φ(z) = (x·z)²."""
    x1, x2 = np.asarray(X, dtype=float).T
    return np.stack([x1**2, np.sqrt(2) * x1 * x2, x2**2], axis=-1)
