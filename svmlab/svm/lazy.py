"""A kernel matrix whose rows are computed when SMO first asks for them, as LIBSVM's are.

Well-separated classes have few support vectors, and so need only a few rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.compiled import inline, inner, inner_lean, reordering
from svmlab.svm.rows import DOUBLE, SINGLE, Rows
from svmlab.svm.tiles import Activation, Packed, finish, spare_strip


class Source(NamedTuple):
    """What is needed to compute any float64 kernel value of a data set."""

    packed: Packed
    singles: NDArray  # Dense float32 rows, read in place of packed.values to spare a copy.
    distances: bool
    activation: Activation
    diagonal: NDArray
    spread: NDArray  # Zeros, into which a sparse row is unpacked.
    spare: NDArray

    @classmethod
    def of(cls, rows: Rows, activation: Activation, diagonal: NDArray) -> "Source":
        singles, spread = np.empty(0, SINGLE), np.zeros(rows.width * rows.layout.sparse)
        if rows.layout.sparse:
            packed = rows.packed(DOUBLE)
        else:
            values = np.require(rows.X, requirements=["C", "W"]).ravel()
            if values.dtype == SINGLE:
                singles, values = values, np.empty(0)
            columns, offsets = np.arange(rows.width, dtype=np.uint32), np.zeros(rows.count)
            packed = Packed(values, columns, np.empty(0, np.int64), offsets, True)
        spare = spare_strip(DOUBLE)
        return cls(packed, singles, rows.distances, activation, diagonal, spread, spare)


class Lazy(NamedTuple):
    """The state of one machine's matrix. Slot k stands for row rows[k] of the data."""

    source: Source
    rows: NDArray
    offsets: NDArray
    place_of: NDArray  # Where each slot's row is, or −1. The last entry counts the places in use.


@inner
def empty_lazy(source: Source, rows: NDArray) -> Lazy:
    own, offsets = np.empty(len(rows), np.int64), np.empty(len(rows))
    place_of = np.empty(len(rows) + 1, np.int64)
    for slot, row in enumerate(rows):
        own[slot], offsets[slot], place_of[slot] = row, source.packed.offsets[row], -1
    place_of[-1] = 0
    return Lazy(source, own, offsets, place_of)


@inline
def diagonal_entry(gram: NDArray, slot: int, lazy: Lazy | None) -> float:
    if lazy is None:
        return gram[slot, slot]
    return lazy.source.diagonal[lazy.rows[slot]]


@inline
def row_in(gram: NDArray, slot: int, lazy: Lazy | None) -> int:
    """Which row of `gram` holds the slot's kernel values, or −1 if there is no room for them."""
    if lazy is None:
        return np.int64(slot)  # type: ignore[return-value]
    used = lazy.place_of[-1]
    if lazy.place_of[slot] < 0 and used < len(gram):
        _compute_row(gram[used : used + 1], np.int64(slot), lazy)
        lazy.place_of[slot], lazy.place_of[-1] = used, used + 1
    return lazy.place_of[slot]


@reordering
def _dense_row(out: NDArray, values: NDArray, own: int, lazy: Lazy) -> None:
    """−‖x − z‖² or x·z, for row x = `own` and each of the machine's rows z."""
    width, distances = np.uint64(len(lazy.source.packed.columns)), lazy.source.distances
    for k, row in enumerate(lazy.rows):
        x, z, total = np.uint64(own) * width, np.uint64(row) * width, 0.0
        if distances:
            for column in range(width):
                gap = np.float64(values[x + column]) - values[z + column]
                total -= gap * gap
        else:
            for column in range(width):
                total += np.float64(values[x + column]) * values[z + column]
        out[0, k] = total


@inner_lean
def _compute_row(out: NDArray, slot: np.int64, lazy: Lazy) -> None:
    packed, singles, distances, activation, _, spread, spare = lazy.source
    values, columns, starts, _, dense = packed
    own, stretch = lazy.rows[slot], 2.0 if distances else 1.0
    if len(singles):
        _dense_row(out, singles, own, lazy)
    elif dense:
        _dense_row(out, values, own, lazy)
    else:
        for cell in range(starts[own], starts[own + 1]):
            spread[columns[cell]] = stretch * values[cell]
        for k, row in enumerate(lazy.rows):
            total = 0.0
            for cell in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                total += values[cell] * spread[columns[cell]]
            out[0, k] = total
        for cell in range(starts[own], starts[own + 1]):
            spread[columns[cell]] = 0
    nothing = spare[:0]
    finish(out, lazy.offsets[slot:], lazy.offsets, activation, nothing, nothing, out, 0, spare)
