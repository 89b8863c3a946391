"""A cold start on nested random samples: a few hundred rows, then four times as many, and so on.

The solution on one sample shows which rows of the next can be left shrunk. In ν-SVC and the
one-class SVM it also shows which should get the α that the larger sample must have.
"""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.problem.kkt import GROUPS
from svmlab.svm.problem.qp import greedy_fill
from svmlab.svm.solver.shrinking import ActiveSet

FIRST_ROWS = 300
GROWTH = 4
LOOSELY = 0.1  # A sample is solved to this share of the decision values' range.


class Samples:
    """`current` is a mask of the variables in hand. Each group's sum is as in the start, over them.

    The others have no effect: their α is 0, or in ν-SVR equal to their α*.
    """

    def __init__(self, active_set: ActiveSet, shrinking: bool) -> None:
        qp, beta = active_set.qp, active_set.all.beta
        self._active_set, self._larger = active_set, []
        self._target_range = np.ptp(qp.linear)
        self.current: NDArray = np.ones(len(beta), bool)
        rows, share = len(beta) // qp.copies, 1 / GROWTH
        if shrinking and np.array_equal(beta, qp.start):
            turn = np.random.default_rng(0).random(rows).repeat(qp.copies)
            while share * rows >= FIRST_ROWS:
                self._larger.append(self.current)
                self.current, share = turn < share, share / GROWTH
        if qp.relative_to:
            beta[~self.current] = 0
        active_set.unshrink(self.current)

    @property
    def remaining(self) -> int:
        return len(self._larger)

    @property
    def goal(self) -> float:
        """The violation at which to take the next sample, or 0 if there is none."""
        if not self.remaining:
            return 0.0
        # With no targets in q, the gradients are the decision values.
        gradient = self._active_set.all.gradient
        return LOOSELY * float(self._target_range or 3 * gradient[self.current].std())

    def grow(self) -> float:
        """Take the next sample. Returns how far the objective fell."""
        active_set, before, self.current = self._active_set, self.current, self._larger.pop()
        active_set.unshrink(self.current)
        qp, gradient = active_set.qp, active_set.all.gradient
        if not qp.relative_to:
            return 0.0
        move = np.zeros(len(before))
        for side, sign in zip(range(GROUPS), (1, -1), strict=True):
            new = np.flatnonzero(self.current & ~before & (qp.group == side))
            new = new[np.argsort(sign * gradient[new])]  # The deepest inside the margin first.
            amount, room = np.abs(qp.start[new]).sum(keepdims=True), (qp.upper - qp.lower)[new]
            move[new] = sign * greedy_fill(amount, room, np.array([0, len(new)]))
        active = active_set.active
        variables = active_set.select(active)
        variables.beta[:] += move[active]
        variables.gradient[:] += active_set.product(move, active)
        return active_set.record(active, variables)
