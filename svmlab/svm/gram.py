"""The one block of the kernel matrix that a fit keeps in memory."""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.crew import Crew
from svmlab.svm.matrix import ComputedMatrix, Matrix, StoredMatrix


class WorkingGram:
    """K among the rows of the working set, in at most `memory` bytes."""

    def __init__(self, matrix: Matrix, memory: float, crew: Crew) -> None:
        self._matrix, self._crew = matrix, crew
        self._entries = max(memory / matrix.dtype.itemsize, 64**2)
        self._rows = np.empty(0, np.int64)
        self._values = np.empty((0, 0), matrix.dtype)
        self._slot_of = np.full(len(matrix.scales), -1)
        self.capacity = int(np.sqrt(self._entries))

    def holds(self, rows: NDArray) -> bool:
        return isinstance(self._matrix, StoredMatrix) or self._slot_of[rows].min() >= 0

    def hold(self, rows: NDArray) -> tuple[NDArray, NDArray]:
        """A matrix that covers `rows`, and the slot of each in it."""
        if isinstance(self._matrix, StoredMatrix):
            return self._matrix.square(rows, self._crew)
        if not self.holds(rows):
            self._rebuild(self._matrix, np.flatnonzero(np.bincount(rows)))
        return self._values, self._slot_of[rows]

    def _rebuild(self, matrix: ComputedMatrix, rows: NDArray) -> None:
        slots = self._slot_of[rows]
        self._slot_of[self._rows] = -1
        # Copying needs room for both blocks, and pays only where entries are dear.
        room = self._values.size + len(rows) ** 2 <= self._entries
        if room and matrix.is_dear:
            kept = np.sort(slots[slots >= 0])
            rows = np.concatenate([self._rows[kept], rows[slots < 0]])
        else:
            kept, self._values = slots[:0], np.empty((0, 0), matrix.dtype)
        values = np.empty((len(rows), len(rows)), matrix.dtype)
        for top in range(0, len(kept), 128):
            part = kept[top : top + 128]
            values[top : top + len(part), : len(kept)] = self._values[part].take(kept, axis=1)
        self._values, self._rows = values, rows
        self._slot_of[rows] = np.arange(len(rows))
        matrix.complete(values, rows, len(kept), self._crew)
