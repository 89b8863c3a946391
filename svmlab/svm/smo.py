"""Sequential minimal optimisation on a kernel matrix held in memory.

Steps run in bursts on the worst violators. Each burst's moves then reach every variable's
gradient in float64, so its own rounding never builds up.
"""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.burst import LARGEST_BURST, burst
from svmlab.svm.compiled import compiled
from svmlab.svm.kkt import Variables, extremes, worst_violators

FIRST_BURST = 512
BURST_REDUCTION = 0.03  # A burst ends once its own violation has fallen to this share.


@compiled
def add_rows(
    gram: NDArray, rows: NDArray, weights: NDArray, columns: NDArray, out: NDArray
) -> None:
    """out += weights @ gram[rows][:, columns], in float64."""
    # Streaming whole stretches of a row is several times faster than picking entries from it.
    width = gram.shape[1]
    wanted = np.zeros(width // 32 + 2, np.int64)
    for column in columns:
        wanted[column // 32] = True
    sums, fours, start = np.zeros(width), len(rows) // 4 * 4, 0
    for stretch in range(len(wanted)):
        if wanted[stretch]:
            continue
        if start < stretch:
            span = range(np.uint64(32 * start), np.uint64(min(32 * stretch, width)))
            for r in range(0, fours, 4):  # Four rows at once pass over `sums` a quarter as often.
                a, b, c, d = rows[r], rows[r + 1], rows[r + 2], rows[r + 3]
                wa, wb, wc, wd = weights[r], weights[r + 1], weights[r + 2], weights[r + 3]
                for k in span:
                    sums[k] += wa * gram[a, k] + wb * gram[b, k] + wc * gram[c, k] + wd * gram[d, k]
            for r in range(fours, len(rows)):
                for k in span:
                    sums[k] += weights[r] * gram[rows[r], k]
        start = stretch + 1
    for k in range(len(columns)):
        out[k] += sums[columns[k]]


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
        chosen = worst_violators(variables, top, bottom, size)
        if len(scratch) < len(chosen) * (len(chosen) + 32):
            scratch = np.empty(0, np.float32)  # Free the old before taking the new.
            scratch = np.empty(min(size, len(beta)) * (min(size, len(beta)) + 32), np.float32)
        for k, v in enumerate(chosen):
            before[k] = beta[v]
        limit = min(max_steps - steps, 20 * len(chosen) + 200)
        goal = max(0.95 * tol, BURST_REDUCTION * gap)
        taken = burst(gram, slots, variables, chosen, top, gap, goal, limit, scratch)
        count = 0
        for k, v in enumerate(chosen):
            if beta[v] != before[k]:
                moved[count], moves[count] = slots[v], beta[v] - before[k]
                count += 1
        add_rows(gram, moved[:count], moves[:count], slots, gradient)
        steps += taken
        cost += taken * (80 + 0.5 * len(chosen)) + count * len(chosen)
        cost += (15 + 0.3 * count) * len(beta)
        if count == 0:
            break
        # A burst that keeps returning to the same variables needs their neighbours as well.
        if taken > 1.5 * count and len(chosen) > 0.9 * size:
            size = min(2 * size, LARGEST_BURST)
    return steps, cost, size
