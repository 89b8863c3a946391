"""The binary subproblems of one fit: one for each pair of classes, or else one in all."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.problem.one_vs_one import pairs

BATCH_ROWS = 16_000  # Enough to make Python's share small, and few enough to stay in the cache.
OVERHEAD_ROWS = 20  # A subproblem's own overhead, in rows.
FAR_TARGETS = 100  # Times their range.


class Batch(NamedTuple):
    """Some subproblems' rows, end to end. For a pair of classes, `targets` are +1 and then −1."""

    rows: NDArray
    targets: NDArray
    weights: NDArray
    ends: NDArray


class Subproblems:
    """`targets` are class codes, or any numbers if `classes` is 1. A weight of 0 omits a row."""

    def __init__(self, targets: NDArray, weights: NDArray, classes: int) -> None:
        self.targets, self.weights, self.classes = targets, weights, classes
        self._rows = np.flatnonzero(weights)
        self.sizes = np.array([len(self._rows)])
        # A pair with an empty class needs no solving: an intercept gives the other class its vote.
        self.fixed_intercepts, self.solvable = np.zeros(1), np.zeros(1, np.intp)
        if classes == 1:
            # Σβ = 0, so an offset in the targets, which would cost digits, is only an intercept.
            low, high = targets[self._rows].min(), targets[self._rows].max()
            if abs(low) > FAR_TARGETS * (high - low):
                self.fixed_intercepts[0] = low
        else:
            labels = targets[self._rows].astype(np.uint16)  # NumPy sorts these in linear time.
            self._rows = self._rows[np.argsort(labels, kind="stable")]
            self._counts = np.bincount(labels, minlength=classes)
            self._starts = np.cumsum(self._counts) - self._counts
            first, second = (self._counts[side] for side in pairs(classes))
            self.sizes, self.fixed_intercepts = first + second, 1.0 * (first > 0) - (second > 0)
            self.solvable = np.flatnonzero(first * second)

    def __len__(self) -> int:
        return len(self.sizes)

    def by_class(self) -> list[NDArray]:
        """Each class's rows that have a weight."""
        return np.split(self._rows, self._starts[1:])

    def batches(self, subproblems: NDArray, threads: int, rows: int) -> list[NDArray]:
        """The subproblems in even groups of up to about `rows`."""
        if len(subproblems) < 2:
            return [subproblems] * len(subproblems)
        running = np.cumsum(self.sizes[subproblems] + OVERHEAD_ROWS)
        if running[-1] < rows:  # A thread would take longer to start than to help.
            return [subproblems]
        count = threads * -(-running[-1] // (threads * rows))
        batch_of = (running - 1) * count // running[-1]
        return np.split(subproblems, np.flatnonzero(np.diff(batch_of)) + 1)

    def take(self, subproblems: NDArray) -> Batch:
        if self.classes == 1:
            rows = self._rows
            return Batch(
                rows,
                self.targets[rows] - self.fixed_intercepts,
                self.weights[rows],
                np.array([0, len(rows)]),
            )
        sides = np.array([side[subproblems] for side in pairs(self.classes)]).T.ravel()
        lengths = self._counts[sides]
        stops = np.cumsum(lengths)
        places = (self._starts[sides] + lengths - stops).repeat(lengths) + np.arange(stops[-1])
        rows, signs = self._rows[places], (1.0 - 2 * (np.arange(len(sides)) % 2)).repeat(lengths)
        return Batch(rows, signs, self.weights[rows], np.concatenate([[0], stops[1::2]]))
