"""The rows of X, dense or sparse, read in place. Each ends with a constant, for the intercept."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from svmlab.svm.kernel.features import Features
from svmlab.svm.runtime.costs import LONGEST_TASK, WORTH_SHARING
from svmlab.svm.runtime.jit import jit_inline, jit_lean, jit_reordering
from svmlab.svm.runtime.threads import ThreadPool, spans

_intrinsic: Any = intrinsic  # It drops the first argument, which type checkers cannot see.

ROW_COST = 15  # Nanoseconds to visit a row, besides its entries.
MOST_PARTS = 16
AHEAD = 2  # How many rows before its use a row is fetched from memory.


class Rows(NamedTuple):
    """Row i is values[starts[i]:starts[i + 1]], and then `bias`. Dense rows have no `columns`."""

    values: NDArray
    columns: NDArray
    starts: NDArray
    width: int  # The length of w, with the intercept's entry.
    bias: float

    @classmethod
    def of(cls, X: Features, bias: float) -> Rows:
        """X is an array or a CSR matrix, whose entries may be unsorted or repeated."""
        count, width = X.shape
        if sp.issparse(X):
            # Numba tests each signed index for being negative.
            columns = _read_only(X.indices).view(f"u{X.indices.itemsize}")
            return cls(_read_only(X.data), columns, X.indptr.astype(np.int64), width + 1, bias)
        columns, starts = _read_only(np.empty(0, np.uint32)), np.arange(count + 1) * width
        return cls(_read_only(X).ravel(), columns, starts, width + 1, bias)

    @property
    def is_dense(self) -> bool:
        return not len(self.columns)

    @property
    def cost(self) -> float:
        """Nanoseconds to read an average row, and to add it to a vector."""
        entries = len(self.values) / (len(self.starts) - 1)
        return ROW_COST + entries * (0.3 if self.is_dense else 1.5)

    def dense(self, chosen: NDArray, factors: NDArray, dtype: type = np.float64) -> NDArray:
        """The chosen rows, each times its factor."""
        block: NDArray = np.zeros((len(chosen), self.width), dtype)
        _spread(self, chosen, factors, block)
        return block

    def take(self, chosen: NDArray, factors: NDArray) -> Features:
        """As `dense`, but sparse rows stay sparse."""
        if self.is_dense:
            return self.dense(chosen, factors)
        indices = self.columns.view(f"i{self.columns.itemsize}")
        shape = len(self.starts) - 1, self.width - 1
        X = sp.csr_array((self.values, indices, self.starts.astype(indices.dtype)), shape)[chosen]
        block = sp.hstack([X, sp.csr_array(np.full((len(chosen), 1), self.bias))], "csr", float)
        block.data *= factors.repeat(np.diff(block.indptr))
        return block

    def squared_norms(self, chosen: NDArray, pool: ThreadPool) -> NDArray:
        """Without the constant."""
        norms, bare = np.empty(len(chosen)), self._replace(bias=0.0)
        self._map(lambda s: _norms(bare, chosen[s], np.zeros(self.width), norms[s]), chosen, pool)
        return norms

    def times(self, chosen: NDArray, w: NDArray, pool: ThreadPool) -> NDArray:
        """x · w for each chosen row."""
        products = np.empty(len(chosen))
        self._map(lambda s: _times(self, chosen[s], w, products[s]), chosen, pool)
        return products

    def combine(
        self, chosen: NDArray, factors: NDArray, pool: ThreadPool, v: NDArray | None = None
    ) -> NDArray:
        """Σ factor · x over the chosen rows, or Σ factor · (x · v) x if there is a `v`."""
        return self._sum(_combine, chosen, factors, pool, np.empty(0) if v is None else v)

    def combine_squares(self, chosen: NDArray, factors: NDArray, pool: ThreadPool) -> NDArray:
        """Σ factor · x², column by column."""
        return self._sum(_combine_squares, chosen, factors, pool)

    def _sum(
        self, loop: Callable, chosen: NDArray, factors: NDArray, pool: ThreadPool, *more: NDArray
    ) -> NDArray:
        def share(part: slice) -> NDArray:
            total = np.zeros(self.width)
            loop(self, chosen[part], factors[part], total, *more)
            return total

        first, *others = self._map(share, chosen, pool)
        return sum(others, first)

    def _map(self, task: Callable[[slice], Any], chosen: NDArray, pool: ThreadPool) -> list[Any]:
        """The parts do not depend on the number of threads, so neither does a sum's rounding."""
        cost = len(chosen) * self.cost
        least = WORTH_SHARING / 2 + 20 * self.width  # Each part may need a vector of its own.
        if cost < 2 * least:
            return [task(slice(None))]
        count = max(min(2 ** int(np.log2(cost / least)), MOST_PARTS), int(cost / LONGEST_TASK))
        return pool.map(task, spans(len(chosen), -(-len(chosen) // count)))


def _read_only(array: NDArray) -> NDArray:
    """Numba would compile once for arrays that are writable, and again for those that are not."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@_intrinsic
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Ask for the cache line of array[at]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        int32, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
        hint = ir.FunctionType(ir.VoidType(), [pointer, int32, int32, int32])
        function = cgutils.get_or_insert_function(builder.module, hint, "llvm.prefetch.p0")
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        builder.call(function, [address, *map(int32, (0, 3, 1))])

    return types.void(array, types.intp), generate


@jit_inline
def _prefetch_entries(values: NDArray, columns: NDArray, start: int, stop: int) -> None:
    # The processor finds the rest of a long row by itself.
    for k in range(start, min(stop + 7, start + 160), 8):
        prefetch(values, k)
        if len(columns):
            prefetch(columns, k)


@jit_reordering
def _dense_dot(values: NDArray, w: NDArray) -> float:
    total = 0.0
    for k in range(len(values)):
        total += values[k] * w[k]
    return total


@jit_inline
def _dot(values: NDArray, columns: NDArray, start: int, stop: int, w: NDArray) -> float:
    x = values[start:stop]
    if not len(columns):
        return _dense_dot(x, w)
    at, a, b, c, d = columns[start:stop], 0.0, 0.0, 0.0, 0.0
    for group in range(len(x) >> 2):  # Four sums, so that each need not wait for the last.
        k = 4 * group
        a += x[k] * w[at[k]]
        b += x[k + 1] * w[at[k + 1]]
        c += x[k + 2] * w[at[k + 2]]
        d += x[k + 3] * w[at[k + 3]]
    for k in range(len(x) & ~3, len(x)):
        a += x[k] * w[at[k]]
    return (a + b) + (c + d)


@jit_inline
def _add(
    values: NDArray, columns: NDArray, start: int, stop: int, factor: float, w: NDArray
) -> None:
    x = values[start:stop]
    if not len(columns):
        for k in range(len(x)):
            w[k] += factor * x[k]
    else:
        at = columns[start:stop]
        for k in range(len(x)):
            w[at[k]] += factor * x[k]


@jit_inline
def prefetch_row(rows: Rows, i: int) -> None:
    _prefetch_entries(rows.values, rows.columns, rows.starts[i], rows.starts[i + 1])


@jit_inline
def dot(rows: Rows, i: int, w: NDArray) -> float:
    """xᵢ · w"""
    entries = _dot(rows.values, rows.columns, rows.starts[i], rows.starts[i + 1], w)
    return entries + rows.bias * w[rows.width - 1]


@jit_inline
def add(rows: Rows, i: int, factor: float, w: NDArray) -> None:
    """w += factor · xᵢ"""
    _add(rows.values, rows.columns, rows.starts[i], rows.starts[i + 1], factor, w)
    w[rows.width - 1] += factor * rows.bias


@jit_lean
def _norms(rows: Rows, chosen: NDArray, zeros: NDArray, norms: NDArray) -> None:
    for k, i in enumerate(chosen):
        add(rows, i, 1.0, zeros)  # This sums the entries that a sparse row stores twice.
        norms[k] = dot(rows, i, zeros)
        add(rows, i, -1.0, zeros)


@jit_lean
def _times(rows: Rows, chosen: NDArray, w: NDArray, products: NDArray) -> None:
    for k, i in enumerate(chosen):
        prefetch_row(rows, chosen[min(k + AHEAD, len(chosen) - 1)])
        products[k] = dot(rows, i, w)


@jit_lean
def _combine(rows: Rows, chosen: NDArray, factors: NDArray, total: NDArray, v: NDArray) -> None:
    for k, i in enumerate(chosen):
        if factors[k]:
            later = min(k + AHEAD, len(chosen) - 1)
            prefetch_row(rows, chosen[later if factors[later] else k])
            add(rows, i, factors[k] * dot(rows, i, v) if len(v) else factors[k], total)


@jit_lean
def _combine_squares(rows: Rows, chosen: NDArray, factors: NDArray, total: NDArray) -> None:
    for k, i in enumerate(chosen):
        for place in range(rows.starts[i], rows.starts[i + 1]):
            column = np.intp(rows.columns[place]) if len(rows.columns) else place - rows.starts[i]
            total[column] += factors[k] * rows.values[place] * rows.values[place]
        total[rows.width - 1] += factors[k] * rows.bias * rows.bias


@jit_lean
def _spread(rows: Rows, chosen: NDArray, factors: NDArray, block: NDArray) -> None:
    for k, i in enumerate(chosen):
        prefetch_row(rows, chosen[min(k + AHEAD, len(chosen) - 1)])
        add(rows, i, factors[k], block[k])
