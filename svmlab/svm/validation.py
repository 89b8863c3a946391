"""Checks of the estimators' parameters and inputs."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils import check_array

from svmlab.svm.features import Features, chunks

MOST_CLASSES = 1000
FEATURE_CHECKS: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}

Rule = tuple[str, Callable[[Any], bool]]


def _finite(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _one_of(value: Any, *names: str) -> bool:
    return isinstance(value, str) and value in names


_POSITIVE: Rule = ("a finite number above 0", lambda v: _finite(v) and v > 0)
_FLAG: Rule = ("True or False", lambda v: isinstance(v, bool | np.bool_))
_RULES: dict[str, Rule] = {
    "C": ("a number above 0", lambda v: isinstance(v, Real) and float(v) > 0),
    "nu": ("a number in (0, 1]", lambda v: _finite(v) and 0 < v <= 1),
    "epsilon": ("a finite number, 0 or above", lambda v: _finite(v) and v >= 0),
    "kernel": (
        "'linear', 'poly', 'rbf', 'sigmoid', 'precomputed' or a callable",
        lambda v: callable(v) or _one_of(v, "linear", "poly", "rbf", "sigmoid", "precomputed"),
    ),
    "degree": ("an integer, 0 or above", lambda v: isinstance(v, Integral) and 0 <= int(v) < 2**31),
    "gamma": (
        "'scale', 'auto' or a finite number, 0 or above",
        lambda v: _one_of(v, "scale", "auto") or (_finite(v) and v >= 0),
    ),
    "coef0": ("a finite number", _finite),
    "tol": _POSITIVE,
    "cache_size": _POSITIVE,
    "max_iter": ("an integer, -1 or above", lambda v: isinstance(v, Integral) and int(v) >= -1),
    "class_weight": (
        "None, 'balanced' or a dict",
        lambda v: v is None or isinstance(v, Mapping) or _one_of(v, "balanced"),
    ),
    "decision_function_shape": ("'ovr' or 'ovo'", lambda v: _one_of(v, "ovr", "ovo")),
    "callback": ("None or a callable", lambda v: v is None or callable(v)),
    "shrinking": _FLAG,
    "break_ties": _FLAG,
    "warm_start": _FLAG,
}


def check_parameters(estimator: Any) -> None:
    for name, value in vars(estimator).items():
        if name in _RULES and not _RULES[name][1](value):
            raise ValueError(
                f"The {name!r} parameter of {type(estimator).__name__} must be "
                f"{_RULES[name][0]}. Got {value!r} instead."
            )


def check_weights(weights: Any, count: int, name: str = "sample_weight") -> NDArray:
    if weights is None:
        return np.ones(count)
    if isinstance(weights, Real):
        weights = np.full(count, weights)
    weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name=name)
    if weights.shape != (count,):
        raise ValueError(f"{name} has shape {weights.shape}; give one weight for each of {count}.")
    if weights.min() < 0:
        raise ValueError(f"{name} holds a negative weight. Weights must be zero or above.")
    if weights.max() == 0:
        raise ValueError(f"Every weight in {name} is zero. Give some a positive weight.")
    return weights


def check_class_count(classes: int, rows: int) -> None:
    if classes < 2:
        raise ValueError(f"The number of classes has to be greater than one; got {classes} class.")
    if classes > MOST_CLASSES or classes > max(100, 0.9 * rows):
        raise ValueError(
            f"y would make {classes:,} classes out of {rows:,} rows, and so "
            f"{classes * (classes - 1) // 2:,} machines. If it is an id, choose another label; "
            f"if it is a quantity, use SVR. The limit is {MOST_CLASSES:,} classes."
        )


def canonical(X: Features) -> Features:
    """`X` with each sparse entry stored once. The caller's matrix is never changed."""
    if sp.issparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def resolve_gamma(gamma: str | float, X: Features) -> float:
    """scikit-learn's rules: "auto" is 1 / columns, and "scale" is 1 / (columns · var X)."""
    if not isinstance(gamma, str):
        return float(gamma)
    if gamma == "auto":
        return 1 / X.shape[1]
    cells = X.shape[0] * X.shape[1]
    stored = X.data[:, None] if sp.issparse(X) else X
    mean = stored.sum(dtype=np.float64) / cells
    with np.errstate(over="ignore"):
        squares = sum(np.square(part - mean, dtype=np.float64).sum() for part in chunks(stored))
        variance = (squares + (cells - stored.size) * mean**2) / cells
    return float(1 / (X.shape[1] * variance)) if variance else 1.0
