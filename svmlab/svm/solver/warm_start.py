"""A feasible start from the solution of a similar problem: the last fit, or the C below."""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.problem.kkt import GROUPS, SNAP
from svmlab.svm.problem.qp import QP, greedy_fill

SPENT = 0.99  # Of ν-SVR's budget for Σ|β|.


def warm_start(qp: QP, last: NDArray, growth: float) -> NDArray:
    """From `last`, which is β for each variable when C was 1 / `growth` of what it is now."""

    def totals(values: NDArray) -> NDArray:
        return np.add.reduceat(values, qp.ends[:-1], dtype=float)

    bounds = qp.lower + qp.upper  # One of the two is zero.
    last, budgets = qp.netted(last * (last * bounds > 0)), totals(np.abs(qp.start))
    if qp.relative_to == "margin":
        factors = budgets / np.maximum(totals(np.abs(last)), 1e-300)
    else:  # Variables at C follow it up. Free ones stay, unless ν-SVR's budget had held them back.
        bounded = totals(np.abs(last) * growth >= SNAP * np.abs(bounds))
        follows = (2 * bounded > totals(last != 0)) & (growth < 1e9)
        if qp.group[-1]:
            follows |= totals(np.abs(last)) * growth >= SPENT * budgets
        factors = np.where(follows | (growth < 1), growth, 1.0)
    beta = last * factors.repeat(qp.sizes)
    beta = np.where(np.abs(beta) >= SNAP * np.abs(bounds), bounds, beta)
    if qp.is_nu_regression:  # What is left of the budget goes to α and α* alike, with no effect.
        left, room = budgets - totals(np.abs(beta)), bounds[::2] - np.abs(qp.by_row(beta))
        left *= left > (1 - SPENT) * budgets
        beta += np.sign(bounds) * greedy_fill(left / 2, room, qp.ends // 2).repeat(2)
        beta = np.clip(beta, qp.lower, qp.upper)

    # Where clipping or other data has upset a group's sum, move towards the QP's own start.
    for side in range(GROUPS):
        away = (beta - qp.start) * (qp.group == side)
        excess = totals(away)
        excess *= np.abs(excess) > 1e-13 * totals(np.abs(away))
        direction = np.sign(excess).repeat(qp.sizes)
        room = np.maximum(direction * away, 0)
        taken = greedy_fill(np.abs(excess), room, qp.ends)
        beta = np.where((taken == room) & (room > 0), qp.start, beta - direction * taken)
    return beta
