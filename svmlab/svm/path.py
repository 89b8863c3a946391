"""Some machines at a rising series of C, each started from the solution for the C below."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from svmlab.svm import quick
from svmlab.svm.crew import Crew, spans
from svmlab.svm.features import CHUNK
from svmlab.svm.formulations import LARGEST_C
from svmlab.svm.matrix import Matrices, Matrix
from svmlab.svm.programme import CONVERGED, Programme, Solution, Support, intercepts
from svmlab.svm.settings import Settings
from svmlab.svm.solver import finish, solve
from svmlab.svm.tasks import Task


class Stage(NamedTuple):
    values: NDArray  # Decision values: machines by test rows.
    support: NDArray
    converged: bool


def follow(
    settings: Settings,
    task: Task,
    C: Sequence[float],
    matrices: Matrices,
    test: NDArray,
    crew: Crew,
) -> Iterator[tuple[float, Stage]]:
    limits = settings.limits(1)

    def method(solution: Solution) -> None:
        quick.attempt(solution, matrices.trusted, limits)
        solution.certificates["rough"] = matrices.trusted is not matrices.exact
        for machine in np.flatnonzero(solution.pending).tolist():
            finish(solution.one(machine), matrices, limits, crew, None)

    last = None
    for value in sorted(set(C)):
        programme = replace(settings, C=value).pose(task)
        start = last and _continued(programme, min(value, LARGEST_C), *last)
        solution = solve(programme, method, limits.tol, start)
        last = solution, min(value, LARGEST_C)
        found, support = solution.certificates, solution.support()
        matrix = matrices.rough if matrices.rough and found["rough"].all() else matrices.exact
        values = _products(matrix, support, test, crew) + intercepts(found)[:, None]
        yield value, Stage(values, support.rows, bool((found["status"] == CONVERGED).all()))


def _continued(programme: Programme, C: float, last: Solution, last_C: float) -> NDArray:
    """The last solution: scaled up if mostly at its bounds, or if ν demands it."""
    below, beta, _ = last
    at_upper, at_lower = beta == below.upper, beta == below.lower
    free, used = (
        np.add.reduceat(mask, below.ends[:-1], dtype=np.intp)
        for mask in (~(at_upper | at_lower), beta != 0)
    )
    scales = ((2 * free < used) & (C < LARGEST_C)) | (below.group[-1] > 0)
    bounded = np.where(at_upper, programme.upper, programme.lower)
    scaled = np.where(at_upper | at_lower, bounded, beta * (C / last_C))
    return np.where(scales.repeat(below.sizes), scaled, beta)


def _products(matrix: Matrix, support: Support, test: NDArray, crew: Crew) -> NDArray:
    """Σ β K(support vector, test row), for each machine."""
    rows, coefficients, ends = support
    members, places = np.unique(rows, return_inverse=True)
    # One block for all costs more by the entry, and pays where many machines share their rows.
    singly = matrix.product_cost(len(rows), 4 * len(test)) + quick.CALL_COST / 10 * len(ends)
    if len(ends) < 4 or singly < (4 * len(members) + len(rows)) * len(test) or not len(rows):
        parts = (slice(*pair) for pair in pairwise(ends))
        return np.array([matrix.product(coefficients[p], rows[p], test, crew) for p in parts])
    weights = sp.csr_array((coefficients, places, ends))
    chunks = spans(len(test), CHUNK // len(members) + 1)
    return np.hstack([weights @ matrix.block(members, test[part], crew) for part in chunks])
