"""The inner loop: a run of SMO steps on a working set of up to 2,048 variables.

Each step takes δ from one variable i and gives it to another j of the same group, which keeps
the group's sum. The pair is chosen by second-order gain (Fan, Chen and Lin 2005).

It works on distances Dᵢⱼ = Kᵢᵢ + Kⱼⱼ − 2Kᵢⱼ and on "heights", which are gradients in units of the
current violation. So it spends no digits on what all entries share, and float32 is mostly enough.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.problem.kkt import GROUPS, Variables, move
from svmlab.svm.runtime.jit import jit, jit_inline
from svmlab.svm.runtime.simd import bits

FLAT = np.float32(1e-30)  # Stands in for a curvature ≤ 0: the step then runs to a bound.
# An argmax loop does not vectorise, but a maximum of integers does. Positive floats order like
# their bits, so a key is a float's bits with the lowest replaced by its index.
INDEX = np.int32(2**11 - 1)
VALUE = ~INDEX
# In a long run, steps overshoot their minimum by this factor. As in successive over-relaxation,
# that damps the zigzag of an ill-conditioned problem, and saves a third of the steps.
OVERSHOOT = 1.5
LONGEST_RUN = 20  # Steps for each variable that they have touched.
LANES = 32  # Rows are padded to a multiple of this, so that no loop has a scalar tail.


def workspace(size: int, dtype: np.dtype) -> tuple[NDArray, NDArray]:
    """Room for the distances and the masks of `size` variables. The steps are taken in `dtype`."""
    padded = size + LANES
    return np.empty(size * padded, dtype), np.empty(2 * GROUPS * padded, f"i{dtype.itemsize}")


@jit_inline
def _load_distances(
    distances: NDArray,
    place: int,
    i: int,
    gram: NDArray,
    slots: NDArray,
    diagonal: NDArray,
    unit: float,
    spare: NDArray,
) -> None:
    """Scattered entries are first gathered in `spare`, so that the arithmetic is on vectors."""
    row = gram[slots[i]]
    for k in range(len(spare)):
        spare[k] = row[slots[k]]
    row = spare if len(spare) else row
    own, scale = diagonal[i], gram.dtype.type(1 / unit)
    for k in range(len(diagonal)):
        distances[place, k] = ((own - row[k]) + (diagonal[k] - row[k])) * scale
    for k in range(len(diagonal), distances.shape[1]):
        distances[place, k] = 1


@jit_inline
def _best_partner(
    distances: NDArray, place: int, i: int, heights: NDArray, can_rise: NDArray, side: int
) -> tuple[Any, Any]:
    """The j with the largest gain (gᵢ − gⱼ)² / Dᵢⱼ, and the largest drop gᵢ − gⱼ."""
    real, whole = heights.dtype.type, can_rise.dtype.type
    own, best, widest = heights[i], whole(0), whole(0)
    for k in range(len(heights)):
        drop = real(own - heights[k])
        gain = real(drop * abs(drop) / max(distances[place, k], FLAT))
        best = max(best, whole(bits(gain) & can_rise[side, k] | whole(k)))
        widest = max(widest, whole(bits(drop) & can_rise[side, k]))
    return best & INDEX, bits(whole(widest)) if best > INDEX else real(0)


@jit_inline
def _update(
    distances: NDArray,
    i: int,
    j: int,
    half_step: Any,
    heights: NDArray,
    can_fall: NDArray,
    side: int,
    anchor: int,
) -> Any:
    """gₖ += δ(Kⱼₖ − Kᵢₖ), which is δ(Dᵢₖ − Dⱼₖ)/2 plus a constant. Return the next i.

    Here i and j are the places of their rows. The constant is chosen to put `anchor`, a variable
    that can fall, at zero.
    """
    real, whole = heights.dtype.type, can_fall.dtype.type
    zero = heights[anchor] + half_step * (distances[i, anchor] - distances[j, anchor])
    best = whole(0)
    for k in range(len(heights)):
        height = real(heights[k] + half_step * (distances[i, k] - distances[j, k]) - zero)
        heights[k] = height
        best = max(best, whole(bits(height) & can_fall[side, k] | whole(k)))
    return best & INDEX if best > INDEX else anchor


@jit
def take_steps(
    gram: NDArray,
    slots: NDArray,
    variables: Variables,
    chosen: NDArray,
    gap: float,
    tol: float,
    limit: int,
    scratch: NDArray,
    masks: NDArray,
) -> tuple[int, float]:
    """Take up to `limit` steps on the chosen variables. Changes β, but not the gradient.

    The k-th has row and column slots[k] of `gram`, and `gap` is about their violation.
    Returns the steps, and how far the objective fell if rounding has not misled them.
    """
    beta, gradient, lower, upper, group = variables
    size = len(chosen)
    padded = (size + LANES - 1) // LANES * LANES
    distances = scratch[: size * padded].reshape(size, padded)
    masks[:] = 0
    can_fall = masks[: GROUPS * padded].reshape(GROUPS, padded)
    can_rise = masks[GROUPS * padded : 2 * GROUPS * padded].reshape(GROUPS, padded)
    # Rows of distances are loaded when first needed, one after another, to stay in the cache.
    place_of, loaded = np.full(size, -1), 0
    heights = np.zeros(padded, scratch.dtype)
    anchors = np.zeros(GROUPS, np.int64)  # In each group, a variable that can fall.
    anchors[0] = anchors[1] = -1
    local_slots, diagonal = np.empty(size, np.uint32), np.empty(size, gram.dtype)
    unit, is_scattered = 0.0, False
    for k, v in enumerate(chosen):
        local_slots[k], diagonal[k] = slots[k], gram[slots[k], slots[k]]
        is_scattered |= slots[k] != k
        unit, side = max(unit, abs(diagonal[k])), group[v]
        can_fall[side, k] = VALUE * (beta[v] > lower[v])
        can_rise[side, k] = VALUE * (beta[v] < upper[v])
        if can_fall[side, k] and (
            anchors[side] < 0 or gradient[v] > gradient[chosen[anchors[side]]]
        ):
            anchors[side] = k
    for k, v in enumerate(chosen):
        heights[k] = (gradient[v] - gradient[chosen[anchors[group[v]]]]) / gap
    spare = np.empty(size * is_scattered, gram.dtype)
    unit = unit if unit > 0 else 1.0

    # Two groups take turns. The run ends when each in a row has no step left.
    side = 0 if anchors[0] >= 0 else 1
    turns = (anchors[0] >= 0) + (anchors[1] >= 0)
    i, steps, idle, gain = anchors[side], 0, 0, 0.0
    while steps < min(limit, LONGEST_RUN * (loaded + 10)) and idle < turns:
        if place_of[i] < 0:
            _load_distances(distances, loaded, i, gram, local_slots, diagonal, unit, spare)
            place_of[i], loaded = loaded, loaded + 1
        j, widest = _best_partner(distances, place_of[i], i, heights, can_rise, side)
        step = 0.0
        if widest * gap <= tol:
            j, idle = i, idle + 1
        else:
            if place_of[j] < 0:
                _load_distances(distances, loaded, j, gram, local_slots, diagonal, unit, spare)
                place_of[j], loaded = loaded, loaded + 1
            # δ = (gᵢ − gⱼ) / Dᵢⱼ, unless a bound comes first.
            u, v, curvature = chosen[i], chosen[j], max(distances[place_of[i], j], FLAT) * unit
            drop = (heights[i] - heights[j]) * gap
            relaxation = OVERSHOOT if 2 * steps > size else 1.0
            step = move(variables, u, v, relaxation * drop / curvature)
            gain += step * (drop - step * curvature / 2)
            can_fall[side, i], can_rise[side, i] = VALUE * (beta[u] > lower[u]), VALUE
            can_fall[side, j], can_rise[side, j] = VALUE, VALUE * (beta[v] < upper[v])
            anchors[side], steps, idle = j, steps + 1, 0
        side ^= turns - 1
        half_step = heights.dtype.type(min(step * unit / gap / 2, 1e30))
        first, second = place_of[i], place_of[j]
        i = _update(distances, first, second, half_step, heights, can_fall, side, anchors[side])
    return steps, gain
