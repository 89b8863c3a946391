"""The kernel cache: the one block of the kernel matrix that a subproblem keeps in memory."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel.stored import StoredMatrix, copy_block
from svmlab.svm.runtime import costs
from svmlab.svm.runtime.threads import ThreadPool

if TYPE_CHECKING:
    from svmlab.svm.kernel.computed import ComputedMatrix

IN_PROCESSOR = 2**24  # Bytes. A larger block is read from memory, no faster than cheap entries.
SLACK = 1.6  # The block's side may grow by this much before it has to move.


class WorkingSetGram:
    """A `GramCache` of at most `memory` bytes."""

    def __init__(self, source: ComputedMatrix, memory: float, pool: ThreadPool) -> None:
        self._source, self._pool = source, pool
        self._rows = np.empty(0, np.int64)
        self._values = np.empty((0, 0), source.dtype)
        self._slot_of = np.full(source.basis.count, -1)
        memory = memory if source.is_expensive else min(memory, IN_PROCESSOR)
        self.capacity = min(int(np.sqrt(memory / source.dtype.itemsize)), source.basis.count)

    def holds(self, rows: NDArray) -> NDArray:
        return self._slot_of[rows] >= 0

    def hold(self, rows: NDArray) -> StoredMatrix:
        if not self.holds(rows).all():
            self._rebuild(np.flatnonzero(np.bincount(rows)))
        return StoredMatrix(
            self._values, self._slot_of, self._source.scales, self._source.error_bound
        )

    def _rebuild(self, rows: NDArray) -> None:
        """Move the rows that stay into the top left corner, and compute the others."""
        slots, old, pool = self._slot_of[rows], self._values, self._pool
        self._slot_of[self._rows] = -1
        kept = slots[:0]
        if self._source.is_expensive:
            kept = _filling_gaps(slots[slots >= 0])
            rows = np.concatenate([self._rows[kept], rows[slots < 0]])
        if len(rows) > len(old):
            side = int(SLACK * len(rows))
            side = side if SLACK * side < self.capacity else self.capacity
            self._values = np.empty((side, side), old.dtype)
        if old is not self._values or kept.max(initial=-1) >= len(kept):
            parts = pool.split(len(kept), costs.COPIED_ENTRY * len(kept) ** 2)
            pool.map(lambda part: copy_block(old, kept[part], kept, self._values[part]), parts)
        self._rows, self._slot_of[rows] = rows, np.arange(len(rows))
        self._source.complete(self._values, rows, len(kept), pool)


def _filling_gaps(slots: NDArray) -> NDArray:
    """`slots` in an order in which each that is below their count keeps its place.

    Nothing that is to be moved is then overwritten, so the threads can move entries in place.
    """
    order, is_beyond = np.arange(len(slots)), slots >= len(slots)
    is_gap = np.ones(len(slots), bool)
    is_gap[slots[~is_beyond]] = False
    order[is_gap] = np.sort(slots[is_beyond])
    return order
