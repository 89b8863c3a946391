"""The one problem behind the four losses with an L2 penalty, and a solution's certificate.

    primal   minimise  ½‖w‖² + Σ loss(y − x·w),   loss(r) = max over β of  βr − ε|β| − ½Dβ²
    dual     maximise  Σ (βy − ε|β| − ½Dβ²) − ½‖Σβx‖²,   with lower ≤ β ≤ upper

A class label is y = ±1, and β takes its sign. The hinge and ε-insensitive losses have D = 0 and
|β| ≤ C. Their squares have D = 1/2C and no such bound. At the optimum, w = Σβx.

The last entry of w is the intercept's. LIBLINEAR penalises it like the others. LIBSVM leaves it
free, which adds Σβ = 0 to the dual.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.runtime.jit import jit_inline, jit_lean

Loss = Literal["hinge", "squared_hinge", "epsilon_insensitive", "squared_epsilon_insensitive"]


class Problem(NamedTuple):
    rows: NDArray  # The row of X that each β belongs to.
    targets: NDArray  # y
    lower: NDArray
    upper: NDArray
    ridge: NDArray  # D
    epsilon: float
    unit: float = 1.0  # Of a residual, in which `tol` is meant.
    free_intercept: bool = False

    @classmethod
    def of(
        cls, loss: Loss, rows: NDArray, targets: NDArray, C: NDArray, epsilon: float = 0.0
    ) -> Problem:
        """`C` has a positive entry for each row."""
        squared = loss.startswith("squared")
        bound = np.full(len(C), np.inf) if squared else C
        ridge = 0.5 / C if squared else np.zeros(len(C))
        if loss.endswith("hinge"):
            lower, upper = np.where(targets > 0, 0.0, -bound), np.where(targets > 0, bound, 0.0)
            return cls(rows, targets, lower, upper, ridge, 0.0)
        unit = float(targets.std() or abs(targets[0]) or 1)
        return cls(rows, targets, -bound, bound, ridge, epsilon, unit)

    @property
    def is_smooth(self) -> bool:
        return bool(self.ridge[0] > 0)

    @property
    def C(self) -> NDArray:
        return 0.5 / self.ridge if self.is_smooth else np.maximum(self.upper, -self.lower)

    def take(self, chosen: NDArray) -> Problem:
        return self._replace(**{name: getattr(self, name)[chosen] for name in self._fields[:5]})

    def penalised(self, w: NDArray) -> NDArray:
        return np.append(w[:-1], 0.0) if self.free_intercept else w


class Certificate(NamedTuple):
    primal: float
    gap: float
    violation: float  # Of the KKT conditions, in the units that `tol` has.

    def is_within(self, tol: float) -> bool:
        """Whether the objective is proved to be within this share of the optimum."""
        return self.gap <= tol * self.primal

    def meets(self, tol: float) -> bool:
        """What the solvers aim for, since LIBLINEAR's dual solvers stop on the violation."""
        return self.violation <= tol and self.is_within(tol)


UNSOLVED = Certificate(np.inf, np.inf, np.inf)


@dataclass
class Solution:
    """The solvers change it in place. An iteration is a pass over the rows or a Newton step."""

    w: NDArray
    beta: NDArray
    certificate: Certificate = UNSOLVED
    iterations: int = 0


class Stopping(NamedTuple):
    """When to stop. `report` is told of each certificate."""

    tol: float
    max_iter: int
    report: Callable[[Solution], None] | None = None

    def record(self, solution: Solution, certificate: Certificate) -> bool:
        """Give the solution its certificate, and say whether the work is over."""
        if not np.isfinite(np.square(certificate).sum()):
            raise OverflowError
        solution.certificate = certificate
        if self.report:
            self.report(solution)
        return certificate.meets(self.tol) or solution.iterations >= self.max_iter


def certify(
    problem: Problem, w: NDArray, beta: NDArray, scores: NDArray, mismatch: float
) -> Certificate:
    """`scores` are x·w, and `mismatch` is ‖w − Σβx‖².

    The violation is the greater of the rows' own and of ‖w − Σβx‖ / √primal.
    """
    loss, gap, violation = measure(problem, beta, scores)
    primal = float(problem.penalised(w) @ w) / 2 + loss
    stationarity = (mismatch / primal) ** 0.5 if primal else mismatch
    return Certificate(primal, gap + mismatch / 2, max(violation / problem.unit, stationarity))


@jit_inline
def best_beta(problem: Problem, k: int, residual: float, curvature: float) -> float:
    """The β within its bounds that maximises β · residual − ε|β| − ½ curvature · β²."""
    pull = residual - min(max(residual, -problem.epsilon), problem.epsilon)
    return min(max(pull / max(curvature, 1e-300), problem.lower[k]), problem.upper[k])


@jit_inline
def slopes(problem: Problem, k: int, beta: float, score: float) -> tuple[float, float]:
    """How fast the dual gains as β rises, and as it falls: −∞ where a bound forbids that."""
    slope, epsilon = problem.targets[k] - score - problem.ridge[k] * beta, problem.epsilon
    rise = slope - epsilon if beta >= 0 else slope + epsilon
    fall = -slope - epsilon if beta <= 0 else epsilon - slope
    can_rise, can_fall = beta < problem.upper[k], beta > problem.lower[k]
    return rise if can_rise else -np.inf, fall if can_fall else -np.inf


@jit_lean
def measure(problem: Problem, beta: NDArray, scores: NDArray) -> tuple[float, float, float]:
    """The loss, the rows' share of the gap, and the steepest rise plus the steepest fall."""
    loss = gap = most_rise = most_fall = 0.0
    for k, own in enumerate(beta):
        residual, ridge = problem.targets[k] - scores[k], problem.ridge[k]
        best = best_beta(problem, k, residual, ridge)
        loss += best * (residual - ridge * best / 2) - problem.epsilon * abs(best)
        # Row by row, because the difference of the two objectives would cancel to noise.
        shortfall = (best - own) * (residual - ridge * (best + own) / 2)
        gap += max(shortfall - problem.epsilon * (abs(best) - abs(own)), 0.0)
        rise, fall = slopes(problem, k, own, scores[k])
        most_rise, most_fall = max(most_rise, rise), max(most_fall, fall)
    return loss, gap, most_rise + most_fall


@jit_lean
def respond(problem: Problem, scores: NDArray, beta: NDArray, slack: NDArray) -> None:
    """For a smooth loss: the best β at these scores, and how far each score is from where its
    loss is curved. The slack is negative inside that stretch."""
    for k, score in enumerate(scores):
        beta[k] = best_beta(problem, k, problem.targets[k] - score, problem.ridge[k])
        rise, fall = slopes(problem, k, beta[k], score)
        is_free = (problem.lower[k] < beta[k]) & (beta[k] < problem.upper[k]) & (beta[k] != 0)
        slack[k] = -1.0 if is_free else max(-max(rise, fall), 0.0)
