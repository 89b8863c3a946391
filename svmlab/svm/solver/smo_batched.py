"""Plain SMO, as LIBSVM runs it, on many subproblems in one compiled call.

Every step looks at every variable, in float64. That is slow work for a hard problem, which
`smo.py` is for, but it has nothing to set up. Nothing here allocates, for the same reason.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel.row_cache import LANES, RowSource, fetch_row, pack
from svmlab.svm.problem.kkt import Variables, certify, move
from svmlab.svm.problem.qp import CONVERGED
from svmlab.svm.runtime.jit import jit_inline, jit_lean

EARLY = 0.25  # With this share of its rows spent, a large subproblem must be on course to finish.
FLAT = 1e-300  # Stands in for a curvature ≤ 0: the step then runs to a bound.
# As in smo_steps.py, the largest of some positive floats is found with its index in its low bits.
INDEX = 2**28 - 1
VALUE = ~INDEX


class Budgets(NamedTuple):
    """For each subproblem: its kernel rows, its steps, and whether to give it up early."""

    rows: NDArray
    steps: NDArray
    impatient: NDArray


@jit_lean
def solve_each(
    source: RowSource,
    rows: NDArray,
    diagonal: NDArray,
    variables: Variables,
    linear: NDArray,
    ends: NDArray,
    certificates: NDArray,
    budgets: Budgets,
    aim: float,
    cache: NDArray,
    place_of: NDArray,
) -> None:
    """Step each subproblem to `aim` times its tol, from gradients that still lack their term Kβ.

    `cache` holds a subproblem's kernel rows, and `place_of` says where each variable's starts.
    """
    for subproblem in range(len(certificates)):
        span, certificate = slice(ends[subproblem], ends[subproblem + 1]), certificates[subproblem]
        beta, gradient = variables.beta[span], variables.gradient[span]
        lower, upper, group = variables.lower[span], variables.upper[span], variables.group[span]
        own, own_rows, own_diagonal = (
            Variables(beta, gradient, lower, upper, group),
            rows[span],
            diagonal[span],
        )
        size, height = len(beta), budgets.rows[subproblem]
        stride, support, anchor, other_anchor = (size + LANES - 1) // LANES * LANES, 0, -1, -1
        for k in range(size):
            place_of[k], support = -1, support + (beta[k] != 0)
            if beta[k] > lower[k]:
                anchor, other_anchor = (anchor, k) if group[k] else (k, other_anchor)
        if support + 2 > height and height < size:
            continue

        pack(source, own_rows)
        used = 0
        for k in range(size):
            if beta[k]:
                used = fetch_row(source, own_rows, k, cache, stride, place_of, used)
                row = cache[place_of[k] :]
                for other in range(size):
                    gradient[other] += beta[k] * row[other]

        # Two groups take turns. The work ends when each in a row has no step left.
        turns = (anchor >= 0) + (other_anchor >= 0)
        anchor, other_anchor = (anchor, other_anchor) if anchor >= 0 else (other_anchor, anchor)
        steps, idle, at_first = 0, 0, 0.0
        early = used + EARLY * height if budgets.impatient[subproblem] else np.inf
        while idle < turns and steps < budgets.steps[subproblem]:
            i = _highest(own, anchor)
            if used + 2 > height and height < size:
                break
            used = fetch_row(source, own_rows, i, cache, stride, place_of, used)
            row = cache[place_of[i] :]
            j, violation = _best_partner(own, i, row, own_diagonal)
            at_first = at_first or violation
            if violation <= (aim if steps else 1.0) * certificate.tol:  # A good start stands.
                anchor, idle = i, idle + 1
            elif used > early and violation > (1 - EARLY) * at_first:
                break
            else:
                used = fetch_row(source, own_rows, j, cache, stride, place_of, used)
                curvature = max(own_diagonal[i] + own_diagonal[j] - 2 * row[j], FLAT)
                step = move(own, i, j, (gradient[i] - gradient[j]) / curvature)
                partner = cache[place_of[j] :]
                for k in range(size):
                    gradient[k] += step * (partner[k] - row[k])
                anchor, idle, steps = j, 0, steps + 1
            if turns == 2:
                anchor, other_anchor = other_anchor, anchor

        certify(own, linear[span], certificates[subproblem:])
        if certificate.violation <= certificate.tol:
            certificate.status = CONVERGED
            certificate.steps += steps


@jit_inline
def _highest(variables: Variables, anchor: int) -> int:
    """The variable with the top gradient, of those in `anchor`'s group that can fall as it can."""
    beta, gradient, lower, _, group = variables
    level, side, best = gradient[anchor], group[anchor], 0
    for k in range(len(beta)):
        eligible = (beta[k] > lower[k]) & (group[k] == side)
        best = max(best, np.float64(gradient[k] - level).view(np.int64) & (VALUE * eligible) | k)
    return best & INDEX if best > INDEX else anchor


@jit_inline
def _best_partner(
    variables: Variables, i: int, row: NDArray, diagonal: NDArray
) -> tuple[int, float]:
    """The j with the largest gain (gᵢ − gⱼ)² / (Kᵢᵢ + Kⱼⱼ − 2Kᵢⱼ), and the largest drop gᵢ − gⱼ."""
    beta, gradient, _, upper, group = variables
    top, own, side, best, widest = gradient[i], diagonal[i], group[i], 0, 0
    for k in range(len(beta)):
        mask, drop = (
            VALUE * ((beta[k] < upper[k]) & (group[k] == side)),
            np.float64(top - gradient[k]),
        )
        gain = np.float64(drop * abs(drop) / max(own + diagonal[k] - 2 * row[k], FLAT))
        best = max(best, gain.view(np.int64) & mask | k)
        widest = max(widest, drop.view(np.int64) & mask)
    return best & INDEX, np.int64(widest).view(np.float64) if best > INDEX else 0.0
