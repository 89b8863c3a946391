"""Solve a programme: most of the work on a rough matrix, and the verdict on the exact one."""

from numpy.typing import NDArray

from svmlab.svm import precision, smo
from svmlab.svm.crew import Crew
from svmlab.svm.descent import AIM, Descent, Limits, Reporter
from svmlab.svm.ledger import Ledger
from svmlab.svm.matrix import ComputedMatrix, Matrices, StoredMatrix
from svmlab.svm.programme import Programme, Solution

SMALL = 400  # Variables. Up to here a whole float64 matrix costs less than managing without it.
QUICK_COST = 3e6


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
    if len(beta) <= SMALL:
        if not (matrices.trust_rough and isinstance(matrix, StoredMatrix)):
            matrix = exact
        quick = _attempt(programme, beta, matrix, limits, crew)._replace(rough=matrix is not exact)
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
    certificate = smo.certificate(ledger.all, programme.linear)
    return Solution(beta, *certificate, descent.steps, status, ledger.matrix is not exact)


def _attempt(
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
    budget = limits.steps_for(len(beta))
    steps, _, _ = smo.minimise(gram, slots, variables, AIM * limits.tol, budget, QUICK_COST, SMALL)
    levels, objective, gap, violation = smo.certificate(variables, programme.linear)
    noise = precision.typical_error(beta, matrix.scales[programme.rows], matrix.dtype)
    done = max(violation, noise) <= limits.tol
    return Solution(
        beta, levels, objective, gap, violation, steps, "converged" if done else "stalled", False
    )
