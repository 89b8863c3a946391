"""Kernel values of dense rows: pack panels, multiply tiles, and finish each while it is at hand."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel import tile
from svmlab.svm.kernel.formula import Destination, KernelFormula, deliver, evaluate, finish
from svmlab.svm.kernel.layout import Rows
from svmlab.svm.runtime import costs, simd
from svmlab.svm.runtime.jit import jit_inline, jit_lean
from svmlab.svm.runtime.threads import spans

PANEL_BYTES = 2**18  # Of panels at a time, which stay in the level 2 cache while the rows pass.


class Operand(NamedTuple):
    """words[rows], where each row of `words` has an offset.

    Rounded rows have a `scaling` as well: a factor for their dot products, and then an offset.
    With `has_gaps`, each tile leaves out the words that are zero in all its rows.
    """

    words: NDArray
    offsets: NDArray
    rows: NDArray
    scaling: NDArray = np.empty((0, 2), np.float32)
    has_gaps: bool = False


@dataclass(frozen=True)
class DenseFloats:
    """An `Arithmetic`."""

    basis: Rows
    targets: Rows
    dtype: np.dtype

    @property
    def entry_cost(self) -> float:
        return costs.dense_entry(self.basis.width, self.dtype.itemsize)

    @property
    def error_bound(self) -> float:
        return self.basis.summing_error(self.dtype)

    def compute(
        self, members: NDArray, rows: NDArray, formula: KernelFormula, to: Destination
    ) -> None:
        targets = Operand(*self.targets.dense(rows, self.dtype))
        has_gaps = self.basis.layout.has_gaps
        for part in spans(len(members), self.basis.rows_at_a_time(self.dtype)):
            basis = Operand(*self.basis.dense(members[part], self.dtype), has_gaps=has_gaps)
            if len(rows) == 1 and 2 * len(basis.rows) > len(basis.words):
                _multiply_one(basis, targets, self.basis.stretch, formula, to.rows(part))
            else:
                multiply(basis, targets, self.basis.stretch, formula, to.rows(part))


def _multiply_one(
    basis: Operand, target: Operand, stretch: int, formula: KernelFormula, to: Destination
) -> None:
    """One row would leave a panel's other lanes idle."""
    (row,) = target.rows
    base = stretch * (basis.words @ target.words[row]) + (basis.offsets + target.offsets[row])
    finish(base[basis.rows, None], formula, to)


def multiply(
    basis: Operand, targets: Operand, stretch: int, formula: KernelFormula, to: Destination
) -> None:
    """Deliver the kernel values of every row of `basis` with every row of `targets`."""
    words, lanes = basis.words, simd.BYTES // basis.words.itemsize
    height = words.shape[1] + 1
    count = min(PANEL_BYTES // (height * simd.BYTES), len(targets.rows) // lanes) + 1
    panels = simd.aligned((count, height * lanes), words.dtype)
    # A tile, a spare row, and each panel's two rows of scaling.
    out = simd.aligned((tile.ROWS + 1 + 2 * count, lanes), to.block.dtype)
    picked, columns = np.empty(lanes, np.int64), np.arange(words.shape[1])
    _multiply(basis, targets, stretch, formula, to, panels, out, picked, columns)


@jit_lean
def _multiply(
    basis: Operand,
    targets: Operand,
    stretch: int,
    formula: KernelFormula,
    to: Destination,
    panels: NDArray,
    out: NDArray,
    picked: NDArray,
    columns: NDArray,
) -> None:
    words, offsets, members, scaling, has_gaps = basis
    lanes, width, factors = len(picked), len(targets.rows), tile.ROWS + 1
    for left in range(0, width, len(panels) * lanes):
        count = min(len(panels), (width - left + lanes - 1) // lanes)
        for panel in range(count):
            _pick(targets.rows, left + panel * lanes, picked, lanes)
            _pack(targets, picked, panels[panel])
            for lane in range(lanes if len(scaling) else 0):
                out[factors + 2 * panel, lane] = targets.scaling[picked[lane], 0]
                out[factors + 2 * panel + 1, lane] = targets.scaling[picked[lane], 1]
        for top in range(0, len(members), tile.ROWS):
            _pick(members, top, picked, tile.ROWS)
            used = columns[: _find_used(words, picked, columns) if has_gaps else len(columns)]
            for panel in range(count):
                start, first = panel * panels.shape[1], left + panel * lanes
                tile.multiply(words, picked, offsets, panels, start, stretch, out, used)
                for r in range(min(tile.ROWS, len(members) - top)):
                    base = simd.load(out, r * lanes)
                    if len(scaling):
                        at, own = (factors + 2 * panel) * lanes, scaling[picked[r]]
                        base = base * (simd.load(out, at) * own[0])
                        base = base + (simd.load(out, at + lanes) + own[1])
                    values = evaluate(base, formula, out)
                    deliver(values, min(lanes, width - first), to, top + r, first, out[tile.ROWS])


@jit_inline
def _pick(rows: NDArray, first: int, picked: NDArray, count: int) -> None:
    """`count` rows from `first` on. Past the end, the last one stands in."""
    for k in range(count):
        picked[k] = rows[min(first + k, len(rows) - 1)]


@jit_inline
def _find_used(words: NDArray, rows: NDArray, columns: NDArray) -> int:
    """Put first in `columns` those where a tile's rows are not all zero. Returns how many."""
    a, b, c = words[rows[0]], words[rows[1]], words[rows[2]]
    d, e, f = words[rows[3]], words[rows[4]], words[rows[5]]
    for k in range(np.uint64(len(columns))):  # This loop vectorises, and the next cannot.
        columns[k] = (
            (a[k] != 0) | (b[k] != 0) | (c[k] != 0) | (d[k] != 0) | (e[k] != 0) | (f[k] != 0)
        )
    count = np.uint64(0)
    for column in range(np.uint64(len(columns))):
        step = np.uint64(columns[column])
        columns[count] = column
        count += step
    return int(count)


@jit_inline
def _pack(targets: Operand, rows: NDArray, panel: NDArray) -> None:
    """Lay `rows` out as `tile.multiply` reads them."""
    words, offsets = targets.words, targets.offsets
    depth, strip, side = words.shape[1], tile.STRIP_BYTES // words.itemsize, tile.SQUARE
    for first in range(0, len(rows), strip):
        start = first * (depth + 1)
        for lane in range(strip):
            panel[start + lane] = offsets[rows[first + lane]]
        if min(depth, strip) >= side:  # The last square may overlap the one before.
            for lane in range(0, strip, side):
                some = rows[first + lane :]
                for column in range(0, depth, side):
                    left = min(column, depth - side)
                    tile.transpose(
                        words, some, left, panel, start + (left + 1) * strip + lane, strip
                    )
        else:
            for lane in range(strip):
                row = words[rows[first + lane]]
                for column in range(np.uint64(depth)):
                    panel[np.uint64(start + strip + lane) + column * np.uint64(strip)] = row[column]
        if isinstance(panel[0], np.uint32):  # Take 128 from each byte.
            for at in range(np.uint64(start + strip), np.uint64(start + strip * (depth + 1))):
                panel[at] ^= np.uint32(0x80808080)


def mirror(gram: NDArray, left: int, right: int, height: int) -> None:
    """Copy columns left to right into the same rows: their first `height` entries, or as many as
    are above the diagonal."""
    _mirror(gram, left, right, np.arange(height))


@jit_lean
def _mirror(gram: NDArray, left: int, right: int, rows: NDArray) -> None:
    side, width = tile.SQUARE, gram.shape[1]
    tall, wide = left // side * side, right - (right - left) % side
    for top in range(0, tall, side):
        for column in range(left, wide, side):
            tile.transpose(gram, rows[top:], column, gram, column * width + top, width)
    for row in range(left, right):
        for column in range(tall if row < wide else 0, min(row, len(rows))):
            gram[row, column] = gram[column, row]
