"""From an answer in low precision to one whose KKT conditions hold on the exact matrix."""

from numpy.typing import NDArray

from svmlab.svm.problem import kkt
from svmlab.svm.solver import precision
from svmlab.svm.solver.decomposition import CORRECTABLE, Decomposition

ALWAYS_REFINED = 1600  # With fewer variables, a float64 certificate is too cheap to skip.
ROOM = 0.6  # The largest share of tol that is set aside for rounding.
REMEASURE = 1.1  # Measured errors hold until the typical error has grown by this factor.
CORRECTIONS = 2  # If these do not do, the steps themselves need float64.
FINER = 40  # The coarse matrix's errors are at least about so many times float32's.
TIGHTER = 4  # And its measured bounds are so many times below those from the formula.


def correct_coarse(decomposition: Decomposition) -> None:
    """Renew in float32 the gradients that matter, or in float64 if those would not `verify`."""
    matrices, errors = decomposition.matrices, decomposition.error_bounds()
    limit = FINER * ROOM / 2 * decomposition.tol
    suffices = (
        errors.max() < TIGHTER * limit
        or precision.error_bounds(decomposition.active_set, matrices.exact).max() < limit
    )
    decomposition.correct(matrices.low if matrices.low and suffices else matrices.exact, errors)


def verify(decomposition: Decomposition) -> tuple[float, float]:
    """Go on until the KKT conditions hold with every gradient's error against them, or else in
    float64. Returns the violation, and what those errors could add to it."""
    active_set, exact = decomposition.active_set, decomposition.matrices.exact
    if len(active_set.scales) < ALWAYS_REFINED:
        decomposition.refine(exact, precision.worst_case_bounds(active_set))
        return decomposition.descend(), 0.0
    for corrections in range(CORRECTIONS + 1):
        errors = _make_room(decomposition)
        if (worst := precision.worst_violation(active_set, errors)) <= decomposition.tol:
            violation = kkt.violation(active_set.all)
            return violation, max(worst - violation, 0.0)
        is_correctable = precision.typical_error(active_set) < CORRECTABLE * decomposition.tol
        if corrections == CORRECTIONS or not is_correctable or decomposition.smo.is_spent:
            break
        decomposition.correct(exact, errors)
        decomposition.descend()
    decomposition.refine(exact, errors)
    return decomposition.descend(), 0.0


def _make_room(decomposition: Decomposition) -> NDArray:
    """Bound the gradients' errors. If they are small, go on until tol has room for them."""
    active_set, tol = decomposition.active_set, decomposition.tol
    while True:
        errors, typical = decomposition.error_bounds(), precision.typical_error(active_set)
        if (room := 2 * errors[active_set.is_active].max(initial=0)) < ROOM * tol:
            decomposition.run(0.98 * tol - room, despite_rounding=True)
        if not precision.typical_error(active_set) > REMEASURE * typical:
            return errors
