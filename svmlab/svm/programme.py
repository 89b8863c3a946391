"""The one quadratic programme behind every SVM, and what solving it yields."""

from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.compiled import compiled_lean
from svmlab.svm.kkt import GROUPS, Variables

Status = Literal["converged", "max_iter", "stalled"]
STATUSES: tuple[Status, ...] = get_args(Status)
CONVERGED, STALLED, PENDING = STATUSES.index("converged"), STATUSES.index("stalled"), -1

CERTIFICATE = np.dtype(
    [
        ("first_level", float),  # The free variables' gradient in the first group,
        ("last_level", float),  # and in the last.
        ("objective", float),  # −(½ βᵀKβ + qᵀβ): the dual as textbooks write it, to be maximised.
        ("gap", float),
        ("violation", float),
        ("tol", float),
        ("steps", np.int64),
        ("status", np.int32),  # A place in STATUSES, or PENDING.
        ("rough", np.int32),  # Whether the rough matrix was trusted for it.
    ]
)


class Programme(NamedTuple):
    """Minimise ½ βᵀKβ + qᵀβ over lower ≤ β ≤ upper, keeping each group's sum as in `start`.

    β is LIBSVM's yα: with the sign folded in, no code has a case for each label.
    Variable k belongs to row rows[k] of the kernel. In regression each row has two.

    Several machines may lie end to end, so that thousands of small ones cost no Python each.
    Machine m has the variables from ends[m] to ends[m + 1].
    """

    rows: NDArray
    linear: NDArray  # q
    lower: NDArray
    upper: NDArray
    group: NDArray  # 0, or 0 and 1 where ν adds a second constraint.
    start: NDArray
    ends: NDArray
    copies: int = 1  # Variables to a row.
    unit_margin: bool = False  # Whether the solution is to be divided by its margin.

    @property
    def sizes(self) -> NDArray:
        return self.ends[1:] - self.ends[:-1]

    def span(self, machine: int) -> slice:
        return slice(self.ends[machine], self.ends[machine + 1])

    def one(self, machine: int) -> "Programme":
        span = self.span(machine)
        arrays = {name: getattr(self, name)[span] for name in self._fields[:6]}
        return self._replace(**arrays, ends=np.array([0, span.stop - span.start]))

    def at(self, beta: NDArray) -> Variables:
        """The variables at `beta`, with a gradient that still lacks its term Kβ."""
        return Variables(beta, self.linear.copy(), self.lower, self.upper, self.group)

    def feasible_near(self, guess: NDArray) -> NDArray:
        """Clip one machine's `guess` into the box, then move it towards `start` until the sums
        are right."""
        if self.unit_margin:
            guess = guess * np.abs(self.start).sum() / (np.abs(guess).sum() or 1)
        beta = np.clip(guess, self.lower, self.upper)
        for side in range(GROUPS):
            away = np.where(self.group == side, beta - self.start, 0)
            excess = away.sum()
            if abs(excess) > 1e-13 * np.abs(away).sum():
                room = np.maximum(np.sign(excess) * away, 0)
                taken = pour(np.abs([excess]), room, self.ends)
                beta = np.where(
                    (taken == room) & (room > 0), self.start, beta - np.sign(excess) * taken
                )
        return beta


def pour(amounts: NDArray, room: NDArray, ends: NDArray) -> NDArray:
    """Between each two `ends`, fill each room in turn until that stretch's amount is used up."""
    filled = np.zeros(len(room))
    _pour_into(filled, amounts, room, ends)
    return filled


@compiled_lean
def _pour_into(filled: NDArray, amounts: NDArray, room: NDArray, ends: NDArray) -> None:
    for stretch in range(len(amounts)):
        amount, used = amounts[stretch], 0.0
        for k in range(ends[stretch], ends[stretch + 1]):
            # The running sum's rounding must not leave a variable a hair's breadth from its bound.
            left, crumb = amount - used, min(1e-12 * amount, 1e-6 * room[k])
            if left > crumb:
                filled[k] = room[k] if room[k] - left <= crumb else left
            used += room[k]


class Solution(NamedTuple):
    """β as far as the work has come, and a `CERTIFICATE` for each machine. Both change in place."""

    programme: Programme
    beta: NDArray
    certificates: NDArray

    def one(self, machine: int) -> "Solution":
        beta = self.beta[self.programme.span(machine)]
        return Solution(self.programme.one(machine), beta, self.certificates[machine : machine + 1])

    @property
    def pending(self) -> NDArray:
        return self.certificates["status"] == PENDING

    def support(self) -> "Support":
        """Of the machines that are not pending."""
        programme, beta = self.programme, self.beta
        if programme.copies == 2:
            beta = beta[::2] + beta[1::2]
        ends, used = programme.ends // programme.copies, beta != 0
        if self.pending.any():
            used &= ~self.pending.repeat(np.diff(ends))
        (places,) = used.nonzero()
        rows = programme.rows[:: programme.copies]
        return Support(rows[places], beta[places], places.searchsorted(ends))


class Support(NamedTuple):
    """Machines' support vectors, end to end: f(x) = Σ coefficient · K(row, x) + intercept."""

    rows: NDArray
    coefficients: NDArray
    ends: NDArray


def intercepts(certificates: NDArray) -> NDArray:
    return -(certificates["first_level"] + certificates["last_level"]) / 2
