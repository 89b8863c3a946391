"""The algorithm: try the small solver, descend in low precision, correct, verify, refine."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel.matrix import KernelMatrix, Precisions
from svmlab.svm.problem.qp import CONVERGED, MAX_ITER, QP, STALLED, Solution
from svmlab.svm.runtime.threads import ThreadPool
from svmlab.svm.solver import precision, rescaling, small, tube
from svmlab.svm.solver.decomposition import AIM, CORRECTABLE, Decomposition, Limits, Reporter
from svmlab.svm.solver.shrinking import ActiveSet, Known
from svmlab.svm.solver.verify import ALWAYS_REFINED, correct_coarse, verify


def solve(
    qp: QP,
    start: NDArray,
    matrices: Precisions,
    limits: Limits,
    pool: ThreadPool,
    report: Callable[[int, int, float, float], None] | None = None,
    known: Known | None = None,
) -> Solution:
    """Solve each subproblem of `qp` from a feasible `start`.

    `report` gets a subproblem's place in `qp`, its steps, its objective and its violation.
    `known` is used and brought up to date.
    """
    if qp.relative_to:
        qp = rescaling.scaled_to_kernel(qp, matrices.exact)
    solution = Solution.unsolved(qp, start, limits.tol, limits.max_steps)
    while solution.pending.any():
        if limits.try_small:
            small.solve_small(solution, matrices, limits)
        for index in np.flatnonzero(solution.pending).tolist():
            own_report = partial(report, index) if report else None
            own_known = known.part(qp.span(index)) if known else None
            solve_large = partial(_solve_large, matrices, limits, pool, own_report, own_known)
            if qp.is_nu_regression:
                tube.solve_nu_regression(solution.one(index), solve_large)
            else:
                solve_large(solution.one(index))
        if qp.relative_to:
            rescaling.tighten(solution, limits.tol)
    if qp.relative_to == "margin":
        rescaling.divide_by_margin(solution, limits.tol)
    elif qp.relative_to == "offset":
        rescaling.include_boundary(solution, limits.tol)
    return solution


def _solve_large(
    matrices: Precisions,
    limits: Limits,
    pool: ThreadPool,
    report: Reporter | None,
    known: Known | None,
    solution: Solution,
) -> None:
    qp, beta, (certificate,) = solution
    exact, first = matrices.exact, _first_matrix(solution, matrices)
    active_set = ActiveSet(qp, beta, first, pool)
    if known:
        active_set.recall(known)
    decomposition = Decomposition(solution, active_set, matrices, limits, report)

    violation, doubt = decomposition.descend(), 0.0
    if decomposition.is_coarse:
        correct_coarse(decomposition)
        violation = decomposition.descend()
    worst = max(violation, precision.typical_error(active_set))
    if first is not exact and not (matrices.trust_low and worst <= decomposition.tol):
        violation, doubt = verify(decomposition)

    # Near float64's own limit, the rounding of every update so far may have added up.
    tol, is_exact = decomposition.tol, active_set.matrix.dtype == exact.dtype
    if is_exact and precision.typical_error(active_set) > precision.TRIFLE * tol:
        decomposition.restart(beta)
        doubt = precision.SAFETY * precision.typical_error(active_set)
        violation = decomposition.run(min(AIM * tol, tol - doubt))

    if violation > tol and not qp.relative_to:
        decomposition.restore_best()
    decomposition.certify()
    certificate["violation"] += doubt
    stopped = MAX_ITER if decomposition.smo.is_spent else STALLED
    certificate["status"] = CONVERGED if violation + doubt <= tol else stopped
    certificate["low_precision"] = active_set.reference.dtype != exact.dtype
    if known:
        active_set.remember(known)


def _first_matrix(solution: Solution, matrices: Precisions) -> KernelMatrix:
    qp, beta, (certificate,) = solution
    if small.is_small(qp, matrices.trusted)[0]:
        return matrices.trusted
    if (coarse := matrices.coarse) and len(beta) >= ALWAYS_REFINED * qp.copies:
        error = precision.typical_errors(qp, beta, coarse.scales[qp.rows], coarse)
        if error < CORRECTABLE * certificate["tol"]:
            return coarse
    return matrices.low or matrices.exact
