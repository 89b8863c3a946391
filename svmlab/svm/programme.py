"""The one quadratic programme behind every SVM, and what solving it yields."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kkt import GROUPS, Variables

Status = Literal["converged", "max_iter", "stalled"]


class Programme(NamedTuple):
    """Minimise ½ βᵀKβ + qᵀβ over lower ≤ β ≤ upper, keeping each group's sum as in `start`.

    β is LIBSVM's yα: with the sign folded in, no code has a case for each label.
    Variable k belongs to row rows[k] of the kernel. In regression each row has two.
    """

    rows: NDArray
    linear: NDArray  # q
    lower: NDArray
    upper: NDArray
    group: NDArray  # 0, or 0 and 1 where ν adds a second constraint.
    start: NDArray

    @property
    def paired(self) -> bool:
        return len(self.rows) > 1 and self.rows[0] == self.rows[1]

    def at(self, beta: NDArray) -> Variables:
        """The variables at `beta`, with a gradient that still lacks its term Kβ."""
        return Variables(beta, self.linear.copy(), self.lower, self.upper, self.group)

    def feasible_near(self, guess: NDArray) -> NDArray:
        """Clip `guess` into the box, then move it towards `start` until the sums are right."""
        beta = np.clip(guess, self.lower, self.upper)
        for side in range(GROUPS):
            away = np.where(self.group == side, beta - self.start, 0)
            excess = away.sum()
            if abs(excess) > 1e-13 * np.abs(away).sum():
                room = np.maximum(np.sign(excess) * away, 0)
                taken = pour(abs(excess), room)
                beta = np.where(
                    (taken == room) & (room > 0), self.start, beta - np.sign(excess) * taken
                )
        return beta


def pour(amount: float, room: NDArray) -> NDArray:
    """Fill each room in turn until `amount` is used up."""
    filled = np.clip(amount - (np.cumsum(room) - room), 0, room)
    # The running sum's rounding must not leave a variable a hair's breadth from its bound.
    crumb = np.minimum(1e-12 * amount, 1e-6 * room)
    return np.where(filled <= crumb, 0, np.where(room - filled <= crumb, room, filled))


class Solution(NamedTuple):
    """β with its certificate. The decision function is f(x) = Σ βₖ K(xₖ, x) + intercept."""

    beta: NDArray
    levels: tuple[float, float]  # The free variables' gradient in the first and last group.
    objective: float  # −(½ βᵀKβ + qᵀβ): the dual as textbooks write it, to be maximised.
    gap: float
    violation: float
    steps: int
    status: Status
    rough: bool  # Whether the rough matrix was trusted for it.

    @property
    def intercept(self) -> float:
        return -sum(self.levels) / 2

    def divided_by(self, scale: float) -> "Solution":
        return self._replace(
            beta=self.beta / scale,
            levels=(self.levels[0] / scale, self.levels[1] / scale),
            objective=self.objective / scale**2,
            gap=self.gap / scale**2,
            violation=self.violation / scale,
        )
