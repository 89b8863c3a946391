"""Kernel matrices as the solver sees them: products K·β, square blocks, and error bounds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from svmlab.svm import smo, tiles
from svmlab.svm.blocks import BLAS_TILE, FAR, Block, Destination
from svmlab.svm.crew import Crew, spans
from svmlab.svm.features import Features
from svmlab.svm.kernels import Kernel
from svmlab.svm.rows import DOUBLE, SINGLE, Layout, Rows
from svmlab.svm.tiles import Activation

_FUNCTIONS = {"poly": tiles.POWER, "rbf": tiles.EXPONENTIAL, "sigmoid": tiles.TANH}


def activation_of(kernel: Kernel) -> Activation:
    if kernel.name == "linear":
        return Activation()
    coef0 = 0.0 if kernel.name == "rbf" else float(kernel.coef0)
    return Activation(_FUNCTIONS[kernel.name], float(kernel.gamma), coef0, int(kernel.degree))


def lay_out(
    X: Features, kernel: Kernel, layout: Layout | None = None, reused: bool = False
) -> Rows:
    distances = kernel.name == "rbf"
    return Rows(X, layout or Layout.choose(X, centre=distances), distances, reused)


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


@dataclass(frozen=True)
class ComputedMatrix:
    """K(basis, targets), computed on demand in one precision."""

    kernel: Kernel
    basis: Rows
    targets: Rows
    dtype: np.dtype = DOUBLE

    @cached_property
    def scales(self) -> NDArray:
        return rounding_scales(self.kernel, self.basis)

    @cached_property
    def diagonal(self) -> NDArray:
        return self.kernel.diagonal(self.basis.lengths)

    @cached_property
    def radii(self) -> NDArray | None:
        """‖φ(x)‖ = √K(x, x), or None if the kernel may be indefinite and so has no φ."""
        kernel = self.kernel
        if kernel.name == "sigmoid" or (kernel.name == "poly" and kernel.coef0 < 0):
            return None
        return np.ones(self.basis.count) if kernel.name == "rbf" else self.scales

    @cached_property
    def has_far_rows(self) -> bool:
        return self.kernel.name == "rbf" and self.kernel.gamma * self.basis.longest > FAR

    @property
    def entry_cost(self) -> float:
        terms = self.basis.terms
        cost = (
            0.6 + (0.06 if self.basis.layout.sparse else 0.03) * terms
            if self.basis.layout.packed
            else 1 + 0.02 * terms
        )
        return cost * self.dtype.itemsize / 4

    @property
    def is_dear(self) -> bool:
        """Whether an entry costs more to compute again than to copy."""
        return self.entry_cost > 2.5

    @property
    def worst_rounding_in_single(self) -> float:
        """A generous bound on an entry's rounding error, in units of s(x) · s(z)."""
        return float(np.finfo(SINGLE).eps * 2 * (1 + np.sqrt(self.basis.terms) / 4))

    def in_single(self) -> "ComputedMatrix | None":
        """The float32 twin, if every value on the way is well inside float32's range."""
        sizes = [self.basis.longest, self.targets.longest, self.scales.max() ** 2]
        sizes += [rounding_scales(self.kernel, self.targets).max() ** 2, self.kernel.gamma]
        if (
            self.kernel.name == "linear"
            or self.has_far_rows
            or not all(1e-20 < size < 1e20 for size in sizes)
        ):
            return None
        return replace(self, dtype=SINGLE)

    def product_cost(self, members: int, rows: int) -> float:
        if self.kernel.name == "linear":
            return (members + rows) * (10 + 2 * self.basis.terms)
        return members * rows * self.entry_cost

    def product(self, weights: NDArray, members: NDArray, rows: NDArray, crew: Crew) -> NDArray:
        """weights @ K[members, rows], summed in float64."""
        sums = np.zeros(len(rows))
        if not len(members):
            return sums
        if self.kernel.name == "linear":
            normal = sum(
                weights[part] @ self.basis.X[members[part]] for part in spans(len(members), 4096)
            )
            for part in spans(len(rows), 4096):
                sums[part] = self.targets.X[rows[part]] @ normal
            return sums
        self._cover(members, rows, Destination(weights, sums, np.empty((0, 0), self.dtype)), crew)
        return sums

    def square(self, rows: NDArray, crew: Crew) -> tuple[NDArray, NDArray]:
        """A matrix that covers `rows`, and the slot of each in it."""
        return self.block(rows, rows, crew), np.arange(len(rows))

    def block(self, members: NDArray, rows: NDArray, crew: Crew) -> NDArray:
        """K[members, rows]."""
        block = np.empty((len(members), len(rows)), self.dtype)
        self._cover(members, rows, Destination.storing(block), crew)
        return block

    def stored(self, order: NDArray, crew: Crew, out: NDArray | None = None) -> "StoredMatrix":
        """The whole matrix, or the first rows that fit `out`, with its rows in `order`."""
        values = np.empty((len(order), len(order)), self.dtype) if out is None else out
        self.complete(values, order, 0, crew)
        return StoredMatrix(values, np.argsort(order), self.scales)

    def complete(
        self, gram: NDArray, rows: NDArray, known: int, crew: Crew, base: bool = False
    ) -> None:
        """Fill `gram` with K[rows[:len(gram)], rows], given its first `known` rows and columns."""
        activation = Activation() if base else activation_of(self.kernel)
        # Where entries are dear, compute the upper triangle and copy it below the diagonal.
        mirror = known > 0 or self.is_dear

        def fill(part: slice) -> None:
            left, right = known + part.start, known + part.stop
            members = rows[: min(right, len(gram)) if mirror else len(gram)]
            self._compute(
                members, rows[left:right], activation, Destination.storing(gram, left), crew
            )
            if mirror and left < len(gram):
                tiles.mirror(gram, left, min(right, len(gram)))

        fresh = len(rows) - known
        cost = fresh * len(gram) * self.entry_cost
        longest = None if not mirror else 64 if self.basis.layout.packed else 256
        crew.map(fill, crew.split(fresh, cost, longest))

    def _cover(self, members: NDArray, rows: NDArray, to: Destination, crew: Crew) -> None:
        def compute(part: slice) -> None:
            shifted = to._replace(left=part.start)
            self._compute(members, rows[part], activation_of(self.kernel), shifted, crew)

        cost = len(members) * len(rows) * self.entry_cost
        if self.basis.layout.packed:
            parts = crew.split(len(rows), cost)
        else:  # BLAS needs tall tiles, however long the task; it looks for Ctrl-C between them.
            parts = crew.split(len(rows), min(cost, 2e6), self.targets.tile_rows(BLAS_TILE))
        crew.map(compute, parts)

    def _compute(
        self, members: NDArray, rows: NDArray, activation: Activation, to: Destination, crew: Crew
    ) -> None:
        block = Block(self.basis, members, self.targets, rows, self.dtype)
        (block.compute_carefully if self.has_far_rows else block.compute)(activation, to, crew)


@dataclass(frozen=True)
class StoredMatrix:
    """A whole kernel matrix in memory. `scales` is zero if its values are the very definition."""

    values: NDArray
    slots: NDArray  # Where each row is in `values`.
    scales: NDArray
    radii = None
    is_dear = False

    @property
    def dtype(self) -> np.dtype:
        return self.values.dtype

    @cached_property
    def diagonal(self) -> NDArray:
        """For a row that is only ever a column, any value."""
        return self.values.diagonal().astype(DOUBLE).take(self.slots, mode="clip")

    def square(self, rows: NDArray, crew: Crew) -> tuple[NDArray, NDArray]:
        return self.values, self.slots[rows]

    def block(self, members: NDArray, rows: NDArray, crew: Crew) -> NDArray:
        return self.values[np.ix_(self.slots[members], self.slots[rows])]

    def product_cost(self, members: int, rows: int) -> float:
        return 0.3 * members * rows

    def product(self, weights: NDArray, members: NDArray, rows: NDArray, crew: Crew) -> NDArray:
        sums = np.zeros(len(rows))
        smo.add_rows(self.values, self.slots[members], weights, self.slots[rows], sums)
        return sums


Matrix = ComputedMatrix | StoredMatrix


@dataclass(frozen=True)
class Matrices:
    """The matrix that defines a problem, and a cheaper, rounder one to do most of the work on.

    With `trust_rough`, the rough answer stands wherever its typical error is within tol.
    """

    exact: Matrix
    rough: Matrix | None = None
    trust_rough: bool = False

    @property
    def trusted(self) -> Matrix:
        """The cheapest one on which a small machine's answer may stand."""
        stored = self.trust_rough and isinstance(self.rough, StoredMatrix)
        return self.rough if stored and self.rough else self.exact
