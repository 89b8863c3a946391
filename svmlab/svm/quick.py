"""Plain SMO on many machines in one compiled call, which settles the small and the easy ones.

The full descent costs some milliseconds of bookkeeping for each machine. So each first gets about
that much plain work. One that is not settled by then stays pending.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmlab.svm import smo
from svmlab.svm.compiled import compiled, inner
from svmlab.svm.crew import Crew
from svmlab.svm.descent import AIM, Limits
from svmlab.svm.kkt import Variables, certify, violation
from svmlab.svm.lazy import Lazy, Source, empty_lazy, row_in
from svmlab.svm.matrix import ComputedMatrix, Matrix, StoredMatrix, activation_of
from svmlab.svm.precision import rounding_weight
from svmlab.svm.programme import CONVERGED, PENDING, Solution
from svmlab.svm.rows import DOUBLE

SMALL = 400  # Rows. Up to here a whole float64 matrix costs less than managing without it.
SMALL_IF_STORED = 2500  # Variables, when the matrix is there already.
CALL_COST = 4e5  # Of Python, for a small machine that is solved alone on its whole matrix.
# What the descent costs at the least: a fixed part, a part for each variable, and kernel rows.
DESCENT_COST, VARIABLE_COST, DESCENT_ROWS = 3e6, 200, 64
EARLY = 0.25  # With this share of its rows spent, a large machine must be on course to finish.
# With a hard margin, the objective may fall short by as large a share as the violation.
FINE_AIM = 0.1
MOST_ENTRIES = 2**23


class _Batch(NamedTuple):
    variables: Variables
    linear: NDArray
    scales: NDArray
    ends: NDArray
    certificates: NDArray
    allowances: NDArray  # The cost that each machine's steps may run to.
    max_steps: int
    aim: float
    rounding: float

    @classmethod
    def of(
        cls, solution: Solution, matrix: Matrix, limits: Limits, allowances: NDArray
    ) -> "_Batch":
        programme, beta, certificates = solution
        return cls(
            programme.at(beta),
            programme.linear,
            matrix.scales[programme.rows],
            programme.ends,
            certificates,
            allowances * solution.pending,
            limits.steps_for(0),
            FINE_AIM if matrix.dtype == DOUBLE else AIM,
            float(np.finfo(matrix.dtype).eps / 2),
        )


def attempt(solution: Solution, matrix: Matrix, limits: Limits) -> None:
    """Use the matrix if it is stored, and otherwise compute only the rows that SMO asks for."""
    if isinstance(matrix, StoredMatrix):
        attempt_whole(solution, matrix, limits, Crew())
    elif not (matrix.has_far_rows and matrix.basis.layout.sparse):
        _attempt_lazily(solution, matrix, limits)


def attempt_whole(solution: Solution, matrix: Matrix, limits: Limits, crew: Crew) -> None:
    """On one matrix for all the machines' rows. A machine left pending keeps its progress."""
    programme = solution.programme
    sizes, copies = programme.sizes, programme.copies
    allowances = (DESCENT_COST + 2.0 * sizes**2) * (sizes <= SMALL_IF_STORED)
    if allowances.any():
        batch = _Batch.of(solution, matrix, limits, allowances)
        gram, slots = matrix.square(programme.rows[::copies], crew)
        _settle_each(batch, gram, slots.repeat(copies))


def _attempt_lazily(solution: Solution, matrix: ComputedMatrix, limits: Limits) -> None:
    programme, basis = solution.programme, matrix.basis
    counts = programme.sizes // programme.copies
    whole = counts**2 * matrix.entry_cost
    if len(counts) == 1 and counts[0] <= SMALL and whole[0] < CALL_COST:
        return
    row_cost = counts * (4 + basis.terms * (1 if basis.layout.sparse else 0.2))
    descent = DESCENT_COST + VARIABLE_COST * programme.sizes + DESCENT_ROWS * row_cost
    allowances = np.where(counts <= SMALL, CALL_COST + 2 * whole, descent)
    room = min(MOST_ENTRIES, limits.memory / 8)
    heights = np.minimum(np.minimum(allowances / row_cost, room / counts), counts).astype(np.int64)
    batch = _Batch.of(solution, matrix, limits, allowances)
    source = Source.of(basis, activation_of(matrix.kernel), matrix.diagonal)
    memory = np.empty((heights * counts).max())
    _settle_each_lazily(batch, source, programme.rows, programme.copies, heights, memory)


@compiled
def _settle_each(batch: _Batch, gram: NDArray, slots: NDArray) -> None:
    for machine, allowance in enumerate(batch.allowances):
        if allowance:
            own = slots[batch.ends[machine] : batch.ends[machine + 1]]
            _start(batch, machine, gram, own, None)
            _advance(batch, machine, gram, own, None)


@compiled
def _settle_each_lazily(
    batch: _Batch, source: Source, rows: NDArray, copies: int, heights: NDArray, memory: NDArray
) -> None:
    beta = batch.variables.beta
    for machine, height in enumerate(heights):
        first, size = batch.ends[machine], batch.ends[machine + 1] - batch.ends[machine]
        slots, before, support = np.empty(size, np.int64), np.empty(size), 0
        for k in range(size):
            slots[k], before[k] = k >> (copies - 1), beta[first + k]
            support += before[k] != 0
        count, certificate = size // copies, batch.certificates[machine]
        if not batch.allowances[machine] or height < max(2, min(support, count)):
            continue
        lazy = empty_lazy(source, rows[first : first + size : copies])
        gram, steps = memory[: height * count].reshape(height, count), certificate.steps
        _start(batch, machine, gram, slots, lazy)
        on_course = True
        if count > SMALL:
            at_first = violation(_variables_of(batch, machine))
            _advance(batch, machine, gram[: int(EARLY * height)], slots, lazy)
            on_course = certificate.violation < (1 - EARLY) * at_first
        if on_course and certificate.status == PENDING:
            _advance(batch, machine, gram, slots, lazy)
        if certificate.status == PENDING:  # The descent does best from the very start.
            certificate.steps = steps
            for k in range(size):
                beta[first + k] = before[k]


@inner
def _variables_of(batch: _Batch, machine: int) -> Variables:
    span = slice(batch.ends[machine], batch.ends[machine + 1])
    beta, gradient, lower, upper, group = batch.variables
    return Variables(beta[span], gradient[span], lower[span], upper[span], group[span])


@inner
def _start(batch: _Batch, machine: int, gram: NDArray, slots: NDArray, lazy: Lazy | None) -> None:
    """Add Kβ to the gradient."""
    own = _variables_of(batch, machine)
    places, weights, support = np.empty(len(slots), np.int64), np.empty(len(slots)), 0
    for k in range(len(slots)):
        if own.beta[k]:
            places[support], weights[support] = row_in(gram, slots[k], lazy), own.beta[k]
            support += 1
    if support:
        smo.add_rows(gram, places[:support], weights[:support], slots, own.gradient)


@inner
def _advance(batch: _Batch, machine: int, gram: NDArray, slots: NDArray, lazy: Lazy | None) -> None:
    """Take steps until tol or a limit, and certify the outcome."""
    own, certificate = _variables_of(batch, machine), batch.certificates[machine]
    goal, steps_left = batch.aim * certificate.tol, batch.max_steps - certificate.steps
    allowance = batch.allowances[machine]
    size: Any = np.int64(smo.FIRST_BURST)  # For a bare constant, Numba would compile a copy.
    certificate.steps += smo.minimise(gram, slots, own, goal, steps_left, allowance, size, lazy)[0]
    span = slice(batch.ends[machine], batch.ends[machine + 1])
    certify(own, batch.linear[span], batch.certificates[machine:])
    noise = batch.rounding * rounding_weight(own.beta, batch.scales[span])
    if max(certificate.violation, noise) <= certificate.tol:
        certificate.status = CONVERGED
