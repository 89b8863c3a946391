"""Stored kernel matrices for the pairs of many classes, with each value computed once."""

import threading
from typing import Self

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel import dense
from svmlab.svm.kernel.computed import ComputedMatrix
from svmlab.svm.kernel.formula import Destination
from svmlab.svm.kernel.stored import StoredMatrix
from svmlab.svm.runtime.threads import ThreadPool

# Between two classes, on average. With more, shrinking skips enough of them to do better.
MOST_ENTRIES = 4e6


class PairGrams:
    """A class's own block serves all its pairs. The block between two serves only theirs."""

    def __init__(self, source: ComputedMatrix, classes: list[NDArray], pool: ThreadPool) -> None:
        """`classes` are each class's rows."""
        self._source, self._classes, self._mine = source, classes, threading.local()
        self._own = pool.map(lambda rows: source.gram(rows, pool.serial())[0], classes)
        self._side = sum(sorted(map(len, classes))[-2:])

    @classmethod
    def if_worthwhile(
        cls, source: ComputedMatrix | None, classes: list[NDArray], memory: float, pool: ThreadPool
    ) -> Self | None:
        sizes = np.sort([float(len(rows)) for rows in classes if len(rows)])
        between = (sizes.sum() ** 2 - sizes @ sizes) / (len(sizes) * (len(sizes) - 1))
        entries = sizes @ sizes + pool.size * sizes[-2:].sum() ** 2
        if source and between <= MOST_ENTRIES and source.dtype.itemsize * entries <= memory:
            return cls(source, classes, pool)
        return None

    def of(self, first: int, second: int, pool: ThreadPool) -> StoredMatrix:
        """It lasts until this thread's next call, which reuses the memory."""
        source, ours, theirs = self._source, self._classes[first], self._classes[second]
        middle, side, mine = len(ours), len(ours) + len(theirs), vars(self._mine)
        if not mine:
            mine["entries"] = np.empty(self._side**2, source.dtype)
        values = mine["entries"][: side**2].reshape(side, side)
        source.deliver(ours, theirs, Destination.storing(values, middle), pool)
        dense.mirror(values, middle, side, height=middle)
        values[:middle, :middle], values[middle:, middle:] = self._own[first], self._own[second]
        slots = np.full(source.basis.count, -1)
        slots[np.concatenate([ours, theirs])] = np.arange(side)
        return StoredMatrix(values, slots, source.scales, source.error_bound)
