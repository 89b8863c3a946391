"""The kernel function in compiled code, on a SIMD vector of entries, and where the values go.

Every kernel is an elementwise function of one base value per pair of rows:

    base(x, z) = stretch · x·z + offset(x) + offset(z)

which is −‖x − z‖² for RBF (stretch 2, offset −‖x‖²) and x·z otherwise.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import NDArray

from svmlab.svm.kernel.functions import Kernel
from svmlab.svm.runtime import simd
from svmlab.svm.runtime.jit import jit_inline, jit_lean

POWER, EXPONENTIAL, TANH = range(3)
LOG2_E = 1 / math.log(2)


def _series(degree: int) -> NDArray:
    """The coefficients of 2ʳ = 1 + r · p(r) on [−½, ½], with p exact at Chebyshev nodes."""
    p = Chebyshev.interpolate(lambda r: np.expm1(r / LOG2_E) / r, degree - 1, [-0.5, 0.5])
    return np.append(1.0, p.convert(kind=Polynomial).coef)


SERIES_32 = _series(6)  # Within 1e-8.
SERIES_64 = np.array([math.log(2) ** k / math.factorial(k) for k in range(13)])  # Taylor's.


class KernelFormula(NamedTuple):
    """K = function(gamma · base + coef0). The default leaves the base as it is."""

    function: int = POWER
    gamma: float = 1.0
    coef0: float = 0.0
    degree: int = 1

    @classmethod
    def of(cls, kernel: Kernel) -> KernelFormula:
        if kernel.name == "linear":
            return cls()
        function = {"poly": POWER, "rbf": EXPONENTIAL, "sigmoid": TANH}[kernel.name]
        return cls(function, float(kernel.gamma), float(kernel.coef0), int(kernel.degree))


class Destination(NamedTuple):
    """Values are weighted and added to `sums`, or with no weights stored in `block`."""

    weights: NDArray
    sums: NDArray
    block: NDArray
    left: int = 0  # The first column.

    @classmethod
    def storing(cls, block: NDArray, left: int = 0) -> Destination:
        return cls(np.empty(0), np.empty(0), block, left)

    def rows(self, part: slice) -> Destination:
        return self._replace(weights=self.weights[part], block=self.block[part])


@jit_inline
def _exp2(power: Any, single: bool) -> Any:
    """2^(n + r) = 2ⁿ · a series in r, for an integer n and |r| ≤ ½."""
    # The floor is nothing to any sum, yet keeps clear of slow subnormal numbers.
    power = simd.at_least(power, -80.0 if single else -900.0)
    rounder = 1.5 * 2.0 ** (23 if single else 52)  # Adding it leaves n in the lowest bits.
    rounded = power + rounder
    remainder = power - (rounded - rounder)
    # The even and the odd terms are summed apart, which halves the chain of dependent steps.
    terms, square = SERIES_32 if single else SERIES_64, remainder * remainder
    order = 6 if single else 12
    even, odd = (
        square * terms[order] + terms[order - 2],
        square * terms[order - 1] + terms[order - 3],
    )
    for k in range(order - 4, 0, -2):
        even, odd = even * square + terms[k], odd * square + terms[k - 1]
    series = (even * remainder + odd) * remainder + 1.0
    return simd.times_power_of_two(series, rounded)


@jit_inline
def evaluate(base: Any, formula: KernelFormula, like: NDArray) -> Any:
    """The kernel values of a vector of base values, whose precision is that of `like`."""
    single = like.dtype.type(1 + 1e-10) == 1  # Unlike itemsize, this is known when compiling.
    if formula.function == EXPONENTIAL:
        return _exp2(simd.at_most(base * (formula.gamma * LOG2_E), 0.0), single)
    argument = base * formula.gamma + formula.coef0
    if formula.function == TANH:  # tanh t = 1 − 2 / (1 + e²ᵗ)
        return 1.0 - 2.0 / (1.0 + _exp2(simd.at_most(argument * (2 * LOG2_E), 80.0), single))
    power, degree = argument * 0.0 + 1.0, formula.degree
    while degree:
        if degree & 1:
            power = power * argument
        argument, degree = argument * argument, degree >> 1
    return power


@jit_inline
def deliver(
    values: Any, count: int, to: Destination, row: int, column: int, spare: NDArray
) -> None:
    """Send `count` values to their place. Fewer than a whole vector go by way of `spare`."""
    weights, sums, block, left = to
    left += column
    if count < len(spare):
        simd.store(spare, 0, values)
        for k in range(np.uint64(count)):
            if len(weights):
                sums[np.uint64(left) + k] += weights[row] * spare[k]
            else:
                block[row, np.uint64(left) + k] = spare[k]
    elif len(weights):
        simd.accumulate(sums, left, weights[row], values)
    else:
        simd.store(block, row * block.shape[1] + left, values)
        simd.prefetch(block, (row + 6) * block.shape[1] + left)


def finish(base: NDArray, formula: KernelFormula, to: Destination) -> None:
    """Turn a matrix of base values into kernel values, and deliver them."""
    _finish(base, formula, to, np.zeros(simd.BYTES // base.itemsize, base.dtype))


@jit_lean
def _finish(base: NDArray, formula: KernelFormula, to: Destination, spare: NDArray) -> None:
    height, width = base.shape
    for row in range(height):
        for first in range(0, width, len(spare)):
            count = min(len(spare), width - first)
            if count == len(spare):
                values = simd.load(base, row * width + first)
            else:
                for k in range(count):
                    spare[k] = base[row, first + k]
                values = simd.load(spare, 0)
            deliver(evaluate(values, formula, base), count, to, row, first, spare)
