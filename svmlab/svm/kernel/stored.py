"""A kernel matrix that is whole in memory: the user's own, or one that many subproblems share."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel.row_cache import RowSource
from svmlab.svm.runtime import costs
from svmlab.svm.runtime.jit import jit, jit_lean
from svmlab.svm.runtime.threads import ThreadPool


@dataclass(frozen=True)
class StoredMatrix:
    """A `KernelMatrix`, and its own `GramCache`. `scales` is zero if `values` are exact."""

    values: NDArray
    slots: NDArray  # Where each data row is in `values`.
    scales: NDArray
    error_bound: float = 0.0
    radii = None
    is_stored = True
    capacity = 2**31

    @property
    def dtype(self) -> np.dtype:
        return self.values.dtype

    def product(
        self, weights: NDArray, members: NDArray, rows: NDArray, pool: ThreadPool
    ) -> NDArray:
        members, columns = self.slots[members], self.slots[rows]
        parts = pool.split(len(members), self.product_cost(len(members), len(rows)))
        sums = pool.map(
            lambda part: add_rows(self.values, members[part], weights[part], columns), parts
        )
        return sum(sums, np.zeros(len(rows)))

    def product_cost(self, members: int, rows: int) -> float:
        return costs.STORED_ENTRY * members * rows

    def block(self, members: NDArray, rows: NDArray, pool: ThreadPool) -> NDArray:
        block = np.empty((len(members), len(rows)), self.dtype)
        copy_block(self.values, self.slots[members], self.slots[rows], block)
        return block

    def gram_cache(self, memory: float, pool: ThreadPool) -> Self:
        return self

    def holds(self, rows: NDArray) -> NDArray:
        return np.ones(len(rows), bool)

    def hold(self, rows: NDArray) -> Self:
        return self

    def diagonal(self, rows: NDArray) -> NDArray:
        return self.values.diagonal()[self.slots[rows]].astype(np.float64)

    def gram(self, rows: NDArray, pool: ThreadPool) -> tuple[NDArray, NDArray]:
        return self.values, self.slots[rows]

    def row_source(self, rows: NDArray) -> tuple[RowSource, NDArray]:
        return RowSource.stored(self.values), self.slots[rows]


@jit_lean
def copy_block(values: NDArray, rows: NDArray, columns: NDArray, out: NDArray) -> None:
    """values[rows][:, columns] into the top left of `out`, in a quarter of NumPy's time."""
    for r in range(len(rows)):
        source, target = values[rows[r]], out[r]
        for k in range(len(columns)):
            target[k] = source[np.uint64(columns[k])]


@jit
def add_rows(gram: NDArray, rows: NDArray, weights: NDArray, columns: NDArray) -> NDArray:
    """weights @ gram[rows][:, columns], in float64."""
    # Streaming whole stretches of a row is several times faster than picking entries from it.
    width = gram.shape[1]
    wanted = np.zeros(width // 32 + 2, np.int64)
    for column in columns:
        wanted[column // 32] = True
    sums, fours, start = np.zeros(width), len(rows) // 4 * 4, 0
    for stretch in range(len(wanted)):
        if wanted[stretch]:
            continue
        if start < stretch:
            span = range(np.uint64(32 * start), np.uint64(min(32 * stretch, width)))
            for r in range(0, fours, 4):  # Four rows at once pass over `sums` a quarter as often.
                a, b, c, d = rows[r], rows[r + 1], rows[r + 2], rows[r + 3]
                wa, wb, wc, wd = weights[r], weights[r + 1], weights[r + 2], weights[r + 3]
                for k in span:
                    sums[k] += wa * gram[a, k] + wb * gram[b, k] + wc * gram[c, k] + wd * gram[d, k]
            for r in range(fours, len(rows)):
                for k in span:
                    sums[k] += weights[r] * gram[rows[r], k]
        start = stretch + 1
    picked = np.empty(len(columns))
    for k in range(len(columns)):
        picked[k] = sums[columns[k]]
    return picked
