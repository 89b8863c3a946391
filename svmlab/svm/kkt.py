"""The optimality (KKT) conditions: how far they are from holding, and who breaks them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.compiled import brief, compiled

GROUPS = 2
BINS = 1024
TINY = 64  # So few variables cost less to keep than to choose among.


class Variables(NamedTuple):
    """Some of a programme's variables. One can fall if β > lower, and rise if β < upper."""

    beta: NDArray
    gradient: NDArray
    lower: NDArray
    upper: NDArray
    group: NDArray


def free_mask(variables: Variables) -> NDArray:
    return (variables.beta > variables.lower) & (variables.beta < variables.upper)


@brief
def extremes(variables: Variables) -> tuple[NDArray, NDArray]:
    """By group, the top gradient that can fall and the bottom one that can rise.

    β is optimal when top ≤ bottom; top − bottom is the KKT violation.
    """
    beta, gradient, lower, upper, group = variables
    top, bottom = np.empty(GROUPS), np.empty(GROUPS)
    for side in range(GROUPS):
        highest, lowest = -np.inf, np.inf
        for k in range(len(beta)):
            mine = group[k] == side
            highest = max(highest, gradient[k] if mine & (beta[k] > lower[k]) else -np.inf)
            lowest = min(lowest, gradient[k] if mine & (beta[k] < upper[k]) else np.inf)
        top[side], bottom[side] = highest, lowest
    return top, bottom


@brief
def violation(variables: Variables) -> float:
    top, bottom = extremes(variables)
    return max(0.0, top[0] - bottom[0], top[1] - bottom[1])


@brief
def certify(variables: Variables, linear: NDArray, certificates: NDArray) -> None:
    """Write the levels, the dual, the gap and the violation into the first of `certificates`."""
    beta, gradient, lower, upper, group = variables
    top, bottom = extremes(variables)
    levels, free, groups = np.zeros(GROUPS), np.zeros(GROUPS), 1
    for k in range(len(beta)):
        groups = max(groups, group[k] + 1)
        if lower[k] < beta[k] < upper[k]:
            levels[group[k]] += gradient[k]
            free[group[k]] += 1
    for side in range(groups):
        if free[side]:
            levels[side] /= free[side]
        elif top[side] > -np.inf and bottom[side] < np.inf:
            levels[side] = (top[side] + bottom[side]) / 2  # Any level between them is optimal.
        else:
            levels[side] = top[side] if top[side] > -np.inf else bottom[side]
    objective = gap = 0.0
    for k in range(len(beta)):
        objective -= beta[k] * (gradient[k] + linear[k]) / 2
        # Primal − dual = Σ |gₖ − level| · (how far βₖ could still move downhill).
        slope = gradient[k] - levels[group[k]]
        gap += slope * (beta[k] - (lower[k] if slope > 0 else upper[k]))
    found = certificates[0]
    found.first_level, found.last_level = levels[0], levels[groups - 1]
    found.objective, found.gap = objective, gap
    found.violation = max(0.0, top[0] - bottom[0], top[1] - bottom[1])


@compiled
def worst_violators(variables: Variables, top: NDArray, bottom: NDArray, size: int) -> NDArray:
    """At most `size` variables that are in violating pairs: the worst from each end alike."""
    beta, gradient, lower, upper, group = variables
    chosen, taken = np.empty(len(beta) + 1, np.int64), 0
    if len(beta) <= size:  # All fit, so none need be sorted.
        for k in range(len(beta)):
            side = group[k]
            too_high = (beta[k] > lower[k]) & (gradient[k] > bottom[side])
            too_low = (beta[k] < upper[k]) & (gradient[k] < top[side])
            chosen[taken] = k
            taken += (top[side] > bottom[side]) & (too_high | too_low | (len(beta) <= TINY))
        return chosen[:taken]

    # Sort roughly by depth: 0 at the variable's own end of [bottom, top], and 1 at the other.
    ends = np.empty(len(beta), np.uint8)
    depths = np.empty(len(beta), np.uint16)
    counts = np.zeros((2 * GROUPS, BINS + 2), np.int64)
    for k in range(len(beta)):
        side = group[k]
        gap = top[side] - bottom[side]
        from_top = top[side] - gradient[k] if beta[k] > lower[k] else np.inf
        from_bottom = gradient[k] - bottom[side] if beta[k] < upper[k] else np.inf
        depth = min(from_top, from_bottom)
        ends[k] = 2 * side + (from_bottom < from_top)
        depths[k] = np.ceil(depth / gap * BINS) if depth < gap else BINS + 1
        counts[ends[k], depths[k]] += 1

    # Share the room among the ends; one with few candidates leaves more for the others.
    waiting = np.zeros(2 * GROUPS, np.int64)
    for end in range(2 * GROUPS):
        for depth_bin in range(BINS + 1):
            waiting[end] += counts[end, depth_bin]
    quota = size
    while quota > 1:
        total = 0
        for end in range(2 * GROUPS):
            total += min(waiting[end], quota)
        if total <= size:
            break
        quota -= max(1, (total - size) // (2 * GROUPS))
    for end in range(2 * GROUPS):
        room = quota
        for depth_bin in range(BINS + 1):
            counts[end, depth_bin] = min(counts[end, depth_bin], room)
            room -= counts[end, depth_bin]
        counts[end, BINS + 1] = 0

    taken = 0
    for k in range(len(beta)):
        wanted = counts[ends[k], depths[k]] > 0
        counts[ends[k], depths[k]] -= wanted
        chosen[taken] = k
        taken += wanted
    return chosen[:taken]
