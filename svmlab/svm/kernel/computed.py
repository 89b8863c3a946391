"""A kernel matrix whose entries are computed when they are needed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel import dense
from svmlab.svm.kernel.far_rows import FAR, TrueDistances
from svmlab.svm.kernel.features import Features
from svmlab.svm.kernel.formula import Destination, KernelFormula
from svmlab.svm.kernel.functions import Kernel
from svmlab.svm.kernel.gram_cache import WorkingSetGram
from svmlab.svm.kernel.integer import Integers
from svmlab.svm.kernel.layout import DOUBLE, SINGLE, RowLayout, Rows
from svmlab.svm.kernel.rounded import RoundedIntegers
from svmlab.svm.kernel.row_cache import RowSource
from svmlab.svm.kernel.sparse import SparseFloats
from svmlab.svm.kernel.stored import StoredMatrix
from svmlab.svm.runtime import costs, simd
from svmlab.svm.runtime.threads import ThreadPool, spans


class Arithmetic(Protocol):
    """One way to compute kernel values between two sets of rows, in one precision."""

    @property
    def dtype(self) -> np.dtype: ...

    @property
    def entry_cost(self) -> float: ...

    @property
    def error_bound(self) -> float:
        """A generous bound on an entry's error, in units of s(x) · s(z)."""

    def compute(
        self, members: NDArray, rows: NDArray, formula: KernelFormula, to: Destination
    ) -> None:
        """Deliver K(basis[members], targets[rows])."""


def lay_out(
    X: Features, kernel: Kernel, layout: RowLayout | None = None, reused: bool = False
) -> Rows:
    distances = kernel.name == "rbf"
    return Rows(X, layout or RowLayout.choose(X, distances), distances, reused)


def rounding_scales(kernel: Kernel, rows: Rows) -> NDArray:
    """s, such that K(x, z) is rounded by about machine epsilon · s(x) · s(z)."""
    with np.errstate(over="ignore", invalid="ignore"):
        if kernel.name == "linear":
            squares = rows.lengths
        elif kernel.name == "poly":
            largest = kernel.gamma * rows.lengths + abs(kernel.coef0)
            squares = max(kernel.degree, 1) * largest**kernel.degree
        else:
            squares = 1 + 2 * kernel.gamma * rows.lengths + abs(kernel.coef0)
    if not squares.max(initial=0) < 1e290:
        raise ValueError(
            f"The kernel overflows on this data with {kernel.settings()}. "
            "Scale the features (for example with StandardScaler), or lower gamma or degree."
        )
    return np.sqrt(np.minimum(squares, 2 * FAR) if kernel.name == "rbf" else squares)


def _floats(basis: Rows, targets: Rows, dtype: np.dtype) -> dense.DenseFloats | SparseFloats:
    return (SparseFloats if basis.layout.sparse else dense.DenseFloats)(basis, targets, dtype)


@dataclass(frozen=True)
class ComputedMatrix:
    """The `KernelMatrix` K(basis, targets)."""

    kernel: Kernel
    basis: Rows
    targets: Rows
    arithmetic: Arithmetic
    is_stored = False

    @classmethod
    def exact(cls, kernel: Kernel, basis: Rows, targets: Rows) -> Self:
        """In float64."""
        usual = _floats(basis, targets, DOUBLE)
        is_far = kernel.name == "rbf" and kernel.gamma * basis.longest > FAR
        return cls(kernel, basis, targets, TrueDistances(usual) if is_far else usual)

    def in_low_precision(self) -> Self | None:
        """In integers or float32, if every value on the way is well inside float32's range."""
        sizes = [self.basis.longest, self.targets.longest, self.scales.max() ** 2]
        sizes += [rounding_scales(self.kernel, self.targets).max() ** 2, self.kernel.gamma]
        in_range = all(1e-20 < size < 1e20 for size in sizes)
        if self.kernel.name == "linear" or self._has_far_rows or not in_range:
            return None
        integers = Integers.of(self.basis, self.targets)
        return replace(self, arithmetic=integers or _floats(self.basis, self.targets, SINGLE))

    def coarsened(self) -> Self | None:
        """This low-precision matrix on rows rounded to int16, if that is much faster."""
        rounded = RoundedIntegers.of(self.basis, self.targets, self.entry_cost)
        return replace(self, arithmetic=rounded) if rounded and self.radii is not None else None

    @property
    def dtype(self) -> np.dtype:
        return self.arithmetic.dtype

    @property
    def error_bound(self) -> float:
        return self.arithmetic.error_bound

    @cached_property
    def entry_cost(self) -> float:
        return self.arithmetic.entry_cost

    @cached_property
    def scales(self) -> NDArray:
        return rounding_scales(self.kernel, self.basis)

    @cached_property
    def radii(self) -> NDArray | None:
        kernel = self.kernel
        if kernel.name == "sigmoid" or (kernel.name == "poly" and kernel.coef0 < 0):
            return None
        return np.ones(self.basis.count) if kernel.name == "rbf" else self.scales

    @property
    def is_expensive(self) -> bool:
        """Whether an entry costs more to compute again than to copy."""
        return self.entry_cost > costs.COPIED_ENTRY

    @property
    def _has_far_rows(self) -> bool:
        return isinstance(self.arithmetic, TrueDistances)

    def product_cost(self, members: int, rows: int) -> float:
        if self.kernel.name == "linear":
            return costs.linear_product(members + rows, self.basis.terms)
        return members * rows * self.entry_cost

    def product(
        self, weights: NDArray, members: NDArray, rows: NDArray, pool: ThreadPool
    ) -> NDArray:
        sums = simd.aligned((len(rows),), DOUBLE)
        sums[:] = 0
        if not len(members) or not len(rows):
            return sums
        if self.kernel.name == "linear":  # By way of w = Σ βx.
            parts = spans(len(members), 4096)
            normal = sum(weights[part] @ self.basis.X[members[part]] for part in parts)
            for part in spans(len(rows), 4096):
                sums[part] = self.targets.X[rows[part]] @ normal
            return sums
        self.deliver(members, rows, Destination(weights, sums, np.empty((0, 0), self.dtype)), pool)
        return sums

    def block(self, members: NDArray, rows: NDArray, pool: ThreadPool) -> NDArray:
        block = np.empty((len(members), len(rows)), self.dtype)
        self.deliver(members, rows, Destination.storing(block), pool)
        return block

    def diagonal(self, rows: NDArray) -> NDArray:
        return self.kernel.diagonal(self.basis.lengths[rows])

    def gram(self, rows: NDArray, pool: ThreadPool) -> tuple[NDArray, NDArray]:
        values = np.empty((len(rows), len(rows)), self.dtype)
        self.complete(values, rows, 0, pool)
        return values, np.arange(len(rows))

    def gram_cache(self, memory: float, pool: ThreadPool) -> WorkingSetGram:
        return WorkingSetGram(self, memory, pool)

    def row_source(self, rows: NDArray) -> tuple[RowSource, NDArray] | None:
        if self._has_far_rows and self.basis.layout.sparse:  # Its distances would cancel.
            return None
        return RowSource.computed(self.basis, KernelFormula.of(self.kernel)), rows

    def stored(self, order: NDArray, pool: ThreadPool, out: NDArray | None = None) -> StoredMatrix:
        """The whole matrix, or the first rows that fit `out`, with its rows in `order`."""
        values = np.empty((len(order), len(order)), self.dtype) if out is None else out
        self.complete(values, order, 0, pool)
        return StoredMatrix(values, np.argsort(order), self.scales, self.error_bound)

    def complete(
        self, gram: NDArray, rows: NDArray, known: int, pool: ThreadPool, base: bool = False
    ) -> None:
        """Fill `gram` with K[rows[:len(gram)], rows], given its first `known` rows and columns."""
        formula = KernelFormula() if base else KernelFormula.of(self.kernel)
        # Where entries are expensive, compute the upper triangle and copy it below the diagonal.
        mirror, height = known > 0 or self.is_expensive, min(len(gram), len(rows))

        def fill(part: slice) -> None:
            left, right = known + part.start, known + part.stop
            members = rows[: min(right, height) if mirror else height]
            self.arithmetic.compute(
                members, rows[left:right], formula, Destination.storing(gram, left)
            )
            if mirror and left < height:
                dense.mirror(gram, left, min(right, height), height)

        fresh = len(rows) - known
        parts = pool.split(fresh, fresh * height * self.entry_cost, 128 if mirror else None)
        pool.map(fill, parts[::-1])  # The longest first, so that the threads end together.

    def deliver(self, members: NDArray, rows: NDArray, to: Destination, pool: ThreadPool) -> None:
        """K[members, rows], in tasks that are short enough for Ctrl-C."""
        formula = KernelFormula.of(self.kernel)

        def compute(part: slice) -> None:
            own = to._replace(left=to.left + part.start)
            self.arithmetic.compute(members, rows[part], formula, own)

        cost = len(members) * len(rows) * self.entry_cost
        pool.map(compute, pool.split(len(rows), cost, self.targets.rows_at_a_time(self.dtype)))
