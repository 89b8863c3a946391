"""Exact integer dot products, for rows that are whole numbers times one step, as pixels are."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from svmlab.svm.kernel.dense import Operand, multiply
from svmlab.svm.kernel.features import chunks
from svmlab.svm.kernel.formula import Destination, KernelFormula
from svmlab.svm.kernel.lattice import Lattice
from svmlab.svm.kernel.layout import SINGLE, Rows
from svmlab.svm.runtime.jit import jit_lean, jit_reordering

# How far a row may lie from its lattice point, for its length: a few roundings to float32.
FARTHEST = 1e-6
LONGEST = 2**29  # Of ‖q‖², so that ‖q − q'‖² fits int32.


class Quantised(NamedTuple):
    words: NDArray
    row_offsets: NDArray
    panel_offsets: NDArray
    error: float  # The largest distance from a row to its lattice point, for its length.


@dataclass(frozen=True)
class Integers:
    """An `Arithmetic`. The base values are exact, and the kernel function is in float32."""

    lattice: Lattice
    basis: Quantised
    targets: Quantised
    stretch: int
    entry_cost: float
    dtype: np.dtype = SINGLE

    @classmethod
    def of(cls, basis: Rows, targets: Rows) -> Self | None:
        """None unless every row is on the basis's lattice."""
        lattice = basis.layout.lattice
        if not lattice:
            return None
        ours = basis.remember("integers", lambda: _quantise(basis, lattice))
        theirs = ours and targets.remember("integers", lambda: _quantise(targets, lattice))
        return theirs and cls(lattice, ours, theirs, basis.stretch, lattice.entry_cost(basis.width))

    @property
    def error_bound(self) -> float:
        # Moving x by r‖x‖ moves K(x, z) by less than r · s(x) · s(z).
        return 2 * float(np.finfo(SINGLE).eps) + self.basis.error + self.targets.error

    def compute(
        self, members: NDArray, rows: NDArray, formula: KernelFormula, to: Destination
    ) -> None:
        basis = Operand(
            self.basis.words, self.basis.row_offsets, members, has_gaps=self.lattice.has_gaps
        )
        targets = Operand(self.targets.words, self.targets.panel_offsets, rows)
        scaled = formula._replace(gamma=formula.gamma * self.lattice.step**2)
        multiply(basis, targets, self.stretch, scaled, to)


def _quantise(rows: Rows, lattice: Lattice) -> Quantised | None:
    per_word = 4 // lattice.dtype.itemsize
    points = np.zeros((rows.count, -(-rows.width // per_word) * per_word), lattice.dtype)
    totals, top = np.empty((rows.count, 3)), 0
    limits = np.iinfo(lattice.dtype)
    for part in chunks(rows.given, rows.width):
        part = np.require(part.toarray() if sp.issparse(part) else part, requirements=["C", "W"])
        _round(part, lattice.zero, lattice.step, limits.min, limits.max, points[top:], totals[top:])
        top += len(part)
    sums, squares, misses = totals.T
    error = float(np.sqrt((misses / np.maximum(rows.lengths, 1e-300)).max()))
    if not (error <= FARTHEST and squares.max() < LONGEST):
        return None
    offsets = -squares if rows.distances else np.zeros(rows.count)
    # A panel holds z − 128, and x·z = x·(z − 128) + 128 Σx.
    bias = rows.stretch * 128 * sums if per_word == 4 else 0
    word = np.uint32 if per_word == 4 else np.int32
    as_row, in_panel = (each.astype(np.int64).astype(word) for each in (offsets + bias, offsets))
    return Quantised(points.view(word), as_row, in_panel, error)


@jit_lean
def _round(
    X: NDArray, zero: float, step: float, low: int, high: int, points: NDArray, totals: NDArray
) -> None:
    for row in range(len(X)):
        totals[row, 0], totals[row, 1], totals[row, 2] = _round_row(
            X[row], zero, step, float(low), float(high), points[row]
        )


@jit_reordering
def _round_row(
    x: NDArray, zero: float, step: float, low: float, high: float, point: NDArray
) -> tuple[float, float, float]:
    """The nearest point q, with Σq, ‖q‖² and its squared distance from x."""
    total = squares = misses = 0.0
    per_step = 1 / step
    for k in range(len(x)):
        q = min(max(np.rint((x[k] - zero) * per_step), low), high)
        point[k] = np.int32(q)
        total, squares = total + q, squares + q * q
        misses += (x[k] - zero - q * step) ** 2
    return total, squares, misses
