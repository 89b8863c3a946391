"""The small solver: LIBSVM's own method, which settles small and easy subproblems in batches.

The decomposition costs some milliseconds of bookkeeping for each subproblem. So each first gets
about that much plain SMO. One that is not settled by then stays pending.
"""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel.matrix import KernelMatrix, Precisions
from svmlab.svm.kernel.row_cache import LANES
from svmlab.svm.problem.qp import PENDING, QP, Solution
from svmlab.svm.runtime import costs
from svmlab.svm.solver import precision, smo_batched
from svmlab.svm.solver.candidates import FEWEST, fewest
from svmlab.svm.solver.decomposition import AIM, Limits

SMALL = 400  # Rows. Up to here a whole float64 matrix costs less than managing without it.
SMALL_IF_STORED = 2500  # Variables, when the matrix is there already.
# With a hard margin, the objective may fall short by as large a share as the violation.
FINE_AIM = 0.1
MOST_ENTRIES, MOST_PACKED = 2**23, 2**22  # Of kernel rows, and of the data in panels.


def is_small(qp: QP, matrix: KernelMatrix) -> NDArray:
    return qp.sizes <= (SMALL_IF_STORED if matrix.is_stored else SMALL * qp.copies)


def solve_small(solution: Solution, matrices: Precisions, limits: Limits) -> None:
    """Try all the pending subproblems, with only the kernel rows that SMO asks for."""
    qp, beta, certificates = solution
    matrix, sizes, pending = matrices.trusted, qp.sizes, solution.pending
    scales = matrix.scales[qp.rows]  # Raises if the kernel would overflow.
    if not (lookup := matrix.row_source(qp.rows)):
        return
    (source, places), is_exact = lookup, matrix is matrices.exact

    # Each may cost what the decomposition would at the least.
    small, row_cost = is_small(qp, matrix), sizes * source.entry_cost
    whole = 0 if matrix.is_stored else 2 * matrix.product_cost(1, 1) * (sizes // qp.copies) ** 2
    entry_cost = (matrices.coarse or matrices.low or matrix).product_cost(
        FEWEST, FEWEST
    ) / FEWEST**2
    large = costs.least_decomposition(sizes, np.minimum(sizes, fewest(sizes)), entry_cost, row_cost)
    allowances = pending * np.where(small, costs.WHOLE_CALL + whole, large)
    strides = -(-sizes // LANES) * LANES
    room = min(MOST_ENTRIES, limits.memory / 8) / strides
    # With no rows a subproblem is skipped, and so one that is too large to pack is never packed.
    room[strides * source.packed_width > MOST_PACKED] = 0
    heights = np.minimum(np.minimum(allowances / row_cost, room), sizes).astype(np.int64)
    steps = np.minimum(
        allowances / costs.batched_step(sizes), certificates["max_steps"] - certificates["steps"]
    )

    variables = qp.at(beta.copy())
    smo_batched.solve_each(
        source.with_room(strides[heights > 0].max(initial=0)),
        places,
        matrix.diagonal(qp.rows),
        variables,
        qp.linear,
        qp.ends,
        certificates,
        smo_batched.Budgets(heights, steps.astype(np.int64), ~small),
        FINE_AIM if is_exact else AIM,
        np.empty((heights * strides).max()),
        np.empty(sizes.max(), np.int64),
    )
    noise = precision.typical_errors(qp, variables.beta, scales, matrix)
    certificates["status"][
        pending & ~(noise <= certificates["tol"] * (precision.TRIFLE if is_exact else 1))
    ] = PENDING
    certificates["low_precision"][pending] = not is_exact
    # The others keep their start, from which the decomposition does best.
    np.copyto(beta, variables.beta, where=(~solution.pending).repeat(sizes))
