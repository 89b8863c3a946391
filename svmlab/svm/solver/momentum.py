"""Momentum, for an ill-conditioned problem with more free variables than a working set holds.

Each working set then undoes most of what the others did, and β creeps the same way sweep after
sweep. So after each few sweeps it is carried further: β += m · (β − β before them). As in
Nesterov's method, that turns κ sweeps into about √κ. A bound that is met on the way spoils the
objective. If that is by little, the next sweep mends it. Otherwise β stays where it was.
"""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.problem.kkt import GROUPS, Variables, free_mask
from svmlab.svm.solver.shrinking import ActiveSet

SWEEPS = 2  # In an epoch. A sweep is as many moves as there are free variables.
FEWEST_FREE = 3000  # Two working sets.
# m overshoots the minimum along the move, like SMO's own steps. Near 1 it keeps noise alive.
OVERSHOOT, LEAST, MOST = 1.5, 0.2, 0.9
FEWEST_SHARERS = 32
MOST_LOSS = 0.2  # Of what the epoch gained.


class Momentum:
    """Keeps β and the active variables' gradients as they were when the last epoch ended."""

    def __init__(self) -> None:
        self._beta, self._gradient = np.empty(0), np.empty(0)
        self._due, self._is_on = 0, False

    @property
    def pause_at(self) -> float:
        """The count of moves at which the steps should pause for `extrapolate`."""
        return self._due if self._is_on else np.inf

    def extrapolate(self, active_set: ActiveSet, moves: int) -> float:
        """If an epoch has ended. Returns how far the objective fell."""
        free = int(np.count_nonzero(free_mask(active_set.all)))
        if moves < self._due or free < FEWEST_FREE:
            self._is_on &= free >= FEWEST_FREE
            return 0.0
        earlier_beta, earlier_gradient = self._beta, self._gradient
        self._beta, self._due = active_set.all.beta.copy(), moves + SWEEPS * free
        self._gradient = np.where(active_set.is_active, active_set.all.gradient, np.nan)
        if not len(earlier_beta):
            return 0.0
        move, change = self._beta - earlier_beta, self._gradient - earlier_gradient
        epoch_gain = -np.nansum(move * (self._gradient - change / 2))
        m = min(OVERSHOOT * _line_minimum(active_set.all, move, change), MOST)
        self._is_on = m >= LEAST
        if not self._is_on or (target := _feasible(active_set.all, m * move)) is None:
            return 0.0

        # K is linear, so only what the bounds have changed needs kernel values.
        active = active_set.active
        change, is_known = m * change[active], ~np.isnan(change[active])
        change[is_known] += active_set.product(target - (self._beta + m * move), active[is_known])
        change[~is_known] = active_set.product(target - self._beta, active[~is_known])
        variables = active_set.select(active)
        loss = (target[active] - variables.beta) @ (variables.gradient + change / 2)
        self._is_on = loss <= MOST_LOSS * epoch_gain
        moved = variables._replace(beta=target[active], gradient=variables.gradient + change)
        return active_set.record(active, moved) if self._is_on else 0.0


def _line_minimum(variables: Variables, move: NDArray, change: NDArray) -> float:
    """−gᵀΔβ / ΔβᵀΔg, over the free variables whose `change` of gradient is known."""
    usable, slope, curvature = free_mask(variables) & ~np.isnan(change), 0.0, 0.0
    for side in range(GROUPS):
        if (own := usable & (variables.group == side)).any():
            direction = move[own] - move[own].mean()
            slope += direction @ variables.gradient[own]
            curvature += direction @ change[own]
    return -slope / curvature if curvature > 0 else 0.0


def _feasible(variables: Variables, move: NDArray) -> NDArray | None:
    """β + move, where only free variables move, within their bounds and keeping each group's sum.

    About as many variables as were held back make up the difference. None if they lack the room.
    """
    beta, _, lower, upper, group = variables
    is_free = free_mask(variables)
    target = np.where(is_free, np.clip(beta + move, lower, upper), beta)
    count = np.count_nonzero(target != beta + move) + FEWEST_SHARERS
    for side in range(GROUPS):
        if excess := (target - beta)[group == side].sum():
            room = (target - lower if excess > 0 else upper - target) * (is_free & (group == side))
            roomy = np.flatnonzero(room > 2 * abs(excess) / count)
            if len(roomy) < count:
                return None
            target[roomy[:: len(roomy) // count][:count]] -= excess / count
    return target
