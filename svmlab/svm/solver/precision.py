"""How much the rounding of kernel values can matter to the gradient.

An entry K(x, z) is rounded by about ε · s(x) · s(z), where s comes from `matrix.scales`.
"""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel import rounded
from svmlab.svm.kernel.matrix import KernelMatrix
from svmlab.svm.kernel.product import shared_product
from svmlab.svm.problem.kkt import extremes
from svmlab.svm.problem.qp import QP
from svmlab.svm.solver.shrinking import ActiveSet

TRIFLE = 1e-3  # Of tol. A typical error below this cannot matter, however it has added up.
GENEROSITY = 32  # A matrix's error bound is at most this many times its ε.
SAMPLE, LARGEST = 96, 16
SAFETY = 4  # Times the worst of 128 errors: about ten standard deviations.


def typical_errors(qp: QP, beta: NDArray, scales: NDArray, matrix: KernelMatrix) -> NDArray:
    """ε · s · ‖βs‖₂ for each subproblem, as independent errors add up. s is the mean over its
    support vectors. Solving finer than this is wasted."""
    sizes, starts = np.abs(qp.by_row(beta)), qp.ends[:-1] // qp.copies
    epsilon = max(float(np.finfo(matrix.dtype).eps), matrix.error_bound / GENEROSITY)
    with np.errstate(over="ignore"):
        terms = sizes * scales[:: qp.copies]
        total, weighted, squares = (
            np.add.reduceat(each, starts) for each in (sizes, terms, terms**2)
        )
        return epsilon / 2 * np.sqrt(squares) * weighted / np.maximum(total, 1e-300)


def typical_error(active_set: ActiveSet) -> float:
    """After a correction, the steps' own matrix adds only to the move since then."""
    qp, beta, scales = active_set.qp, active_set.all.beta, active_set.scales
    error = typical_errors(qp, beta, scales, active_set.reference)
    if active_set.reference is not active_set.matrix:
        error += typical_errors(qp, beta - active_set.corrected_at, scales, active_set.matrix)
    return error.item()


def worst_case_bounds(active_set: ActiveSet) -> NDArray:
    """For each variable, how far its gradient would be off if all errors added up, as Σ|β|s."""
    scales = active_set.scales
    return active_set.matrix.error_bound * (np.abs(active_set.all.beta) @ scales) * scales


def coarse_bounds(active_set: ActiveSet, objective: float) -> NDArray:
    """As `error_bounds`, for rows that were rounded at random. `objective` is −½ βᵀKβ − qᵀβ."""
    qp, beta, scales = active_set.qp, active_set.all.beta, active_set.scales
    terms, squared_norm = qp.by_row(beta * scales), -2 * (objective + beta @ qp.linear)
    return rounded.sum_bounds(np.sqrt(terms @ terms), np.abs(squared_norm)) * scales


def error_bounds(active_set: ActiveSet, exact: KernelMatrix) -> NDArray:
    """For each variable, how far its gradient may be from the exact one.

    The worst case is far above what happens, so errors are measured: on a sample, on the rows that
    round worst, and on those with the largest terms of their own.
    """
    beta, gradient, scales = active_set.all.beta, active_set.all.gradient, active_set.scales
    support, active, rows = np.flatnonzero(beta), active_set.active, active_set.qp.rows
    sizes = scales[active] * [np.ones(len(active)), np.abs(beta[active])]
    worst = active[np.argsort(sizes)[:, -LARGEST:]]
    sample = np.union1d(np.random.default_rng(0).choice(active, SAMPLE), worst)
    truth = shared_product(exact, beta[support], rows[support], rows[sample], active_set.pool)
    errors = np.abs(truth + active_set.qp.linear[sample] - gradient[sample])
    # A row of zeros has no scale, and no error either.
    return SAFETY * (errors / np.maximum(scales[sample], 1e-300)).max() * scales


def worst_violation(active_set: ActiveSet, bounds: NDArray) -> float:
    """The KKT violation if every gradient's error went the wrong way."""
    slack = active_set.drift() + bounds
    top, _ = extremes(active_set.all._replace(gradient=active_set.all.gradient + slack))
    _, bottom = extremes(active_set.all._replace(gradient=active_set.all.gradient - slack))
    return max(top - bottom)
