"""Each SVM as an instance of the one programme. The scaling of each problem is LIBSVM's."""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.programme import Programme, pour
from svmlab.svm.tasks import Task

LARGEST_C = 1e30  # Stands in for C = ∞, the hard margin, and keeps the arithmetic finite.


def classification(task: Task, C: float) -> Programme:
    """max Σα − ½ βᵀKβ, with 0 ≤ α ≤ C and Σβ = 0."""
    return _signed(task, task.targets, -task.targets, min(C, LARGEST_C) * task.weights)


def nu_classification(task: Task, nu: float) -> Programme:
    """max −½ βᵀKβ, with 0 ≤ α ≤ 1 and Σα = νn/2 in each class."""
    rows, signs, weights, ends = task
    halves = nu * np.add.reduceat(weights, ends[:-1]) / 2
    class_ends = np.flatnonzero(np.diff(signs, prepend=0, append=0))
    alpha = pour(halves.repeat(2), weights, class_ends)
    return _signed(task, signs, np.zeros(len(rows)), weights, alpha)._replace(unit_margin=True)


def one_class(task: Task, nu: float) -> Programme:
    """max −½ αᵀKα, with 0 ≤ α ≤ 1 and Σα = νn."""
    rows, _, weights, ends = task
    alpha = pour(nu * weights.sum(keepdims=True), weights, ends)
    return _signed(task, np.ones(len(rows)), np.zeros(len(rows)), weights, alpha)


def regression(task: Task, C: float, epsilon: float) -> Programme:
    """max yᵀβ − εΣ(α + α*) − ½ βᵀKβ, with β = α − α*, 0 ≤ α, α* ≤ C and Σβ = 0."""
    signs, caps = np.tile([1.0, -1.0], len(task.rows)), min(C, LARGEST_C) * task.weights
    return _signed(task, signs, epsilon * signs - task.targets.repeat(2), caps.repeat(2))


def nu_regression(task: Task, C: float, nu: float) -> Programme:
    """As `regression` with ε = 0, and Σα = Σα* = Cνn/2."""
    signs, caps = np.tile([1.0, -1.0], len(task.rows)), min(C, LARGEST_C) * task.weights
    alpha = pour(nu * caps.sum(keepdims=True) / 2, caps, task.ends)
    return _signed(task, signs, -task.targets.repeat(2), caps.repeat(2), alpha.repeat(2))


def _signed(
    task: Task, signs: NDArray, linear: NDArray, caps: NDArray, alpha: NDArray | None = None
) -> Programme:
    """β = sign · α, with 0 ≤ α ≤ cap. Either Σβ = 0, or each sign keeps the sum of `alpha`."""
    bound, copies = signs * caps, len(signs) // len(task.rows)
    lower = np.minimum(bound, 0.0)
    if alpha is None:
        group, start = np.zeros(len(signs), np.uint8), np.zeros(len(signs))
    else:
        group, start = (signs < 0).astype(np.uint8), signs * alpha
    rows = task.rows if copies == 1 else task.rows.repeat(copies)
    return Programme(rows, linear, lower, bound - lower, group, start, copies * task.ends, copies)
