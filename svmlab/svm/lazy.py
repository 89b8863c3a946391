"""Kernel rows computed one at a time, when SMO first asks for them, as LIBSVM's are.

Well-separated classes have few support vectors, and so need only a few rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.compiled import inner_lean, reordering
from svmlab.svm.lanes import BYTES, load, store
from svmlab.svm.matrix import Matrix, StoredMatrix, activation_of
from svmlab.svm.rows import DOUBLE, SINGLE
from svmlab.svm.tiles import Activation, activate

STORED, PRODUCTS, DISTANCES = range(3)
LANES = BYTES // 8


class Source(NamedTuple):
    """Any matrix, in one set of types so that it is compiled for once. Unused arrays are empty."""

    kind: int
    activation: Activation
    width: int
    doubles: NDArray
    singles: NDArray  # In place of `doubles`, to spare a copy of float32 values.
    columns: NDArray  # With `starts`, the places of sparse values.
    starts: NDArray
    spread: NDArray  # Zeros, into which a sparse row is unpacked.
    lengths: NDArray

    @classmethod
    def of(cls, matrix: Matrix) -> "Source":
        doubles = spread = lengths = np.empty(0)
        singles, columns, starts = (np.empty(0, kind) for kind in (SINGLE, np.uint32, np.int64))
        if isinstance(matrix, StoredMatrix):
            kind, activation, width = STORED, Activation(), matrix.values.shape[1]
            values = matrix.values.ravel()
        else:
            rows, activation = matrix.basis, activation_of(matrix.kernel)
            kind, width = DISTANCES if rows.distances else PRODUCTS, rows.width
            if rows.layout.sparse:
                values, columns, starts, _, _ = rows.packed(DOUBLE)
                spread, lengths = np.zeros(width), rows.lengths
            else:
                values = rows.flat
        doubles, singles = (doubles, values) if values.dtype == SINGLE else (values, singles)
        return cls(kind, activation, width, doubles, singles, columns, starts, spread, lengths)

    @property
    def entry_cost(self) -> float:
        if len(self.starts):
            return 4 + len(self.doubles) / len(self.starts)
        return 1.5 if self.kind == STORED else 4 + 0.2 * self.width


@inner_lean
def fetch_row(
    source: Source,
    rows: NDArray,
    slot: int,
    cache: NDArray,
    stride: int,
    place_of: NDArray,
    used: int,
) -> int:
    """Make sure that K(rows[slot], rows) starts at cache[place_of[slot]], in float64.

    The cache's rows are `stride` apart, in whole lanes. Returns how many are now in use.
    """
    if place_of[slot] >= 0:
        return used
    place_of[slot] = used * stride
    own, out = rows[slot], cache[used * stride : (used + 1) * stride]
    kind, activation, width, doubles, singles, columns, starts, spread, lengths = source
    if len(starts):
        for cell in range(starts[own], starts[own + 1]):
            spread[columns[cell]] = doubles[cell]
        for k in range(len(rows)):
            row, dot = rows[k], 0.0
            for cell in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                dot += doubles[cell] * spread[columns[cell]]
            out[k] = 2 * dot - lengths[own] - lengths[row] if kind == DISTANCES else dot
        for cell in range(starts[own], starts[own + 1]):
            spread[columns[cell]] = 0
    elif len(singles):
        _dense_row(singles, kind, width, own, rows, out)
    else:
        _dense_row(doubles, kind, width, own, rows, out)
    for k in range(len(rows), len(out)):
        out[k] = 0
    if kind != STORED:
        single = out.itemsize == 4  # For a bare False, Numba would compile `activate` again.
        for first in range(0, len(out), LANES):
            store(out, first, activate(load(out, first), activation, single))
    return used + 1


@reordering
def _dense_row(
    values: NDArray, kind: int, width: int, own: int, rows: NDArray, out: NDArray
) -> None:
    """The stored value, −‖x − z‖² or x·z, for x = row `own` and each z of `rows`."""
    x = np.uint64(own * width)
    for k in range(len(rows)):
        z, total = np.uint64(rows[k] * width), 0.0
        if kind == STORED:
            total = np.float64(values[x + np.uint64(rows[k])])
        elif kind == DISTANCES:
            for column in range(np.uint64(width)):
                gap = np.float64(values[x + column]) - values[z + column]
                total -= gap * gap
        else:
            for column in range(np.uint64(width)):
                total += np.float64(values[x + column]) * values[z + column]
        out[k] = total
