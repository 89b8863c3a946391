"""Which variables to optimise together. The choice changes the solver's speed, never its answer."""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel.matrix import KernelMatrix
from svmlab.svm.problem.kkt import Variables, extremes, free_mask, worst_violators
from svmlab.svm.runtime.threads import ThreadPool

FEW = 0.5  # With free variables for less than this share, the worst violators alone do best.
# Shares of a working set that cannot hold all the free variables.
RANDOM, NEIGHBOURS = 0.25, 0.6


def select(
    variables: Variables,
    size: int,
    matrix: KernelMatrix,
    rows: NDArray,
    diagonal: NDArray,
    random: np.random.Generator,
    pool: ThreadPool,
) -> NDArray:
    """Up to `size` variables in order, whose kernel rows are `rows`. The worst pair is among them.

    The worst violators alone make a poor set where most variables are free. They lie on the crests
    of a smooth error, and removing it there only moves it elsewhere. A random sample holds the
    smooth part of the function still. The worst violator's neighbours share the error that is
    slowest to go, since it lies between rows that are alike.
    """
    top, bottom = extremes(variables)
    free = free_mask(variables).nonzero()[0] if len(rows) > size else rows[:0]
    if len(free) < FEW * size:
        return worst_violators(variables, top, bottom, size)
    chosen = np.zeros(len(rows), bool)
    if len(free) <= (RANDOM + NEIGHBOURS) * size:
        chosen[free] = True
    else:
        worst = free[_deviations(variables.gradient[free], variables.group[free]).argmax()]
        # ‖φ(x) − φ(z)‖², less the constant K(x, x).
        distances = diagonal[free] - 2 * matrix.block(rows[[worst]], rows[free], pool)[0]
        count = int(NEIGHBOURS * size)
        chosen[free[np.argpartition(distances, count)[:count]]] = True
        chosen[free[random.integers(len(free), size=int(RANDOM * size))]] = True
    chosen[worst_violators(variables, top, bottom, size - int(np.count_nonzero(chosen)))] = True
    return chosen.nonzero()[0]


def fill_up(
    variables: Variables, rows: NDArray, chosen: NDArray, is_cached: NDArray, size: int
) -> NDArray:
    """A mask of the variables on `size` rows: the `chosen` ones', and then those that cost no new
    kernel values, those furthest from their group's mean gradient first."""
    priority = is_cached.astype(int)
    priority[chosen] = 2
    order = rows[np.lexsort((_deviations(variables.gradient, variables.group), priority))[::-1]]
    firsts = np.sort(np.unique(order, return_index=True)[1])
    return np.isin(rows, order[firsts[:size]])


def _deviations(gradient: NDArray, group: NDArray) -> NDArray:
    """From the mean of each one's group."""
    levels = np.bincount(group, gradient) / np.maximum(np.bincount(group), 1)
    return np.abs(gradient - levels[group])
