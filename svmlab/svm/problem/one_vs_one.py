"""One-vs-one voting, by a subproblem for each pair of classes.

Pairs are in LIBSVM's order: (0,1), (0,2), … (1,2), …
A subproblem's value is positive for the first class of its pair.
"""

from functools import lru_cache

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray


@lru_cache(maxsize=8)
def pairs(classes: int) -> tuple[NDArray, NDArray]:
    first, second = np.triu_indices(classes, 1)
    return first, second


@lru_cache(maxsize=8)
def _incidence(classes: int) -> sp.csr_array:
    """Classes by subproblems: +1 where the class is the pair's first, and −1 where its second."""
    subproblems = np.tile(np.arange(len(pairs(classes)[0])), 2)
    signs = np.repeat(np.array([1, -1], np.float32), len(subproblems) // 2)
    return sp.csr_array((signs, (np.concatenate(pairs(classes)), subproblems)))


@lru_cache(maxsize=8)
def _opponent_rows(classes: int) -> tuple[NDArray, NDArray]:
    first, second = pairs(classes)
    return first * (classes - 1) + second - 1, second * (classes - 1) + first


def opponents(subproblems: NDArray, labels: NDArray, classes: int) -> NDArray | int:
    """For rows of class `labels`: which of that class's opponents each meets in `subproblems`."""
    if classes <= 2:
        return 0
    first, second = (side[subproblems] for side in pairs(classes))
    return np.where(labels == first, second - 1, first)


def gather(shares: NDArray, classes: int) -> NDArray:
    """Each subproblem's total, from rows that say what each class gives to each opponent."""
    ours, theirs = _opponent_rows(classes)
    if sp.issparse(shares):
        return shares[ours] + shares[theirs]
    return shares.take(ours, axis=0) + shares.take(theirs, axis=0)


def votes(first_wins: NDArray, classes: int) -> NDArray:
    """Classes by rows, from subproblems by rows. Class c is second in c pairs."""
    return _incidence(classes) @ first_wins.astype(np.float32) + np.arange(classes)[:, None]


def winners(values: NDArray, classes: int) -> NDArray:
    """The class with most votes; on a tie, the earliest."""
    if classes == 2:
        return 1 - (values[0] > 0)
    return votes(values > 0, classes).argmax(axis=0)


def unsettled(values: NDArray, errors: NDArray, classes: int) -> NDArray:
    """A mask of the rows whose winner might change if `values` are off by up to `errors`."""
    close = np.abs(values) <= errors
    rows = close.any(axis=0)
    if classes > 2 and rows.any():
        counted = votes(values[:, rows] > 0, classes)
        swing = abs(_incidence(classes)) @ close[:, rows].astype(np.float32)
        leader = counted.argmax(axis=0), np.arange(counted.shape[1])
        least, most = (counted - swing)[leader], counted + swing
        rows[rows] = (most >= least).sum(axis=0) > 1
    return rows


def one_vs_rest(values: NDArray, classes: int) -> NDArray:
    """scikit-learn's scores: votes, plus summed values squeezed into (−⅓, ⅓) to break ties."""
    confidence = _incidence(classes) @ values
    return votes(values >= 0, classes) + confidence / (3 * (np.abs(confidence) + 1))


def tie_breakers(values: NDArray, classes: int) -> NDArray:
    """As `winners`, but a tie goes to the class with the greater confidence."""
    return one_vs_rest(values, classes).argmax(axis=0)
