"""Kernel rows computed one at a time, when SMO first asks for them, as LIBSVM's are.

Well-separated classes have few support vectors, and so need only a few rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel.formula import KernelFormula, evaluate
from svmlab.svm.kernel.layout import DOUBLE, SINGLE, Rows
from svmlab.svm.runtime import costs
from svmlab.svm.runtime.jit import jit_inline, jit_inner_lean
from svmlab.svm.runtime.simd import BYTES, aligned, load, store

STORED, PRODUCTS, DISTANCES = range(3)
LANES = BYTES // 8


class RowSource(NamedTuple):
    """Any matrix, in one set of types so that it is compiled for once. Unused arrays are empty."""

    kind: int
    formula: KernelFormula
    width: int
    doubles: NDArray = np.empty(0)
    singles: NDArray = np.empty(0, SINGLE)  # In place of `doubles`, to spare a copy.
    columns: NDArray = np.empty(0, np.uint32)  # With `starts`, the places of sparse values.
    starts: NDArray = np.empty(0, np.int64)
    spread: NDArray = np.empty(0)  # Zeros, into which a sparse row is unpacked.
    lengths: NDArray = np.empty(0)
    panels: NDArray = np.empty(0)  # Room for a subproblem's dense rows, transposed.

    @classmethod
    def stored(cls, values: NDArray) -> RowSource:
        return cls(STORED, KernelFormula(), values.shape[1])._holding(values.ravel())

    @classmethod
    def computed(cls, rows: Rows, formula: KernelFormula) -> RowSource:
        source = cls(DISTANCES if rows.distances else PRODUCTS, formula, rows.width)
        if not rows.layout.sparse:
            return source._holding(rows.flat())
        values, columns, starts, _ = rows.compressed(DOUBLE)
        return source._holding(values)._replace(
            columns=columns, starts=starts, spread=np.zeros(rows.width), lengths=rows.lengths
        )

    def with_room(self, stride: int) -> RowSource:
        """For subproblems of up to `stride` rows."""
        return self._replace(panels=aligned((stride * self.packed_width,), DOUBLE))

    @property
    def packed_width(self) -> int:
        return 0 if self.kind == STORED or len(self.starts) else self.width

    def _holding(self, values: NDArray) -> RowSource:
        return (
            self._replace(singles=values)
            if values.dtype == SINGLE
            else self._replace(doubles=values)
        )

    @property
    def entry_cost(self) -> float:
        if len(self.starts):
            return costs.lone_entry(len(self.doubles) / len(self.starts), sparse=True)
        return (
            costs.PICKED_ENTRY
            if self.kind == STORED
            else costs.lone_entry(self.width, sparse=False)
        )


@jit_inner_lean
def pack(source: RowSource, rows: NDArray) -> None:
    """Before `fetch_row` on other `rows`. Dense ones get a SIMD lane each, in panels.

    The source must have been given room for them, since no bounds are checked.
    """
    width, panels, last = np.uint64(source.width), source.panels, len(rows) - 1
    for k in range(0, -(-len(rows) // LANES) * LANES if len(panels) else 0, 4):
        at = np.uint64(k // LANES * LANES * source.width + k % LANES)
        # Four rows at once write neighbours. Past the end, the last row stands in.
        a, b = np.uint64(rows[min(k, last)]), np.uint64(rows[min(k + 1, last)])
        c, d = np.uint64(rows[min(k + 2, last)]), np.uint64(rows[min(k + 3, last)])
        for column in range(width):
            for lane, row in enumerate((a, b, c, d)):
                place = at + column * np.uint64(LANES) + np.uint64(lane)
                panels[place] = _entry(source, row * width + column)


@jit_inner_lean
def fetch_row(
    source: RowSource,
    rows: NDArray,
    slot: int,
    cache: NDArray,
    stride: int,
    place_of: NDArray,
    used: int,
) -> int:
    """Make sure that K(rows[slot], rows) starts at cache[place_of[slot]], in float64.

    The cache's rows are `stride` apart, in whole SIMD vectors. Returns how many are now in use.
    """
    if place_of[slot] >= 0:
        return used
    place_of[slot] = used * stride
    own, out = rows[slot], cache[used * stride : (used + 1) * stride]
    kind, formula, width, doubles, _, columns, starts, spread, lengths, panels = source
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
    elif kind == STORED:
        for k in range(len(rows)):
            out[k] = _entry(source, np.uint64(own * width + rows[k]))
    else:
        for first in range(0, len(out), LANES):
            total = load(panels, 0) * 0.0
            for column in range(width):
                x = _entry(source, np.uint64(own * width + column))
                z = load(panels, first * width + column * LANES)
                total = total - (z - x) * (z - x) if kind == DISTANCES else total + z * x
            store(out, first, total)
    if kind != STORED:
        for k in range(len(rows), len(out)):
            out[k] = 0
        for first in range(0, len(out), LANES):
            store(out, first, evaluate(load(out, first), formula, out))
    return used + 1


@jit_inline
def _entry(source: RowSource, at: np.uint64) -> float:
    return np.float64(source.singles[at]) if len(source.singles) else source.doubles[at]
