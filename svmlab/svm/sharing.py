"""Whole kernel matrices for a grid: one for each gamma in turn, from shared distances."""

import threading

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.blocks import Destination, activate
from svmlab.svm.crew import Crew
from svmlab.svm.kernels import Kernel
from svmlab.svm.matrix import ComputedMatrix, Matrices, StoredMatrix, activation_of
from svmlab.svm.rows import SINGLE, Rows


class SharedMatrices:
    """K between the first `trainers` rows of `order` and all of them, in float32."""

    def __init__(self, rows: Rows, order: NDArray, trainers: int, cache_size: float) -> None:
        self._rows, self._order, self._shape = rows, order, (trainers, rows.count)
        self._base: NDArray | None = None
        self._mine = threading.local()
        self.room = float(cache_size) * 2**20 / (trainers * rows.count * SINGLE.itemsize)

    def keep_base(self, kernel: Kernel, crew: Crew) -> None:
        """Compute the distances or dot products once, if that is cheaper than for each gamma."""
        plain = ComputedMatrix(
            Kernel(kernel.name, min(kernel.gamma, 1), degree=1), self._rows, self._rows
        ).in_single()
        if plain and plain.is_dear:
            self._base = np.empty(self._shape, SINGLE)
            plain.complete(self._base, self._order, 0, crew, base=True)

    def matrices(self, kernel: Kernel, crew: Crew) -> Matrices:
        """They last until this thread's next call, which reuses the memory."""
        exact = ComputedMatrix(kernel, self._rows, self._rows)
        rough, base = exact.in_single(), self._base
        if rough is None or self.room < 1:
            return Matrices(exact, rough, trust_rough=True)
        values = vars(self._mine).setdefault("values", np.empty(self._shape, SINGLE))
        if base is None:
            return Matrices(exact, rough.stored(self._order, crew, values), trust_rough=True)

        def fill(part: slice) -> None:
            activate(base[part], activation_of(kernel), Destination.storing(values[part]))

        crew.map(fill, crew.split(len(values), values.size))
        stored = StoredMatrix(values, np.argsort(self._order), exact.scales)
        return Matrices(exact, stored, trust_rough=True)
