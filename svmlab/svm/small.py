"""Small programmes, for which the bookkeeping of a full solve would cost more than the solving."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from svmlab.svm import kkt, precision, smo
from svmlab.svm.crew import Crew
from svmlab.svm.descent import AIM, Limits
from svmlab.svm.matrix import ComputedMatrix, StoredMatrix
from svmlab.svm.programme import Programme, Solution

SMALL = 400  # Variables. Up to here a whole float64 matrix costs less than managing without it.
SMALL_IF_STORED = 2500  # When a grid has the matrix already.
QUICK_COST = 3e6


def attempt(
    programme: Programme,
    beta: NDArray,
    matrix: ComputedMatrix | StoredMatrix,
    limits: Limits,
    crew: Crew,
) -> Solution:
    """A short run of plain SMO on the whole matrix, which settles most small problems."""
    gram, slots = matrix.square(programme.rows, crew)
    variables = programme.at(beta)
    if beta.any():
        support = beta.nonzero()
        smo.add_rows(gram, slots[support], beta[support], slots, variables.gradient)
    budget, cost = limits.steps_for(len(beta)), QUICK_COST + 2.0 * len(beta) ** 2
    steps, _, _ = smo.minimise(
        gram, slots, variables, AIM * limits.tol, budget, cost, smo.FIRST_BURST
    )
    levels, objective, gap, violation = kkt.certificate(variables, programme.linear)
    noise = precision.typical_error(beta, matrix.scales[programme.rows], matrix.dtype)
    done = max(violation, noise) <= limits.tol
    return Solution(
        beta, levels, objective, gap, violation, steps, "converged" if done else "stalled", False
    )


def attempt_together(
    programmes: list[Programme], matrix: ComputedMatrix | StoredMatrix, tol: float, crew: Crew
) -> list[Solution | None]:
    """`attempt` on many tiny classifiers in one call. Any that it does not settle gives None."""
    joined = Programme(*map(np.concatenate, zip(*programmes, strict=True)))
    rows = np.flatnonzero(np.bincount(joined.rows))
    gram, slots = matrix.square(rows, crew)
    slots = slots[np.searchsorted(rows, joined.rows)]
    beta, ends = joined.start, np.cumsum([0, *(len(each.rows) for each in programmes)])
    outcomes = smo.minimise_each(
        gram, slots, joined.at(beta), joined.linear, ends, AIM * tol, 10**7, QUICK_COST / 10
    )
    noise = np.finfo(matrix.dtype).eps * np.add.reduceat(np.abs(beta), ends[:-1])
    settled = outcomes[:, 4] + noise * matrix.scales[rows].max() ** 2 <= tol
    return [
        Solution(
            beta[start:stop], (first, last), dual, gap, violation, int(steps), "converged", False
        )
        if done
        else None
        for (start, stop), (first, last, dual, gap, violation, steps), done in zip(
            pairwise(ends.tolist()), outcomes.tolist(), settled.tolist(), strict=True
        )
    ]
