"""The optimality (KKT) conditions: how far they are from holding, and who breaks them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.runtime.jit import jit, jit_brief, jit_inline, jit_lean
from svmlab.svm.runtime.simd import bits

GROUPS = 2
BINS = 1024
SNAP = 1 - 1e-12  # A step this near a bound takes it, and leaves no α of 1e-17 behind.


class Variables(NamedTuple):
    """Some of a QP's variables. One can fall if β > lower, and rise if β < upper."""

    beta: NDArray
    gradient: NDArray
    lower: NDArray
    upper: NDArray
    group: NDArray

    def take(self, members: NDArray) -> Variables:
        return Variables(*(array[members] for array in self))


def free_mask(variables: Variables) -> NDArray:
    return (variables.beta > variables.lower) & (variables.beta < variables.upper)


@jit_inline
def move(variables: Variables, i: int, j: int, step: float) -> float:
    """Take up to `step` from βᵢ and give it to βⱼ. A bound that comes first is met exactly."""
    beta, _, lower, upper, _ = variables
    fall, rise = beta[i] - lower[i], upper[j] - beta[j]
    step = min(step, fall, rise)
    beta[i] = lower[i] if step >= fall * SNAP else beta[i] - step
    beta[j] = upper[j] if step >= rise * SNAP else beta[j] + step
    return step


@jit_inline
def _extremes_of(variables: Variables, side: int) -> tuple[float, float]:
    """A maximum of integers vectorises, and one of floats does not."""
    beta, gradient, lower, upper, group = variables
    lowest, highest = _ordered(bits(-np.inf)), _ordered(bits(np.inf))
    top, bottom = lowest, highest
    for k in range(len(beta)):
        mine, key = group[k] == side, _ordered(bits(gradient[k]))
        top = max(top, key if mine & (beta[k] > lower[k]) else lowest)
        bottom = min(bottom, key if mine & (beta[k] < upper[k]) else highest)
    return bits(_ordered(top)), bits(_ordered(bottom))


@jit_inline
def _ordered(key: int) -> int:
    """A float's bits, changed so that they order as it does; or changed back."""
    return key ^ ((key >> 63) & (2**63 - 1))


@jit_brief
def extremes(variables: Variables) -> tuple[NDArray, NDArray]:
    """By group, the top gradient that can fall and the bottom one that can rise.

    β is optimal when top ≤ bottom; top − bottom is the KKT violation.
    """
    top, bottom = np.empty(GROUPS), np.empty(GROUPS)
    for side in range(GROUPS):
        top[side], bottom[side] = _extremes_of(variables, side)
    return top, bottom


def violation(variables: Variables) -> float:
    top, bottom = extremes(variables)
    return max(0.0, *(top - bottom).tolist())


@jit_lean
def certify(variables: Variables, linear: NDArray, certificates: NDArray) -> None:
    """Write the levels, the dual, the gap and the rest into the first of `certificates`."""
    beta, gradient, lower, upper, group = variables
    found, objective, gap, worst = certificates[0], 0.0, 0.0, 0.0
    for side in range(group[-1] + 1):  # The last variable is in the last group.
        top, bottom = _extremes_of(variables, side)
        total, free = 0.0, 0
        for k in range(len(beta)):
            if (group[k] == side) & (lower[k] < beta[k]) & (beta[k] < upper[k]):
                total, free = total + gradient[k], free + 1
        if free:
            level = total / free
        elif top > -np.inf and bottom < np.inf:
            level = (top + bottom) / 2  # Any level between them is optimal.
        else:
            level = top if top > -np.inf else bottom
        for k in range(len(beta)):
            if group[k] == side:
                objective -= beta[k] * (gradient[k] + linear[k]) / 2
                # Primal − dual = Σ |gₖ − level| · (how far βₖ could still move downhill).
                slope = gradient[k] - level
                gap += slope * (beta[k] - (lower[k] if slope > 0 else upper[k]))
        found.first_level = found.first_level if side else level
        found.last_level, worst = level, max(worst, top - bottom)
    found.spread = 0.0
    for k in range(len(beta)):
        difference = abs(gradient[k] - linear[k] - (gradient[0] - linear[0]))
        found.spread = max(found.spread, difference - 1e-13 * (abs(gradient[k]) + abs(gradient[0])))
    found.objective, found.gap, found.violation = objective, gap, worst


@jit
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
            taken += (top[side] > bottom[side]) & (too_high | too_low)
        return chosen[:taken]

    # Sort roughly by depth: 0 at the variable's own end of [bottom, top], and 1 at the other.
    ends, depths = np.empty(len(beta), np.uint32), np.empty(len(beta), np.uint32)
    counts = np.zeros((2 * GROUPS, BINS + 2), np.int32)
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
