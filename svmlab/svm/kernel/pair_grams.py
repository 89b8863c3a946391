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

    def __init__(
        self, source: ComputedMatrix, classes: list[NDArray], room: float, pool: ThreadPool
    ) -> None:
        """`classes` are each class's rows. As many keep their block as fit `room` entries."""
        self._source, self._classes, self._mine = source, classes, threading.local()
        kept = np.searchsorted(np.cumsum([len(rows) ** 2 for rows in classes]), room, "right")
        self._kept = pool.map(lambda rows: source.gram(rows, pool.serial())[0], classes[:kept])
        self._side = sum(sorted(map(len, classes))[-2:])

    @classmethod
    def if_worthwhile(
        cls, source: ComputedMatrix | None, classes: list[NDArray], memory: float, pool: ThreadPool
    ) -> Self | None:
        sizes = np.sort([float(len(rows)) for rows in classes if len(rows)])
        between = (sizes.sum() ** 2 - sizes @ sizes) / (len(sizes) * (len(sizes) - 1))
        if source is None or between > MOST_ENTRIES:
            return None
        room = memory / source.dtype.itemsize - pool.size * sizes[-2:].sum() ** 2
        return cls(source, classes, room, pool) if room >= 0 else None

    def of(self, first: int, second: int, pool: ThreadPool) -> StoredMatrix:
        """It lasts until this thread's next call, which reuses the memory."""
        source, ours, theirs = self._source, self._classes[first], self._classes[second]
        middle, side, mine = len(ours), len(ours) + len(theirs), vars(self._mine)
        if not mine:
            mine["entries"] = np.empty(self._side**2, source.dtype)
        values = mine["entries"][: side**2].reshape(side, side)
        source.deliver(ours, theirs, Destination.storing(values, middle), pool)
        dense.mirror(values, middle, side, height=middle)
        values[:middle, :middle] = self._own(first, pool)
        values[middle:, middle:] = self._own(second, pool)
        slots = np.full(source.basis.count, -1)
        slots[np.concatenate([ours, theirs])] = np.arange(side)
        return StoredMatrix(values, slots, source.scales, source.error_bound)

    def _own(self, label: int, pool: ThreadPool) -> NDArray:
        if label < len(self._kept):
            return self._kept[label]
        return self._source.gram(self._classes[label], pool)[0]
