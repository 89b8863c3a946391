"""The algorithm: try the small solver, descend in low precision, verify, refine."""

from collections.abc import Callable
from functools import partial
from itertools import count

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel.matrix import KernelMatrix, Precisions
from svmlab.svm.problem import kkt
from svmlab.svm.problem.qp import CONVERGED, MAX_ITER, QP, STALLED, Solution
from svmlab.svm.runtime.threads import ThreadPool
from svmlab.svm.solver import precision, rescaling, small
from svmlab.svm.solver.decomposition import AIM, CORRECTABLE, Decomposition, Limits, Reporter
from svmlab.svm.solver.shrinking import ActiveSet, Known

ALWAYS_REFINED = 1600  # With fewer variables, a float64 certificate is too cheap to skip.
ROOM = 0.6  # The largest share of tol that is set aside for rounding.
FINER = 40  # The coarse matrix's errors are at least about so many times float32's.
REMEASURE = 1.1  # Measured errors hold until the typical error has grown by this factor.
CORRECTIONS = 2  # If these do not do, the steps themselves need float64.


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
            own = report and partial(report, index), known and known.part(qp.span(index))
            _solve_large(solution.one(index), matrices, limits, pool, *own)
        if qp.relative_to:
            rescaling.tighten(solution, limits.tol)
    if qp.relative_to == "margin":
        rescaling.divide_by_margin(solution, limits.tol)
    elif qp.relative_to == "offset":
        rescaling.include_boundary(solution, limits.tol)
    return solution


def _solve_large(
    solution: Solution,
    matrices: Precisions,
    limits: Limits,
    pool: ThreadPool,
    report: Reporter | None,
    known: Known | None,
) -> None:
    qp, beta, (certificate,) = solution
    exact, first = matrices.exact, _first_matrix(solution, matrices)
    active_set = ActiveSet(qp, beta, first, pool)
    if known:
        active_set.recall(known)
    decomposition = Decomposition(solution, active_set, matrices, limits, report)

    violation, doubt = _descend(decomposition), 0.0
    if decomposition.is_coarse and matrices.low:
        reference = matrices.low if _low_suffices(decomposition) else exact
        decomposition.correct(reference, decomposition.error_bounds())
        violation = _descend(decomposition)
    worst = max(violation, precision.typical_error(active_set))
    if first is not exact and not (matrices.trust_low and worst <= decomposition.tol):
        violation, doubt = _verify(decomposition)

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


def _descend(decomposition: Decomposition) -> float:
    """Run to tol, which for two of the formulations depends on what is found."""
    solution = decomposition.solution
    while True:
        violation = decomposition.run(AIM * decomposition.tol)
        if not solution.qp.relative_to or violation > decomposition.tol:
            return violation
        decomposition.certify()
        solution.certificates["status"] = CONVERGED
        rescaling.tighten(solution, decomposition.limits.tol)
        if not solution.pending[0]:
            return violation
        decomposition.smo.max_steps = int(solution.certificates["max_steps"][0])


def _low_suffices(decomposition: Decomposition) -> bool:
    """Whether gradients in float32 would probably pass `_verify`, to judge by the coarse ones."""
    room = ROOM / 2 * decomposition.tol
    if decomposition.error_bounds().max() < 4 * FINER * room:  # Measured bounds are far tighter.
        return True
    measured = precision.error_bounds(decomposition.active_set, decomposition.matrices.exact)
    return bool(measured.max() < FINER * room)


def _verify(decomposition: Decomposition) -> tuple[float, float]:
    """Go on until the KKT conditions hold with every gradient's error against them, or else in
    float64. Returns the violation, and what those errors could add to it."""
    active_set, exact = decomposition.active_set, decomposition.matrices.exact
    if len(active_set.scales) < ALWAYS_REFINED:
        decomposition.refine(exact, precision.worst_case_bounds(active_set))
        return _descend(decomposition), 0.0
    for corrections in count():
        errors, tol = _make_room(decomposition), decomposition.tol
        if (worst := precision.worst_violation(active_set, errors)) <= tol:
            violation = kkt.violation(active_set.all)
            return violation, max(worst - violation, 0.0)
        is_hopeful = decomposition.is_correctable and not decomposition.smo.is_spent
        if corrections == CORRECTIONS or not is_hopeful:
            break
        decomposition.correct(exact, errors)
        _descend(decomposition)
    decomposition.refine(exact, errors)
    return _descend(decomposition), 0.0


def _make_room(decomposition: Decomposition) -> NDArray:
    """Bound the gradients' errors. If they are small, go on until tol has room for them."""
    active_set, tol = decomposition.active_set, decomposition.tol
    while True:
        errors, typical = decomposition.error_bounds(), precision.typical_error(active_set)
        if (room := 2 * errors[active_set.is_active].max()) < ROOM * tol:
            decomposition.run(0.98 * tol - room, despite_rounding=True)
        if not precision.typical_error(active_set) > REMEASURE * typical:
            return errors
