"""Short attempts, which settle the easy and the small machines.

The full descent costs some milliseconds of bookkeeping for each machine. So each first gets about
that much plain work. One that is not settled by then stays pending.
"""

import numpy as np

from svmlab.svm import kkt, plain, precision, smo
from svmlab.svm.crew import Crew
from svmlab.svm.descent import AIM, Limits
from svmlab.svm.lazy import LANES, Source
from svmlab.svm.matrix import Matrix, StoredMatrix
from svmlab.svm.programme import CONVERGED, PENDING, Solution
from svmlab.svm.rows import DOUBLE

SMALL = 400  # Rows. Up to here a whole float64 matrix costs less than managing without it.
SMALL_IF_STORED = 2500  # Variables, when the matrix is there already.
CALL_COST = 4e5  # Of Python, for a small machine that is solved alone on its whole matrix.
# What the descent costs at the least: a fixed part, a part for each variable, and kernel rows.
DESCENT_COST, VARIABLE_COST, DESCENT_ROWS = 1.5e6, 200, 96
# With a hard margin, the objective may fall short by as large a share as the violation.
FINE_AIM = 0.1
MOST_ENTRIES = 2**23


def attempt(solution: Solution, matrix: Matrix, limits: Limits) -> None:
    """On all the pending machines, with only the kernel rows that SMO asks for."""
    programme, beta, certificates = solution
    sizes, rows, pending = programme.sizes, programme.rows, solution.pending
    if isinstance(matrix, StoredMatrix):
        is_small, whole, places = sizes <= SMALL_IF_STORED, 0.0, matrix.slots[rows]
    elif matrix.has_far_rows and matrix.basis.layout.sparse:
        return
    else:
        counts = sizes // programme.copies
        is_small, whole, places = counts <= SMALL, 2 * counts**2 * matrix.entry_cost, rows
    scales = matrix.scales[rows]  # Raises if the kernel would overflow.
    source, strides = Source.of(matrix), -(-sizes // LANES) * LANES
    row_cost = sizes * source.entry_cost
    descent = DESCENT_COST + VARIABLE_COST * sizes + DESCENT_ROWS * row_cost
    allowances = np.where(is_small, CALL_COST + whole, descent) * pending
    room = min(MOST_ENTRIES, limits.memory / 8) / strides
    heights = np.minimum(np.minimum(allowances / row_cost, room), sizes).astype(np.int64)
    steps = np.minimum(allowances / (50 + 1.5 * sizes), limits.steps_for(0) - certificates["steps"])

    variables = programme.at(beta.copy())
    plain.settle_each(
        source,
        places,
        matrix.diagonal[rows],
        variables,
        programme.linear,
        programme.ends,
        certificates,
        plain.Budgets(heights, steps.astype(np.int64), ~is_small),
        FINE_AIM if matrix.dtype == DOUBLE else AIM,
        np.empty((heights * strides).max()),
        np.empty(sizes.max(), np.int64),
    )
    noise = precision.typical_errors(variables.beta, scales, matrix.dtype, programme.ends[:-1])
    certificates["status"][pending & ~(noise <= certificates["tol"])] = PENDING
    # The others keep their start, from which the descent does best.
    np.copyto(beta, variables.beta, where=(~solution.pending).repeat(sizes))


def attempt_whole(solution: Solution, matrix: Matrix, limits: Limits, crew: Crew) -> None:
    """On one machine's whole matrix. If it stays pending, it keeps its progress."""
    programme, beta, (certificate,) = solution
    gram, slots = matrix.square(programme.rows[:: programme.copies], crew)
    slots, variables = slots.repeat(programme.copies), programme.at(beta)
    if beta.any():
        support = beta.nonzero()
        smo.add_rows(gram, slots[support], beta[support], slots, variables.gradient)
    tol, steps = float(certificate["tol"]), limits.steps_for(len(beta)) - int(certificate["steps"])
    cost = 2 * DESCENT_COST + 2.0 * len(beta) ** 2
    taken, _, _ = smo.minimise(gram, slots, variables, AIM * tol, steps, cost, smo.FIRST_BURST)
    certificate["steps"] += taken
    kkt.certify(variables, programme.linear, solution.certificates)
    noise = precision.typical_error(beta, matrix.scales[programme.rows], matrix.dtype)
    if max(certificate["violation"], noise) <= tol:
        certificate["status"] = CONVERGED
