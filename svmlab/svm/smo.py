"""Sequential minimal optimisation on a kernel matrix held in memory.

Each step takes δ from one variable i and gives it to another j of the same group, which keeps
the group's sum. The pair is chosen by second-order gain (Fan, Chen and Lin 2005).

Steps run in bursts on a small subset of the variables. A burst works in float32 on distances
Dᵢⱼ = Kᵢᵢ + Kⱼⱼ − 2Kᵢⱼ and on gradients relative to the current violation, so it loses nothing to
what those have in common. Its moves then reach the true gradient in float64.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.compiled import brief, compiled, inline, inner

GROUPS = 2
BINS = 1024
FIRST_BURST = 512
BURST_REDUCTION = 0.03
SNAP = 1 - 1e-12  # A step this near a bound takes it, and leaves no crumb of a support vector.
FLAT = np.float32(1e-30)  # Stands in for a curvature ≤ 0: the step then runs to a bound.
# An argmax loop does not vectorise, but a maximum of integers does. Positive floats order like
# their bits, so a key is a float's bits with the lowest replaced by its index.
INDEX = np.int32(2**12 - 1)
VALUE = ~INDEX


class Variables(NamedTuple):
    """Some of a programme's variables. One can fall if β > lower, and rise if β < upper."""

    beta: NDArray
    gradient: NDArray
    lower: NDArray
    upper: NDArray
    group: NDArray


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


def violation(variables: Variables) -> float:
    top, bottom = extremes(variables)
    return max(0.0, *(top - bottom))


@brief
def certificate(
    variables: Variables, linear: NDArray
) -> tuple[tuple[float, float], float, float, float]:
    """Each group's level (its free variables' gradient), the dual, the gap and the violation."""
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
    return (
        (levels[0], levels[groups - 1]),
        objective,
        gap,
        max(0.0, top[0] - bottom[0], top[1] - bottom[1]),
    )


@brief
def rounding_weight(beta: NDArray, scales: NDArray) -> float:
    """‖βs‖₂ times the mean s of the support vectors."""
    total = weighted = squares = 0.0
    for k in range(len(beta)):
        total += abs(beta[k])
        weighted += abs(beta[k]) * scales[k]
        squares += (beta[k] * scales[k]) ** 2
    return np.sqrt(squares) * weighted / total if total else 0.0


@compiled
def choose(variables: Variables, top: NDArray, bottom: NDArray, size: int) -> NDArray:
    """At most `size` variables that are in violating pairs: the worst from each end alike."""
    beta, gradient, lower, upper, group = variables
    chosen, taken = np.empty(len(beta) + 1, np.int64), 0
    if len(beta) <= 64:  # Too few to be worth sorting.
        for k in range(len(beta)):
            chosen[taken] = k
            taken += top[group[k]] > bottom[group[k]]
        if taken <= size:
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


@compiled
def add_rows(
    gram: NDArray, rows: NDArray, weights: NDArray, columns: NDArray, out: NDArray
) -> None:
    """out += weights @ gram[rows][:, columns], in float64."""
    # Streaming whole stretches of a row is several times faster than picking entries from it.
    width = gram.shape[1]
    wanted = np.zeros(width // 32 + 2, np.bool_)
    for column in columns:
        wanted[column // 32] = True
    sums, last, start = np.zeros(width), len(rows) - 1, 0
    for stretch in range(len(wanted)):
        if wanted[stretch]:
            continue
        if start < stretch:
            for r in range(0, len(rows), 4):
                a, b, c, d = (
                    rows[r],
                    rows[min(r + 1, last)],
                    rows[min(r + 2, last)],
                    rows[min(r + 3, last)],
                )
                wa, wb = weights[r], weights[r + 1] if r + 1 <= last else 0.0
                wc, wd = (
                    weights[r + 2] if r + 2 <= last else 0.0,
                    weights[r + 3] if r + 3 <= last else 0.0,
                )
                for k in range(np.uint64(32 * start), np.uint64(min(32 * stretch, width))):
                    sums[k] += wa * gram[a, k] + wb * gram[b, k] + wc * gram[c, k] + wd * gram[d, k]
        start = stretch + 1
    for k in range(len(columns)):
        out[k] += sums[columns[k]]


@inline
def _load_distances(
    distances: NDArray, i: int, gram: NDArray, slots: NDArray, diagonal: NDArray, unit: float
) -> None:
    row, own, scale = slots[i], diagonal[i], gram.dtype.type(1 / unit)
    for k in range(len(slots)):
        shared = gram[row, slots[k]]
        distances[i, k] = ((own - shared) + (diagonal[k] - shared)) * scale
    for k in range(len(slots), distances.shape[1]):
        distances[i, k] = 1


@inline
def _best_partner(
    distances: NDArray, i: int, heights: NDArray, can_rise: NDArray, side: int
) -> tuple[int, float]:
    """The j with the largest gain (gᵢ − gⱼ)² / Dᵢⱼ, and the largest drop gᵢ − gⱼ."""
    own, best, widest = heights[i], np.int32(0), np.int32(0)
    for k in range(len(heights)):
        drop = np.float32(own - heights[k])
        gain = np.float32(drop * abs(drop) / max(distances[i, k], FLAT))
        best = max(best, np.int32(gain.view(np.int32) & can_rise[side, k] | np.int32(k)))
        widest = max(widest, np.int32(drop.view(np.int32) & can_rise[side, k]))
    return best & INDEX, np.int32(widest).view(np.float32) if best > INDEX else np.float32(0)


@inline
def _update(
    distances: NDArray,
    i: int,
    j: int,
    half_step: float,
    heights: NDArray,
    can_fall: NDArray,
    side: int,
    anchor: int,
) -> int:
    """gₖ += δ(Kⱼₖ − Kᵢₖ), which is δ(Dᵢₖ − Dⱼₖ)/2 plus a constant. Return the next i.

    The constant is chosen to put `anchor`, a variable that can fall, at zero.
    """
    zero = heights[anchor] + half_step * (distances[i, anchor] - distances[j, anchor])
    best = np.int32(0)
    for k in range(len(heights)):
        height = np.float32(heights[k] + half_step * (distances[i, k] - distances[j, k]) - zero)
        heights[k] = height
        best = max(best, np.int32(height.view(np.int32) & can_fall[side, k] | np.int32(k)))
    return best & INDEX if best > INDEX else anchor


@inner
def _burst(
    gram: NDArray,
    slots: NDArray,
    variables: Variables,
    chosen: NDArray,
    top: NDArray,
    gap: float,
    tol: float,
    limit: int,
    scratch: NDArray,
) -> int:
    """Take up to `limit` steps on the chosen variables. Changes β, but not the gradient."""
    beta, gradient, lower, upper, group = variables
    size = len(chosen)
    padded = (size + 31) // 32 * 32  # Whole vectors, with no scalar tail.
    distances = scratch[: size * padded].reshape(size, padded)
    loaded = np.zeros(size, np.bool_)
    heights = np.zeros(padded, np.float32)
    can_fall, can_rise = np.zeros((GROUPS, padded), np.int32), np.zeros((GROUPS, padded), np.int32)
    anchors = np.zeros(GROUPS, np.int64)
    present = np.zeros(GROUPS, np.bool_)
    local_slots, diagonal = np.empty(size, np.uint32), np.empty(size, gram.dtype)
    unit = 0.0
    for k, v in enumerate(chosen):
        local_slots[k], diagonal[k] = slots[v], gram[slots[v], slots[v]]
        unit = max(unit, abs(diagonal[k]))
        heights[k] = (gradient[v] - top[group[v]]) / gap
        can_fall[group[v], k] = VALUE * (beta[v] > lower[v])
        can_rise[group[v], k] = VALUE * (beta[v] < upper[v])
        if beta[v] > lower[v] and gradient[v] == top[group[v]]:
            anchors[group[v]], present[group[v]] = k, True
    unit = unit if unit > 0 else 1.0

    # Two groups take turns. The burst ends when each in a row has no step left.
    side = 0 if present[0] else 1
    turns = 2 if present[0] and present[1] else 1
    i, steps, idle = anchors[side], 0, 0
    while steps < limit and idle < turns:
        if not loaded[i]:
            _load_distances(distances, i, gram, local_slots, diagonal, unit)
            loaded[i] = True
        j, widest = _best_partner(distances, i, heights, can_rise, side)
        step = 0.0
        if widest * gap <= tol:
            j, idle = i, idle + 1
        else:
            if not loaded[j]:
                _load_distances(distances, j, gram, local_slots, diagonal, unit)
                loaded[j] = True
            # δ = (gᵢ − gⱼ) / Dᵢⱼ, unless a bound comes first. Bounds are then met exactly.
            u, v = chosen[i], chosen[j]
            fall, rise = beta[u] - lower[u], upper[v] - beta[v]
            curvature = max(distances[i, j], FLAT) * unit
            step = min((heights[i] - heights[j]) * gap / curvature, fall, rise)
            beta[u] = lower[u] if step >= fall * SNAP else beta[u] - step
            beta[v] = upper[v] if step >= rise * SNAP else beta[v] + step
            can_fall[side, i], can_rise[side, i] = VALUE * (beta[u] > lower[u]), VALUE
            can_fall[side, j], can_rise[side, j] = VALUE, VALUE * (beta[v] < upper[v])
            anchors[side], steps, idle = j, steps + 1, 0
        side ^= turns - 1
        half_step = np.float32(min(step * unit / gap / 2, 1e30))
        i = _update(distances, i, j, half_step, heights, can_fall, side, anchors[side])
    return steps


@compiled
def minimise(
    gram: NDArray,
    slots: NDArray,
    variables: Variables,
    tol: float,
    max_steps: int,
    max_cost: float,
    size: int,
) -> tuple[int, float, int]:
    """Step until the violation is within `tol` or a limit is met.

    Variable k has row and column slots[k] of `gram`. β and the gradient change in place.
    Returns the steps, their cost, and the size of burst to go on with.
    """
    beta, gradient = variables.beta, variables.gradient
    scratch = np.empty(0, np.float32)
    before, moved, moves = np.empty(len(beta)), np.empty(len(beta), np.int64), np.empty(len(beta))
    steps, cost = 0, 0.0
    while steps < max_steps and cost < max_cost:
        top, bottom = extremes(variables)
        gap = max(top[0] - bottom[0], top[1] - bottom[1])
        if gap <= tol:
            break
        chosen = choose(variables, top, bottom, size)
        if len(scratch) < len(chosen) * (len(chosen) + 32):
            scratch = np.empty(0, np.float32)  # Free the old before taking the new.
            scratch = np.empty(min(size, len(beta)) * (min(size, len(beta)) + 32), np.float32)
        for k, v in enumerate(chosen):
            before[k] = beta[v]
        limit = min(max_steps - steps, 20 * len(chosen) + 200)
        goal = max(0.95 * tol, BURST_REDUCTION * gap)
        taken = _burst(gram, slots, variables, chosen, top, gap, goal, limit, scratch)
        count = 0
        for k, v in enumerate(chosen):
            if beta[v] != before[k]:
                moved[count], moves[count] = slots[v], beta[v] - before[k]
                count += 1
        add_rows(gram, moved[:count], moves[:count], slots, gradient)
        steps += taken
        cost += (
            taken * (80 + 0.5 * len(chosen))
            + count * (len(chosen) + 0.3 * len(beta))
            + 15 * len(beta)
        )
        if count == 0:
            break
        # A burst that keeps returning to the same variables needs their neighbours as well.
        if taken > 1.5 * count and len(chosen) > 0.9 * size:
            size = min(2 * size, INDEX + 1)
    return steps, cost, size


@compiled
def minimise_each(
    gram: NDArray,
    slots: NDArray,
    variables: Variables,
    linear: NDArray,
    ends: NDArray,
    tol: float,
    max_cost: float,
) -> NDArray:
    """`minimise` programmes that lie end to end, from gradients that still lack their term Kβ.

    Returns a row for each: two levels, the dual, the gap, the violation and the steps.
    """
    beta, gradient, lower, upper, group = variables
    outcomes = np.zeros((len(ends) - 1, 6))
    for p in range(len(outcomes)):
        span = slice(ends[p], ends[p + 1])
        one = Variables(beta[span], gradient[span], lower[span], upper[span], group[span])
        if group[ends[p + 1] - 1]:  # Only a programme with two groups starts away from zero.
            add_rows(gram, slots[span], one.beta, slots[span], one.gradient)
        steps, _, _ = minimise(
            gram, slots[span], one, tol, np.int64(2**62), max_cost, len(one.beta)
        )
        levels, outcomes[p, 2], outcomes[p, 3], outcomes[p, 4] = certificate(one, linear[span])
        outcomes[p, 0], outcomes[p, 1], outcomes[p, 5] = levels[0], levels[1], steps
    return outcomes
