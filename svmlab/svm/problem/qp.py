"""The one quadratic programme (QP) behind every SVM, and what solving it yields."""

from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.problem.kkt import Variables
from svmlab.svm.runtime.jit import jit_lean

Status = Literal["converged", "max_iter", "stalled"]
STATUSES: tuple[Status, ...] = get_args(Status)
PENDING, CONVERGED, MAX_ITER, STALLED = range(-1, len(STATUSES))

CERTIFICATE = np.dtype(
    [
        # The free variables' gradient in the first group and in the last: LIBSVM's ρ, or with two
        # groups its r₁ and −r₂. Their mean is minus the intercept.
        ("first_level", float),
        ("last_level", float),
        ("spread", float),  # Of the decision values on the training rows, beyond their rounding.
        ("objective", float),  # −(½ βᵀKβ + qᵀβ): the dual as textbooks write it, to be maximised.
        ("gap", float),
        ("violation", float),
        ("tol", float),
        ("steps", np.int64),
        ("max_steps", np.int64),
        ("status", np.int32),  # A place in STATUSES, or PENDING.
        ("low_precision", np.int16),  # Whether it was taken on the low-precision matrix.
        ("no_margin", np.int16),  # Whether ν-SVC found none.
    ]
)


class OverBudgetError(Exception):
    """Σ|β| has passed a QP's `budget`, or may. `is_start` says whether β is worth going on from."""

    def __init__(self, *, is_start: bool) -> None:
        self.is_start = is_start


class QP(NamedTuple):
    """Minimise ½ βᵀKβ + qᵀβ over lower ≤ β ≤ upper, keeping each group's sum as in `start`.

    β is LIBSVM's yα: with the sign folded in, no code has a case for each label.
    Variable k belongs to row rows[k] of the kernel. In regression each row has two.

    Several subproblems may lie end to end, so that thousands of small ones cost no Python each.
    Subproblem m has the variables from ends[m] to ends[m + 1].
    """

    rows: NDArray
    linear: NDArray  # q
    lower: NDArray
    upper: NDArray
    group: NDArray  # 0, or 0 and 1 where ν adds a second constraint.
    start: NDArray
    ends: NDArray
    copies: int = 1  # Variables to a row.
    scale: float = 1.0  # tol is multiplied by this, where the problem's values are far below 1.
    relative_to: Literal["margin", "offset"] | None = None  # See solver/rescaling.py.
    budget: float = np.inf  # See solver/tube.py.

    @property
    def is_nu_regression(self) -> bool:
        return self.copies == 2 and bool(self.group[-1])

    @property
    def sizes(self) -> NDArray:
        return self.ends[1:] - self.ends[:-1]

    def span(self, subproblem: int) -> slice:
        return slice(self.ends[subproblem], self.ends[subproblem + 1])

    def one(self, subproblem: int) -> QP:
        span = self.span(subproblem)
        arrays = {name: getattr(self, name)[span] for name in self._fields[:6]}
        return self._replace(**arrays, ends=np.array([0, span.stop - span.start]))

    def by_row(self, beta: NDArray) -> NDArray:
        """Each row's coefficient."""
        return beta[::2] + beta[1::2] if self.copies == 2 else beta

    def netted(self, beta: NDArray) -> NDArray:
        """The same coefficients, with at most one of a row's α and α* above zero."""
        net = self.by_row(beta).repeat(self.copies)
        return net * (net * (self.lower + self.upper) > 0)

    def at(self, beta: NDArray) -> Variables:
        """The variables at `beta`, with a gradient that still lacks its term Kβ."""
        return Variables(beta, self.linear.copy(), self.lower, self.upper, self.group)


def greedy_fill(amounts: NDArray, room: NDArray, ends: NDArray) -> NDArray:
    """Between each two `ends`, fill each room in turn until that stretch's amount is used up."""
    filled = np.zeros(len(room))
    _fill_into(filled, amounts, room, ends)
    return filled


@jit_lean
def _fill_into(filled: NDArray, amounts: NDArray, room: NDArray, ends: NDArray) -> None:
    for stretch in range(len(amounts)):
        amount, used = amounts[stretch], 0.0
        for k in range(ends[stretch], ends[stretch + 1]):
            # The running sum's rounding must not leave a variable just short of its bound.
            left, rounding = amount - used, min(1e-12 * amount, 1e-6 * room[k])
            if left > rounding:
                filled[k] = room[k] if room[k] - left <= rounding else left
            used += room[k]


class Solution(NamedTuple):
    """β so far, and a `CERTIFICATE` for each subproblem. Both change in place."""

    qp: QP
    beta: NDArray
    certificates: NDArray

    @classmethod
    def unsolved(cls, qp: QP, start: NDArray, tol: float, max_steps: int) -> Solution:
        certificates = np.zeros(len(qp.sizes), CERTIFICATE)
        certificates["tol"], certificates["status"] = tol * qp.scale, PENDING
        # With no limit given, one far above what a well-posed problem needs.
        certificates["max_steps"] = max_steps if max_steps >= 0 else 10**7 + 500 * qp.sizes
        return cls(qp, start.copy(), certificates)

    def one(self, subproblem: int) -> Solution:
        beta = self.beta[self.qp.span(subproblem)]
        return Solution(
            self.qp.one(subproblem), beta, self.certificates[subproblem : subproblem + 1]
        )

    @property
    def pending(self) -> NDArray:
        return self.certificates["status"] == PENDING

    def support(self) -> Support:
        """Of the subproblems that are not pending."""
        qp, beta = self.qp, self.qp.by_row(self.beta)
        ends, used = qp.ends // qp.copies, beta != 0
        if self.pending.any():
            used &= ~self.pending.repeat(np.diff(ends))
        (places,) = used.nonzero()
        rows = qp.rows[:: qp.copies]
        return Support(rows[places], beta[places], places.searchsorted(ends))


class Support(NamedTuple):
    """Subproblems' support vectors, end to end: f(x) = Σ coefficient · K(row, x) + intercept."""

    rows: NDArray
    coefficients: NDArray
    ends: NDArray


def intercepts(certificates: NDArray) -> NDArray:
    return -(certificates["first_level"] + certificates["last_level"]) / 2
