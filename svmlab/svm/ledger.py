"""The gradient g = Kβ + q: current for the awake variables, and bounded for those asleep.

Most variables sit at a bound far from the margin, and keeping their gradients current would be
most of the work. So they sleep. While they do, w = Σ βφ(x) travels, and by Cauchy-Schwarz a
gradient drifts by at most ‖Δw‖·‖φ(x)‖. Only a sleeper that could have drifted into a violation
needs to be computed again.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.crew import Crew
from svmlab.svm.kkt import Variables, extremes
from svmlab.svm.matrix import ComputedMatrix, Matrix
from svmlab.svm.programme import Programme

UNBOUNDED = 1e300


@dataclass
class Cohort:
    """Variables that fell asleep together, with β as it was (None if rounding spoilt them)."""

    members: NDArray
    beta: NDArray | None
    travelled: float


class Ledger:
    def __init__(self, programme: Programme, beta: NDArray, matrix: Matrix, crew: Crew) -> None:
        """Everyone starts asleep as of β = 0, where the gradient is q, and must be woken once."""
        self.programme, self.matrix, self.crew = programme, matrix, crew
        self.all = programme.at(beta)
        self.scales = matrix.scales[programme.rows]
        self.is_awake = np.zeros(len(beta), bool)
        self.cohorts = [Cohort(np.arange(len(beta)), np.zeros(len(beta)), 0.0)]
        self.travelled = 0.0
        self._rounding = np.empty(0)

    @property
    def awake(self) -> NDArray:
        return np.flatnonzero(self.is_awake)

    def select(self, members: NDArray) -> Variables:
        return Variables(*(array[members] for array in self.all))

    def record(self, members: NDArray, moved: Variables) -> float:
        """Take in new values for some awake variables. Returns how far the objective fell."""
        beta, gradient = self.all.beta, self.all.gradient
        move, before = moved.beta - beta[members], gradient[members]
        beta[members], gradient[members] = moved.beta, moved.gradient
        others = self.is_awake.copy()
        others[members] = False
        changed = np.flatnonzero(move)
        if others.any():
            gradient[others] += self._product(move[changed], members[changed], others)
        if self.cohorts:
            # ‖Δw‖² = ΔβᵀKΔβ = ΔβᵀΔg, give or take the rounding of K.
            size = np.abs(move) @ self.scales[members]
            rounding = np.finfo(self.matrix.dtype).eps * size**2
            self.travelled += np.sqrt(abs(move @ (moved.gradient - before)) + rounding)
        return -float(move @ (before + moved.gradient)) / 2

    def sleep(self, members: NDArray) -> None:
        self.is_awake[members] = False
        self.cohorts.append(Cohort(members, self.all.beta.copy(), self.travelled))

    def wake(self, wanted: NDArray) -> None:
        """Bring the gradient up to date where the mask `wanted` is set."""
        if not self.cohorts:
            return
        beta, gradient = self.all.beta, self.all.gradient
        support = np.flatnonzero(beta)
        afresh = np.zeros(len(beta), bool)
        for cohort in self.cohorts:
            waking = wanted[cohort.members]
            members, cohort.members = cohort.members[waking], cohort.members[~waking]
            if not len(members):
                continue
            self.is_awake[members] = True
            if cohort.beta is not None:
                changed = np.flatnonzero(beta != cohort.beta)
                if len(changed) < len(support):
                    move = beta[changed] - cohort.beta[changed]
                    gradient[members] += self._product(move, changed, members)
                    continue
            afresh[members] = True
        self.cohorts = [cohort for cohort in self.cohorts if len(cohort.members)]
        if afresh.any():
            gradient[afresh] = self.programme.linear[afresh]
            gradient[afresh] += self._product(beta[support], support, afresh)

    def drift(self) -> NDArray:
        """For each variable, how far its true gradient may be from the recorded one."""
        rows, radii = self.programme.rows, self.matrix.radii
        slack = np.zeros(len(rows))
        for cohort in self.cohorts:
            members, distance = cohort.members, self.travelled - cohort.travelled
            if distance > 0:
                slack[members] = UNBOUNDED if radii is None else distance * radii[rows[members]]
            if cohort.beta is None:
                slack[members] += self._rounding[members]
        return slack

    def doubtful(self) -> NDArray:
        """A mask of the sleepers whose gradient might be one of the two extremes."""
        beta, gradient, lower, upper, group = self.all
        slack = self.drift()
        top, _ = extremes(self.all._replace(gradient=gradient - slack))
        _, bottom = extremes(self.all._replace(gradient=gradient + slack))
        too_high = (beta > lower) & (gradient + slack >= top[group])
        too_low = (beta < upper) & (gradient - slack <= bottom[group])
        return (too_high | too_low) & ~self.is_awake

    def sharpen(self, matrix: ComputedMatrix, rounding: NDArray) -> None:
        """Go on with a finer matrix. Every gradient so far is in doubt by up to `rounding`."""
        self.sleep(self.awake)
        for cohort in self.cohorts:
            cohort.beta = None
        self.matrix, self._rounding = matrix, rounding
        self.wake(self.doubtful() | (self.all.beta != 0))

    def _product(self, weights: NDArray, members: NDArray, targets: NDArray) -> NDArray:
        basis, rows = self.programme.rows[members], self.programme.rows[targets]
        if self.programme.copies == 1:
            return self.matrix.product(weights, basis, rows, self.crew)
        # Two variables of one row share its kernel values.
        basis, position = np.unique(basis, return_inverse=True)
        weights = np.bincount(position, weights, len(basis))
        rows, position = np.unique(rows, return_inverse=True)
        return self.matrix.product(weights[weights != 0], basis[weights != 0], rows, self.crew)[
            position
        ]
