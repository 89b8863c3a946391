"""Solve a programme: most of the work on a rough matrix, and the verdict on the exact one."""

from numpy.typing import NDArray

from svmlab.svm import kkt, precision
from svmlab.svm.crew import Crew
from svmlab.svm.descent import Descent, Limits, Reporter
from svmlab.svm.ledger import Ledger
from svmlab.svm.matrix import ComputedMatrix, Matrices, StoredMatrix
from svmlab.svm.programme import Programme, Solution
from svmlab.svm.small import SMALL, SMALL_IF_STORED, attempt


def solve(
    programme: Programme,
    matrices: Matrices,
    crew: Crew,
    report: Reporter | None,
    limits: Limits,
    guess: NDArray | None,
) -> Solution:
    beta = programme.start.copy() if guess is None else programme.feasible_near(guess)
    exact, steps = matrices.exact, 0
    matrix = matrices.rough or exact
    trusted = matrices.trust_rough and isinstance(matrix, StoredMatrix)
    if len(beta) <= SMALL and not trusted:
        matrix = exact
    if len(beta) <= (SMALL_IF_STORED if trusted else SMALL):
        quick = attempt(programme, beta, matrix, limits, crew)._replace(rough=matrix is not exact)
        if report:
            report(quick.steps, quick.objective, quick.violation)
        if quick.status == "converged":
            return quick
        steps = quick.steps

    ledger = Ledger(programme, beta, matrix, crew)
    descent = Descent(ledger, limits, report, steps)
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
    certificate = kkt.certificate(ledger.all, programme.linear)
    return Solution(beta, *certificate, descent.steps, status, ledger.matrix is not exact)
