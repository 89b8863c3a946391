"""Nesterov's momentum, for an ill-conditioned problem with more free variables than a working set.

Each working set then undoes most of what the others did, and β creeps the same way sweep after
sweep. So after each few sweeps it is carried further: β += m · (β − β before them). That turns κ
sweeps into about √κ. A bound that is met may raise the objective, which the next sweep mends. If
it does not, m starts again from 0 (O'Donoghue and Candès 2015).
"""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.problem.kkt import GROUPS, Variables, free_mask
from svmlab.svm.solver.shrinking import ActiveSet

SWEEPS = 2  # In an epoch. A sweep is as many moves as there are free variables.
SLOW, SLOW_EPOCHS = 0.7, 3  # It starts after so many epochs running, each with this share of the last one's gain.
MOST = 0.9
FEWEST_FREE = 3000


class Momentum:
    def __init__(self) -> None:
        self._beta, self._gradient = np.empty(0), np.empty(0)
        self._objective, self._gain, self._slow_epochs = -np.inf, np.inf, 0
        self._due = 0  # The count of moves at which this epoch ends.

    @property
    def is_on(self) -> bool:
        return self._slow_epochs >= SLOW_EPOCHS

    @property
    def pause_at(self) -> float:
        """The count of moves at which the steps should pause for `extrapolate`."""
        return self._due if self.is_on else np.inf

    def extrapolate(self, active_set: ActiveSet, objective: float, moves: int) -> float:
        """If an epoch has ended. `objective` rises towards the optimum; returns how far it did."""
        if moves < self._due:
            return 0.0
        free = int(np.count_nonzero(free_mask(active_set.all)))
        gain, self._objective = objective - self._objective, objective
        is_slow = gain > (0 if self.is_on else SLOW * self._gain) and free >= FEWEST_FREE
        self._slow_epochs = self._slow_epochs + 1 if is_slow else 0
        self._gain, self._due = gain, moves + SWEEPS * free
        beta, gradient = self._beta, self._gradient
        self._beta = active_set.all.beta.copy()
        self._gradient = np.where(active_set.is_active, active_set.all.gradient, np.nan)
        if not self.is_on:
            return 0.0

        k, active = self._slow_epochs - SLOW_EPOCHS + 1, active_set.active
        m = min(k / (k + 3), MOST)
        wanted = m * (self._beta - beta)
        target = _feasible(active_set.all, wanted)
        if target is None:
            return 0.0
        # K is linear, so only what the bounds changed needs kernel values.
        change = m * (self._gradient - gradient)[active]
        is_known, rest = ~np.isnan(change), target - (self._beta + wanted)
        change[is_known] += active_set.product(rest, active[is_known])
        change[~is_known] = active_set.product(target - self._beta, active[~is_known])
        variables = active_set.select(active)
        moved = variables._replace(beta=target[active], gradient=variables.gradient + change)
        return active_set.record(active, moved)


def _feasible(variables: Variables, move: NDArray) -> NDArray | None:
    """β + move, where only free variables move, within their bounds and keeping each group's sum.

    What that takes from a sum is made up by those with most room, if they have enough.
    """
    beta, _, lower, upper, group = variables
    is_free = free_mask(variables)
    target = np.where(is_free, np.clip(beta + move, lower, upper), beta)
    count = np.count_nonzero(target != beta + move) + 32
    for side in range(GROUPS):
        if excess := (target - beta)[group == side].sum():
            room = (target - lower if excess > 0 else upper - target) * (is_free & (group == side))
            # A near-tie must not pick neighbours, whose errors would add up.
            roomy = np.flatnonzero(room > 2 * abs(excess) / count)
            if len(roomy) < count:
                return None
            target[roomy[:: len(roomy) // count][:count]] -= excess / count
    return target
