"""Whole kernel matrices for a grid: one for each gamma in turn, from shared distances."""

import threading

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel.computed import ComputedMatrix
from svmlab.svm.kernel.formula import Destination, KernelFormula, finish
from svmlab.svm.kernel.functions import Kernel
from svmlab.svm.kernel.layout import SINGLE, Rows
from svmlab.svm.kernel.matrix import Precisions
from svmlab.svm.kernel.stored import StoredMatrix
from svmlab.svm.runtime.threads import ThreadPool


class SharedGram:
    """K between the first `trainers` rows of `order` and all of them, in float32."""

    def __init__(self, rows: Rows, order: NDArray, trainers: int, cache_size: float) -> None:
        self._rows, self._order, self._shape = rows, order, (trainers, rows.count)
        self._base: NDArray | None = None
        self._mine = threading.local()
        self.room = float(cache_size) * 2**20 / (trainers * rows.count * SINGLE.itemsize)

    def is_cheap(self, kernel: Kernel) -> bool:
        """Whether its entries are computed about as fast as they are read from memory."""
        plain = self._plain(kernel)
        return bool(plain and not plain.is_expensive)

    def keep_base(self, kernel: Kernel, pool: ThreadPool) -> None:
        """Compute the distances or dot products once, if that is cheaper than for each gamma."""
        plain = self._plain(kernel)
        if plain and plain.is_expensive:
            self._base = np.empty(self._shape, SINGLE)
            plain.complete(self._base, self._order, 0, pool, base=True)

    def _plain(self, kernel: Kernel) -> ComputedMatrix | None:
        """With settings that cannot overflow."""
        plain = Kernel(kernel.name, min(kernel.gamma, 1), degree=1)
        return ComputedMatrix.exact(plain, self._rows, self._rows).in_low_precision()

    def matrices(self, kernel: Kernel, pool: ThreadPool) -> Precisions:
        """They last until this thread asks for another kernel's, which reuse the memory."""
        mine = vars(self._mine)
        if mine.get("kernel") != kernel:
            mine.update(matrices=self._compute(kernel, pool), kernel=kernel)
        return mine["matrices"]

    def _compute(self, kernel: Kernel, pool: ThreadPool) -> Precisions:
        exact = ComputedMatrix.exact(kernel, self._rows, self._rows)
        low, base = exact.in_low_precision(), self._base
        if low is None or self.room < 1:
            return Precisions(exact, low, trust_low=True)
        values = vars(self._mine).setdefault("values", np.empty(self._shape, SINGLE))
        if base is None:
            return Precisions(exact, low.stored(self._order, pool, values), trust_low=True)

        def fill(part: slice) -> None:
            finish(base[part], KernelFormula.of(kernel), Destination.storing(values[part]))

        pool.map(fill, pool.split(len(values), values.size))
        stored = StoredMatrix(values, np.argsort(self._order), low.scales, low.error_bound)
        return Precisions(exact, stored, trust_low=True)
