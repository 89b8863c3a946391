"""Feature rows, laid out for whichever way computes their kernel values fastest."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from svmlab.svm.kernel.features import CHUNK, Features, chunks, far_origin, shifted
from svmlab.svm.kernel.lattice import Lattice, guess_lattice
from svmlab.svm.runtime import costs

SINGLE, DOUBLE = np.dtype(np.float32), np.dtype(np.float64)
LARGEST_COPY = 2**22  # Entries. More are converted to float64 only as they are needed.
WORTH_CENTRING = 0.5  # Of the spread. A shorter move saves no digit, and costs a copy.


@dataclass(frozen=True)
class RowLayout:
    """Two sets of rows can meet in a kernel only if they share a layout."""

    sparse: bool
    origin: NDArray | None
    lattice: Lattice | None

    @classmethod
    def choose(cls, X: Features, distances: bool) -> RowLayout:
        """`distances` allows the origin to move, so that ‖x‖² + ‖z‖² − 2x·z does not cancel."""
        count, width = X.shape
        sample = X[:: max(1, count // 128)]
        values = sample.data if sp.issparse(X) else sample
        dense_cost = costs.dense_entry(width, SINGLE.itemsize)
        cost = costs.sparse_entry(np.count_nonzero(values) / sample.shape[0], SINGLE.itemsize)
        sparse = sp.issparse(X) or cost < dense_cost
        cost, lattice = cost if sparse else dense_cost, None
        if count**2 * (cost - costs.dense_entry(width / 4, 4)) > costs.WORTH_SHARING:
            lattice = guess_lattice(X, values, distances)
        if lattice and lattice.entry_cost(width) < 0.8 * cost:
            sparse = sp.issparse(X)  # Compressing is not worth it for the few float64 entries.
        else:
            lattice = None
        return cls(
            bool(sparse), far_origin(X, least=WORTH_CENTRING) if distances else None, lattice
        )

    @property
    def has_gaps(self) -> bool:
        """Whether the rows have the lattice's gaps as floats too."""
        return bool(self.lattice and self.lattice.has_gaps and not self.lattice.zero)


class Compressed(NamedTuple):
    """CSR rows, in one set of types so that their loops compile once for each precision."""

    values: NDArray
    columns: NDArray
    starts: NDArray
    offsets: NDArray


class Rows:
    """`given` in a layout, with each row's squared length about the layout's origin.

    Sparse `X` is moved to that origin. Dense `X` is not: its copies in each precision are.
    """

    def __init__(self, given: Features, layout: RowLayout, distances: bool, reused: bool) -> None:
        self.given, self.layout, self.distances = given, layout, distances
        self.count, self.width = given.shape
        self.stretch = 2 if distances else 1
        self._remembered: dict[Hashable, Any] = {}
        self._lock = threading.Lock()
        if layout.sparse:
            self.X = shifted(given if sp.issparse(given) else _compress(given), layout.origin)
            self.lengths = np.concatenate([_sparse_lengths(part) for part in chunks(self.X)])
            self.terms = self.X.nnz / self.count
        else:
            self.X = given.toarray() if sp.issparse(given) else given
            parts = (self._centred(part, DOUBLE) for part in chunks(self.X))
            self.lengths = np.concatenate([np.einsum("ij,ij->i", part, part) for part in parts])
            self.terms = self.width
            as_it_is = self.X.dtype == DOUBLE and self.X.flags.carray and layout.origin is None
            self._whole_in_double = reused or as_it_is or self.X.size <= LARGEST_COPY
        self.longest = float(self.lengths.max())

    def remember(self, name: Hashable, make: Callable[[], Any]) -> Any:
        """Another form of these rows, which is made once however many threads ask for it."""
        with self._lock:
            if name not in self._remembered:
                self._remembered[name] = make()
            return self._remembered[name]

    def summing_error(self, dtype: np.dtype) -> float:
        """A generous bound on the rounding of x·z, in units of ‖x‖‖z‖."""
        return float(np.finfo(dtype).eps * 2 * (1 + np.sqrt(self.terms) / 4))

    def flat(self) -> NDArray:
        """Dense rows one after another, as they were given: not centred, and seldom copied."""
        return self.remember("flat", lambda: np.require(self.X, requirements=["C", "W"]).ravel())

    def rows_at_a_time(self, dtype: np.dtype) -> int:
        return 2**62 if self._is_whole(dtype) else 8 * CHUNK // self.width + 64

    def dense(self, rows: NDArray, dtype: np.dtype) -> tuple[NDArray, NDArray, NDArray]:
        """A centred matrix that has `rows`, its rows' offsets, and where `rows` are in it."""
        if not self._is_whole(dtype):
            return (
                self._centred(self.X[rows], dtype),
                self._offsets(rows, dtype),
                np.arange(len(rows)),
            )
        words, offsets = self.remember(
            dtype, lambda: (self._centred(self.X, dtype), self._offsets(slice(None), dtype))
        )
        return words, offsets, rows

    def compressed(self, dtype: np.dtype) -> Compressed:
        def make() -> Compressed:
            return Compressed(
                np.require(self.X.data, dtype, ["C", "W"]),
                np.require(self.X.indices, np.int32, ["C", "W"]).view(np.uint32),
                np.require(self.X.indptr, np.int64, ["C", "W"]),
                self._offsets(slice(None), dtype),
            )

        return self.remember(dtype, make)

    def _is_whole(self, dtype: np.dtype) -> bool:
        return self.layout.sparse or dtype == SINGLE or self._whole_in_double

    def _offsets(self, rows: NDArray | slice, dtype: np.dtype) -> NDArray:
        lengths = self.lengths[rows]
        return (-lengths if self.distances else np.zeros_like(lengths)).astype(dtype)

    def _centred(self, X: NDArray, dtype: np.dtype) -> NDArray:
        if self.layout.origin is None:
            return np.require(X, dtype, ["C", "W"])
        return np.subtract(X, self.layout.origin, out=np.empty(X.shape, dtype))


def _sparse_lengths(X: sp.csr_array) -> NDArray:
    squares = np.append(np.square(X.data, dtype=np.float64), 0)
    return np.add.reduceat(squares, X.indptr[:-1]) * (np.diff(X.indptr) > 0)


def _compress(X: NDArray) -> sp.csr_array:
    """As `csr_array(X)`, in a fifth of the time."""

    def compress(part: NDArray) -> sp.csr_array:
        count, width = part.shape
        cells = np.flatnonzero(part != 0).astype(np.int32)
        starts = np.searchsorted(cells, np.arange(count + 1, dtype=np.int32) * width)
        columns = cells - cells // width * width
        return sp.csr_array(
            (part.ravel().take(cells), columns, starts.astype(np.int32)), part.shape
        )

    return sp.vstack([compress(part) for part in chunks(X)], format="csr")
