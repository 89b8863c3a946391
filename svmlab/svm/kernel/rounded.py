"""Dot products of any dense rows in int16, at twice float32's speed and to five digits.

Each row is x ≈ step · q, with a step of its own and ‖q‖ < √2³¹, so that by Cauchy-Schwarz no dot
product overflows int32. The rounding is stochastic: up or down at random, in proportion to
nearness. Its errors are then independent with mean zero, whatever pattern the data has.

The values are the true kernel's on rows that have moved a little, so they stay semidefinite.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel.dense import Operand, multiply
from svmlab.svm.kernel.features import CHUNK
from svmlab.svm.kernel.formula import Destination, KernelFormula
from svmlab.svm.kernel.layout import SINGLE, Rows
from svmlab.svm.runtime import costs, cpu
from svmlab.svm.runtime.jit import jit_lean, jit_reordering
from svmlab.svm.runtime.simd import bits
from svmlab.svm.runtime.threads import spans

LONGEST, LARGEST = 46_340, 32_766  # Of ‖q‖, and of an entry before it is rounded.
# A rounding's standard deviation is at most half a step, and a step about ‖x‖ / LARGEST or less.
DEVIATION = 0.5 / LARGEST
CONFIDENCE = 8  # Deviations. By Hoeffding's inequality, an error all but never exceeds so many.
WORTHWHILE = 0.7  # Of float32's cost.


@dataclass(frozen=True)
class RoundedIntegers:
    """An `Arithmetic`."""

    basis: Rows
    targets: Rows
    dtype: np.dtype = SINGLE
    error_bound = 2 * CONFIDENCE * DEVIATION

    @classmethod
    def of(cls, basis: Rows, targets: Rows, cost: float) -> Self | None:
        """None unless it is well below `cost` an entry."""
        rounded = cls(basis, targets)
        is_possible = cpu.HAS_INT16_DOT and not basis.layout.sparse and basis.width < LARGEST**2 / 9
        return rounded if is_possible and rounded.entry_cost < WORTHWHILE * cost else None

    @property
    def entry_cost(self) -> float:
        return costs.dense_entry(self.basis.width / 2, SINGLE.itemsize)

    def compute(
        self, members: NDArray, rows: NDArray, formula: KernelFormula, to: Destination
    ) -> None:
        basis, targets = _operand(self.basis), _operand(self.targets)
        multiply(basis._replace(rows=members), targets._replace(rows=rows), 1, formula, to)


def sum_bounds(terms: NDArray, squared_norm: NDArray) -> NDArray:
    """How far Σ β K(z, x) may be off, in units of s(x), from ‖βs‖₂ and a bound on ‖w‖² = βᵀKβ.

    The errors from rounding each z are independent, and add up as ‖βs‖₂. Rounding x moves the sum
    along its slope, which for a semidefinite kernel is at most about ‖w‖ · s(x) / ‖x‖.
    """
    return CONFIDENCE * DEVIATION * np.sqrt(terms**2 + squared_norm)


def _operand(rows: Rows) -> Operand:
    return rows.remember("rounded", lambda: _round(rows))


def _round(rows: Rows) -> Operand:
    count, width = rows.count, rows.width
    points, scaling = np.zeros((count, width + width % 2), np.int16), np.empty((count, 2), SINGLE)
    origin = np.zeros(width) if rows.layout.origin is None else rows.layout.origin
    random = np.random.SFC64(0)
    # Rounding lengthens a row by less than √width.
    finest = np.sqrt(rows.lengths) / (LONGEST - np.sqrt(width))
    for part in spans(count, CHUNK // width + 1):
        X = np.require(rows.X[part], requirements=["C", "W"])
        dither = random.random_raw((len(X), width // 4 + 1)).view(np.uint16)
        _round_rows(X, origin, finest[part], dither, points[part], scaling[part])
    scaling[:, 0] *= np.sqrt(rows.stretch)
    scaling[:, 1] *= -rows.distances
    return Operand(points.view(np.int32), np.zeros(count, np.int32), np.empty(0, np.intp), scaling)


@jit_lean
def _round_rows(
    X: NDArray,
    origin: NDArray,
    finest: NDArray,
    dither: NDArray,
    points: NDArray,
    scaling: NDArray,
) -> None:
    for row in range(len(X)):
        scaling[row, 0], scaling[row, 1] = _round_row(
            X[row], origin, finest[row], dither[row], points[row]
        )


@jit_reordering
def _round_row(
    x: NDArray, origin: NDArray, finest: float, dither: NDArray, point: NDArray
) -> tuple[float, float]:
    """Fill `point` with q. Returns the step, and ‖step · q‖²."""
    largest, squares = 0, 0.0
    for k in range(len(x)):  # Positive floats order like their bits, whose maximum vectorises.
        largest = max(largest, bits(abs(x[k] - origin[k])))
    step = max(finest, bits(largest) / LARGEST, 1e-30)
    per_step = 1 / step
    for k in range(len(x)):
        q = np.floor((x[k] - origin[k]) * per_step + (dither[k] + 0.5) / 2**16)
        point[k] = np.int32(q)
        squares += q * q
    return step, squares * step * step
