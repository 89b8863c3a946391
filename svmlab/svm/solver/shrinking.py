"""Shrinking: the gradient g = Kβ + q is current for active variables, and bounded for the rest.

Most variables sit at a bound far from the margin, and keeping their gradients current would be
most of the work. So they are shrunk: left out until further notice. Meanwhile w = Σ βφ(x) moves,
and by Cauchy-Schwarz a gradient drifts by at most ‖Δw‖·‖φ(x)‖. LIBSVM unshrinks every variable
to verify a solution. Here only one that could have drifted into a violation is computed again.
An indefinite kernel has no φ, but |K(x, z)| ≤ s(x)·s(z) bounds the drift by s(x) · Σ|Δβ|s.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel.matrix import KernelMatrix
from svmlab.svm.kernel.product import shared_product
from svmlab.svm.problem.kkt import Variables, extremes
from svmlab.svm.problem.qp import QP
from svmlab.svm.runtime.threads import ThreadPool


@dataclass
class ShrunkSet:
    """Variables that were shrunk together, with β as it was."""

    members: NDArray
    beta: NDArray
    path_length: float
    is_spoilt: bool = False  # By rounding, so that their gradients must be computed afresh.


class Known(NamedTuple):
    """The gradient's term Kβ at some earlier β, or NaN. It spares the next C most of its own."""

    beta: NDArray
    products: NDArray

    @classmethod
    def nothing(cls, count: int) -> Known:
        return cls(np.zeros(count), np.full(count, np.nan))

    def part(self, span: slice) -> Known:
        return Known(self.beta[span], self.products[span])


class ActiveSet:
    def __init__(self, qp: QP, beta: NDArray, matrix: KernelMatrix, pool: ThreadPool) -> None:
        """All start shrunk as of β = 0, where the gradient is q, and must be unshrunk once."""
        self.qp, self.matrix, self.pool = qp, matrix, pool
        self.all = qp.at(beta)
        self.scales = matrix.scales[qp.rows]
        self.is_active = np.zeros(len(beta), bool)
        self.shrunk = [ShrunkSet(np.arange(len(beta)), np.zeros(len(beta)), 0.0)]
        self.path_length = 0.0
        # After a correction, `matrix` has answered only for the move from `corrected_at`.
        self.corrected_at = np.zeros(len(beta))
        self._reference: KernelMatrix | None = None
        self._rounding = np.zeros(len(beta))

    def recall(self, known: Known) -> None:
        """Before the first unshrinking. Most of a warm start is one multiple of the earlier β."""
        beta, is_known, used = self.all.beta, ~np.isnan(known.products), known.beta != 0
        if is_known.any() and used.any():
            ratios = beta[used] / known.beta[used]
            factor = np.partition(ratios, len(ratios) // 2)[len(ratios) // 2]
            earlier = factor * known.beta
            earlier = np.where(np.abs(earlier - beta) <= 1e-15 * np.abs(beta), beta, earlier)
            self.all.gradient[is_known] += factor * known.products[is_known]
            self.shrunk[0].members = np.flatnonzero(~is_known)
            self.shrunk.append(ShrunkSet(np.flatnonzero(is_known), earlier, 0.0))

    def remember(self, known: Known) -> None:
        known.beta[:] = self.all.beta
        known.products[:] = np.where(self.is_active, self.all.gradient - self.qp.linear, np.nan)

    @property
    def reference(self) -> KernelMatrix:
        """The matrix on which a gradient is computed afresh."""
        return self._reference or self.matrix

    @property
    def active(self) -> NDArray:
        return np.flatnonzero(self.is_active)

    def select(self, members: NDArray) -> Variables:
        return self.all.take(members)

    def record(self, members: NDArray, moved: Variables) -> float:
        """Take in new values for some active variables. Returns how far the objective fell."""
        beta, gradient = self.all.beta, self.all.gradient
        move, before = moved.beta - beta[members], gradient[members]
        beta[members], gradient[members] = moved.beta, moved.gradient
        others = self.is_active.copy()
        others[members] = False
        twins = self._twins_of(self.is_active & ~others, others)
        self._copy_from_twins(twins)
        others[twins] = False
        if others.any():
            gradient[others] += self.product(np.bincount(members, move, len(beta)), others)
        if self.shrunk:
            # ‖Δw‖² = ΔβᵀKΔβ = ΔβᵀΔg, give or take the rounding of K.
            size = np.abs(move) @ self.scales[members]
            rounding = np.finfo(self.matrix.dtype).eps * size**2
            self.path_length += np.sqrt(abs(move @ (moved.gradient - before)) + rounding)
        return -float(move @ (before + moved.gradient)) / 2

    def shrink(self, members: NDArray) -> None:
        self.is_active[members] = False
        self.shrunk.append(ShrunkSet(members, self.all.beta.copy(), self.path_length))

    def unshrink(self, wanted: NDArray) -> None:
        """Bring the gradient up to date where the mask `wanted` is set."""
        if not self.shrunk:
            return
        beta, gradient = self.all.beta, self.all.gradient
        support = np.flatnonzero(beta)
        afresh = np.zeros(len(beta), bool)
        twins = self._twins_of(self.is_active, wanted & ~self.is_active)
        self._copy_from_twins(twins)
        self.is_active[twins], self._rounding[twins] = True, 0
        for shrunk_set in self.shrunk:
            chosen = wanted[shrunk_set.members]
            members, shrunk_set.members = shrunk_set.members[chosen], shrunk_set.members[~chosen]
            members = members[~self.is_active[members]]
            if not len(members):
                continue
            self.is_active[members] = True
            self._rounding[members] = 0
            if not shrunk_set.is_spoilt:
                move = beta - shrunk_set.beta
                if np.count_nonzero(move) < len(support) or self._reference:
                    gradient[members] += self.product(move, members)
                    continue
            afresh[members] = True
        self.shrunk = [shrunk_set for shrunk_set in self.shrunk if len(shrunk_set.members)]
        if afresh.any():
            rows = self.qp.rows
            gradient[afresh] = self.qp.linear[afresh] + shared_product(
                self.reference, beta[support], rows[support], rows[afresh], self.pool
            )

    def drift(self) -> NDArray:
        """For each variable, how far its true gradient may be from the recorded one."""
        rows, radii = self.qp.rows, self.reference.radii
        slack = self._rounding.copy()
        for shrunk_set in self.shrunk:
            members = shrunk_set.members
            if radii is None:
                distance = np.abs(self.all.beta - shrunk_set.beta) @ self.scales
                slack[members] += distance * self.scales[members]
            else:
                slack[members] += (self.path_length - shrunk_set.path_length) * radii[rows[members]]
        return slack

    def doubtful(self) -> NDArray:
        """A mask of the shrunk variables whose gradient might be one of the two extremes."""
        beta, gradient, lower, upper, group = self.all
        slack = self.drift()
        top, _ = extremes(self.all._replace(gradient=gradient - slack))
        _, bottom = extremes(self.all._replace(gradient=gradient + slack))
        too_high = (beta > lower) & (gradient + slack >= top[group])
        too_low = (beta < upper) & (gradient - slack <= bottom[group])
        return (too_high | too_low) & ~self.is_active

    def distrust(self, reference: KernelMatrix, rounding: NDArray) -> None:
        """Shrink all, since every gradient so far is in doubt by up to `rounding`. Each will be
        computed afresh on `reference`, if it is unshrunk."""
        self.shrink(self.active)
        for shrunk_set in self.shrunk:
            shrunk_set.is_spoilt = True
        self._rounding += rounding
        self._reference = None if reference is self.matrix else reference
        self.corrected_at = self.all.beta.copy()

    def _twins_of(self, current: NDArray, stale: NDArray) -> NDArray:
        """Those in the mask `stale` whose row has another variable, which is `current`."""
        variables = np.flatnonzero(stale) if self.qp.copies == 2 else np.empty(0, np.intp)
        return variables[current[variables ^ 1]]

    def _copy_from_twins(self, variables: NDArray) -> None:
        """A row's two variables have the same Kβ."""
        gradient, linear = self.all.gradient, self.qp.linear
        gradient[variables] = gradient[variables ^ 1] + (linear[variables] - linear[variables ^ 1])

    def product(self, move: NDArray, targets: NDArray) -> NDArray:
        """What a `move` of every variable does to the gradient at `targets`."""
        rows, changed = self.qp.rows, np.flatnonzero(move)
        return shared_product(self.matrix, move[changed], rows[changed], rows[targets], self.pool)
