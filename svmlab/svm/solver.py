"""Solve a programme: most of the work on a rough matrix, and the verdict on the exact one."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from svmlab.svm import kkt, precision, quick
from svmlab.svm.crew import Crew
from svmlab.svm.descent import Descent, Limits, Reporter
from svmlab.svm.ledger import Ledger
from svmlab.svm.matrix import ComputedMatrix, Matrices, StoredMatrix
from svmlab.svm.programme import (
    CERTIFICATE,
    CONVERGED,
    PENDING,
    STALLED,
    STATUSES,
    Programme,
    Solution,
)
from svmlab.svm.quick import SMALL, SMALL_IF_STORED

NARROWEST_MARGIN = 1e-6


def solve(
    programme: Programme, method: Callable[[Solution], None], tol: float, start: NDArray | None
) -> Solution:
    """Let `method` work on the pending machines, from a feasible `start` if there is one."""
    certificates = np.zeros(len(programme.ends) - 1, CERTIFICATE)
    certificates["tol"], certificates["status"] = tol, PENDING
    solution = Solution(
        programme, (programme.start if start is None else start).copy(), certificates
    )
    method(solution)
    if programme.unit_margin:
        _scale_to_unit_margin(solution, method, tol)
    return solution


def _scale_to_unit_margin(
    solution: Solution, method: Callable[[Solution], None], tol: float
) -> None:
    """Divide ν-SVC's solution by its margin ρ, so that the margin is 1 as it is for SVC."""
    programme, beta, found = solution
    violation, status = found["violation"], found["status"]
    while True:
        margin = np.maximum((found["first_level"] - found["last_level"]) / 2, violation)
        # The division magnifies the violation too, so a narrow margin needs a finer solution.
        needed = tol * np.maximum(margin, NARROWEST_MARGIN)
        coarse = (violation > needed) & (status == CONVERGED)
        if not coarse.any():
            break
        found["tol"][coarse], status[coarse] = needed[coarse] / 2, PENDING
        method(solution)
    status[(violation > tol * margin) & (status == CONVERGED)] = STALLED
    margin[margin == 0] = 1
    beta /= margin.repeat(programme.sizes)
    for name in ("first_level", "last_level", "violation"):
        found[name] /= margin
    for name in ("objective", "gap"):
        found[name] /= margin**2


def finish(
    solution: Solution, matrices: Matrices, limits: Limits, crew: Crew, report: Reporter | None
) -> None:
    """Solve one machine to the end."""
    programme, beta, (certificate,) = solution
    exact = matrices.exact
    matrix = matrices.rough or exact
    stored = isinstance(matrices.trusted, StoredMatrix)
    if len(beta) <= (SMALL_IF_STORED if stored else SMALL * programme.copies):
        quick.attempt_whole(solution, matrices.trusted, limits, crew)
        if certificate["status"] == CONVERGED:
            return
        matrix = matrices.trusted
    limits = replace(limits, tol=float(certificate["tol"]))
    ledger = Ledger(programme, beta, matrix, crew)
    descent = Descent(ledger, limits, report, int(certificate["steps"]))
    status = descent.run()
    if matrix is not exact:
        assert isinstance(exact, ComputedMatrix)
        noise = precision.typical_error(beta, ledger.scales, matrix.dtype)
        if not (matrices.trust_rough and status == "converged" and noise <= limits.tol):
            bounds = precision.error_bounds(ledger, exact)
            # Tiny bounds on a small problem are no reason to skip its cheap float64 certificate.
            if len(beta) < 4 * SMALL or precision.worst_violation(ledger, bounds) > limits.tol:
                ledger.sharpen(exact, bounds)
                status = descent.run()
    ledger.wake(beta != 0)  # The objective needs the gradient of every support vector.
    kkt.certify(ledger.all, programme.linear, solution.certificates)
    certificate["steps"], certificate["status"] = descent.steps, STATUSES.index(status)
    certificate["rough"] = ledger.matrix is not exact
